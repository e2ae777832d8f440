"""From a file's bytes, perhaps compressed, to UTF-8."""

import bz2
import gzip
import io
import lzma
import math
import zipfile
from collections.abc import Callable
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted

# A longer list makes wrong guesses on short files. Others are named in the spec.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not name.startswith("__MACOSX")
        ]
        if len(names) != 1:
            raise InputError(f"It should hold one file, but holds {quoted(names) or 'none'}.")
        return archive.read(names[0])


DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.input_stream(pa.py_buffer(data), compression="zstd").read(),
    ".zip": _unzip,
}


def read_utf8(path: Path, encoding: str | None, earlier: str | None = None) -> tuple[bytes, str]:
    """The text, and the encoding that it was in. `earlier` is that of a model's training file."""
    data = DECOMPRESSORS.get(path.suffix.lower(), bytes)(path.read_bytes())
    if not data:
        raise InputError("It is empty.")
    if encoding is None:
        candidates = (
            _ENCODINGS if earlier in (None, *_ENCODINGS) else [*_ENCODINGS[:2], str(earlier)]
        )
        # A table is no prose, so the library's limit on oddness is lifted. Only its ranking is used,
        # in which valid UTF-8 goes first: no other encoding gives that by chance.
        matches = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=math.inf)
        match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
        if match is None:
            raise InputError(
                "It is not text in a usual encoding. If it is a table, set data.format or data.encoding."
            )
        encoding = match.encoding
    if encoding != "utf_8":
        try:
            data = data.decode(encoding).encode()
        except UnicodeError as error:
            raise InputError(f"It is not in {encoding} ({error}). Correct data.encoding.") from None
    return data.removeprefix("\ufeff".encode()), encoding

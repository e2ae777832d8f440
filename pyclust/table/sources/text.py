"""From a file's bytes, perhaps compressed, to UTF-8."""

import bz2
import codecs
import gzip
import lzma
import math
import mmap
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted

Text = bytes | mmap.mmap

_BLOCK = 2**18
# A longer list makes wrong guesses on short files. Others are named in the spec.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]


def _unzip(file: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not name.startswith("__MACOSX")
        ]
        if len(names) != 1:
            raise InputError(f"It should hold one file, but holds {quoted(names) or 'none'}.")
        return archive.open(names[0])


UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.input_stream(file, compression="zstd"),
    ".zip": _unzip,
}


def read_utf8(path: Path, encoding: str | None, earlier: str | None = None) -> tuple[Text, str]:
    """The text, and the encoding that it was in. `earlier` is that of a model's training file."""
    if not path.stat().st_size:
        raise InputError("It is empty.")
    with path.open("rb") as file:
        if unpack := UNPACKERS.get(path.suffix.lower()):
            data: Text = unpack(file).read()
        else:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return to_utf8(data, encoding or guess_encoding(data, earlier))


def to_utf8(data: Text, encoding: str) -> tuple[Text, str]:
    if encoding != "utf_8":
        try:
            data = str(data, encoding).encode()
        except UnicodeError as error:
            raise InputError(f"It is not in {encoding} ({error}). Set data.encoding.") from None
    return data[len(codecs.BOM_UTF8) :] if data[:3] == codecs.BOM_UTF8 else data, encoding


def blocks_of(data: Text) -> Iterator[NDArray[np.uint8]]:
    """For scans at the speed of the cache."""
    whole = np.frombuffer(data, np.uint8)
    return (whole[start : start + _BLOCK] for start in range(0, len(whole), _BLOCK))


def _telling_lines(data: Text) -> bytes:
    """Whole lines from the first that is not ASCII, which may come late in a file."""
    for number, block in enumerate(blocks_of(data)):
        if block.max() > 127:
            first = number * _BLOCK + int(np.argmax(block > 127))
            end = data.find(b"\n", first + _BLOCK) + 1 or len(data)
            end += data[end : end + 1] == b"\0" and end % 2  # the rest of a line end in UTF-16
            return data[data.rfind(b"\n", 0, first) + 1 : end]
    return b""


def guess_encoding(data: Text, earlier: str | None = None) -> str:
    lines = _telling_lines(data)
    candidates = _ENCODINGS if earlier in (None, *_ENCODINGS) else [*_ENCODINGS[:2], str(earlier)]
    # A table is no prose, so the library's limit on oddness is lifted. Only its ranking is used, in
    # which valid UTF-8 goes first: no other encoding gives that by chance.
    matches = charset_normalizer.from_bytes(lines, cp_isolation=candidates, threshold=math.inf)
    if not matches:
        raise InputError(
            "It is not text in a usual encoding. "
            "If it is a table, set data.format or data.encoding."
        )
    return min(matches, key=lambda each: each.encoding != "utf_8").encoding

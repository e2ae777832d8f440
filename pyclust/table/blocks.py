"""Reading a large text file in blocks of whole rows."""

import codecs
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any, NamedTuple

from pyclust.base.errors import InputError
from pyclust.table.options import Format, ReadOptions
from pyclust.table.read import Reading, read_text, typed, without_sums
from pyclust.table.request import Request
from pyclust.table.sources.cells import NoRowsError
from pyclust.table.sources.text import guess_encoding, to_utf8

LEAST_BLOCK_BYTES = 2**16  # which hold the rows that show a file's layout


class _Block(NamedTuple):
    data: bytes  # in UTF-8
    encoding: str  # that it was in
    is_last: bool


class BlockReader:
    """Each later block gets the first one's header, and only the last can have a footer."""

    def __init__(
        self, kind: Format, options: ReadOptions, request: Request, keys: Mapping[str, str | None]
    ) -> None:
        self._kind, self._options, self._request, self._keys = kind, options, request, keys
        self._header, self._layout = b"", dict[str, Any]()
        self._sums: Counter[str] = Counter()

    def readings(self, file: IO[bytes], block_bytes: int) -> Iterator[Reading]:
        lines = 0
        for block in _blocks(file, block_bytes, self._options.encoding, self._request):
            with suppress(NoRowsError):
                # The header takes the place of the lines just before the block.
                start = lines + 2 - self._layout.get("first_row", 1)
                yield counting_from(f"line {start:,}" if lines else "", partial(self._read, block))
            lines += block.data.count(b"\n") or block.data.count(b"\r")

    def _read(self, block: _Block) -> Reading:
        footer = {} if block.is_last else {"footer_rows": 0}
        options = self._options.model_copy(update=self._layout | footer)
        data = self._header + block.data
        if self._kind == "csv" and not self._layout:
            self._header = data  # until there has been a row

        def reading_with(own: ReadOptions) -> Reading:
            cells = read_text(data, block.encoding, self._kind, own, self._request)
            return typed(cells, own, self._request, self._keys)

        reading = without_sums(reading_with, options, self._request, self._sums)
        self._sums.update(reading.frame.sum(numeric_only=True).to_dict())
        if self._kind == "csv" and not self._layout:
            self._layout = reading.options.model_dump(
                include={"delimiter", "header_row", "first_row"}
            )
            self._header = b"".join(data.splitlines(True)[: self._layout["first_row"] - 1])
        return reading


def counting_from(start: str, read: Callable[[], Reading]) -> Reading:
    """The messages about a part count its own lines and rows."""
    prefix = f"Counting from {start}: " if start else ""
    try:
        reading = read()
    except InputError as error:
        raise type(error)(f"{prefix}{error}") from None
    reading.warnings[:] = [prefix + each for each in reading.warnings]
    return reading


def _blocks(file: IO[bytes], size: int, encoding: str | None, request: Request) -> Iterator[_Block]:
    data, rest, wide = file.read(size), b"", None
    if (first := encoding or guess_encoding(data)).replace("-", "_").lower().startswith("utf_16"):
        # Its bytes cannot be cut at a line's end, so it is turned into UTF-8 first.
        encoding, wide = first, codecs.getincrementaldecoder(first)()
    while data:
        following = file.read(size)
        if len(following) < size // 2:  # a short end joins its block, which then has the footer
            data, following = data + following, b""
        text = rest + (wide.decode(data, not following).encode() if wide else data)
        if end := _end_of_rows(text) if following else len(text):
            if encoding is None and not text[:end].isascii():  # as in a file that is read whole
                encoding = guess_encoding(text[:end], request.earlier.encoding)
            rows, _ = to_utf8(text[:end], "utf_8" if wide else encoding or "utf_8")
            yield _Block(bytes(rows), encoding or "utf_8", not following)
        data, rest = following, text[end:]


def _end_of_rows(text: bytes) -> int:
    """The end of the last line, or of one shortly before it if that lies inside quotes."""
    line_end = b"\n" if b"\n" in text else b"\r"
    last = end = text.rfind(line_end) + 1
    quotes = text.count(b'"', 0, end)
    while quotes % 2 and end > last - LEAST_BLOCK_BYTES // 2:
        start = text.rfind(line_end, 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', start, end), start
    return last if quotes % 2 else end  # a lone quote, as in 5" disk, opens nothing

"""Reading a file of any size in parts, each as the reader of whole files would give it."""

import bz2
import codecs
import gzip
import lzma
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet

from pyclust.base.errors import InputError
from pyclust.table.files import File
from pyclust.table.options import ReadOptions
from pyclust.table.read import Reading, format_of, naming, read, read_text, reading_as, typed
from pyclust.table.request import Request
from pyclust.table.sources.cells import Cells
from pyclust.table.sources.text import guess_encoding, to_utf8
from pyclust.table.sources.typed import without_index

_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.input_stream(file, compression="zstd"),
}
_USUAL_PACKING = 4  # times smaller
_CELL_BYTES = 8
_BUFFER_BYTES = 2**20  # per column; without a buffer, a whole row group is read at once
_LEAST_TEXT_BYTES = 2**16  # which hold the rows that show a file's layout


@dataclass(frozen=True)
class Partition:
    """What one worker reads: a file, or some row groups of a Parquet file."""

    file: File
    size: int  # about, in memory
    row_groups: range | None = None
    first_row: int = 0

    def readings(
        self, options: ReadOptions, request: Request, most_bytes: int
    ) -> Iterator[Reading]:
        if self.row_groups is not None:
            return self._parquet(options, request, most_bytes)
        # Text takes several times its size while it is typed.
        text_bytes = max(most_bytes // 3, _LEAST_TEXT_BYTES)
        if is_divisible(self.file, options) and self.size > text_bytes:
            return self._text(options, request, text_bytes)
        return self._whole(options, request)

    def _whole(self, options: ReadOptions, request: Request) -> Iterator[Reading]:
        with _as_local(self.file) as path:
            yield read(path, options, request, self.file.keys, name=self.file.location)

    def _parquet(
        self, options: ReadOptions, request: Request, most_bytes: int
    ) -> Iterator[Reading]:
        with _parquet_file(self.file) as file:
            rows = sum(file.metadata.row_group(each).num_rows for each in self.row_groups or ())
            parts = max(1, round(self.size / most_bytes))
            start = self.first_row
            batch_rows = max(1, -(-rows // parts))
            for batch in file.iter_batches(batch_rows, self.row_groups, use_threads=False):
                cells = Cells(without_index(pa.table(batch)), {"format": "parquet"})
                yield self._typed(cells, options, request, f"row {start + 1:,}" if start else "")
                start += batch.num_rows

    def _text(self, options: ReadOptions, request: Request, most_bytes: int) -> Iterator[Reading]:
        """Each later block gets the first one's header, and only the last can have a footer."""
        kind, header, lines = format_of(self.file.path, options), b"", 0
        layout: dict[str, Any] = {}
        with naming(self.file.location), reading_as(kind), self.file.open() as file:
            unpack = _UNPACKERS.get(self.file.path.suffix.lower())
            text = unpack(file) if unpack else file
            for block, following in pairwise(chain(_blocks(text, most_bytes, options), [None])):
                data, encoding = block or (b"", "")
                own = layout | ({} if following is None else {"footer_rows": 0})
                with _in_part(f"line {lines + 2 - layout.get('first_row', 1):,}" if lines else ""):
                    cells = read_text(header + data, kind, options.model_copy(update=own), request)
                cells.guesses |= {"format": kind, "encoding": encoding}
                if kind == "csv" and not lines:
                    layout = {
                        it: cells.guesses[it] for it in ("delimiter", "header_row", "first_row")
                    }
                    header = b"".join(data[: 2**20].splitlines(True)[: layout["first_row"] - 1])
                yield self._typed(cells, options, request, f"line {lines + 1:,}" if lines else "")
                lines += data.count(b"\n") or data.count(b"\r")

    def _typed(self, cells: Cells, options: ReadOptions, request: Request, start: str) -> Reading:
        with _in_part(start):
            reading = typed(cells, options, request, self.file.keys)
        if start:
            reading.warnings[:] = [f"Counting from {start}: {each}" for each in reading.warnings]
        return reading


def partitions_of(file: File, options: ReadOptions, most_bytes: int) -> list[Partition]:
    if format_of(file.path, options) != "parquet":
        with naming(file.location), reading_as(format_of(file.path, options)):
            is_packed = file.path.suffix.lower() in (*_UNPACKERS, ".zip", ".xlsx")
            return [Partition(file, file.state()[0] * (_USUAL_PACKING if is_packed else 1))]
    with _parquet_file(file) as opened:
        metadata = opened.metadata
    groups = [metadata.row_group(each) for each in range(metadata.num_row_groups)]
    partitions, first, first_row, size, rows = [], 0, 0, 0, 0
    for end, group in enumerate(groups, 1):
        size += max(group.num_rows * group.num_columns * _CELL_BYTES, group.total_byte_size)
        rows += group.num_rows
        if 2 * size >= most_bytes or end == len(groups):
            partitions.append(Partition(file, size, range(first, end), first_row))
            first, first_row, size = end, rows, 0
    return partitions


def is_divisible(file: File, options: ReadOptions) -> bool:
    kind, suffixes = format_of(file.path, options), {it.lower() for it in file.path.suffixes[-2:]}
    return kind == "parquet" or (kind in ("csv", "jsonl") and not suffixes & {".zip", ".json"})


def _blocks(file: IO[bytes], size: int, options: ReadOptions) -> Iterator[tuple[bytes, str]]:
    """Whole rows in UTF-8, and the encoding that they were in."""
    data, wide = file.read(size), None
    if (
        (encoding := options.encoding or guess_encoding(data))
        .replace("-", "_")
        .startswith("utf_16")
    ):
        # Its bytes cannot be cut at a line's end, so it is turned into UTF-8 first.
        wide = codecs.getincrementaldecoder(encoding)()
    rest = b""
    while data:
        following = file.read(size)
        text = rest + (wide.decode(data, not following).encode() if wide else data)
        # A short end joins its block, which then has the whole footer.
        end = (
            _end_of_rows(text)
            if following and len(following) > size // 16
            else len(text) * (not following)
        )
        if end:
            block, found = to_utf8(text[:end], "utf_8" if wide else options.encoding)
            yield bytes(block), encoding if wide else found
        data, rest = following, text[end:]


def _end_of_rows(text: bytes) -> int:
    """The end of the last line, or of one shortly before it if that lies inside quotes."""
    line_end = b"\n" if b"\n" in text else b"\r"
    last = end = text.rfind(line_end) + 1
    quotes = text.count(b'"', 0, end)
    while quotes % 2 and end > last - _LEAST_TEXT_BYTES // 2:
        start = text.rfind(line_end, 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', start, end), start
    return last if quotes % 2 else end  # a lone quote, as in 5" disk, opens nothing


@contextmanager
def _in_part(start: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"Counting from {start}: {error}" if start else str(error)) from None


@contextmanager
def _parquet_file(file: File) -> Iterator[Any]:
    with naming(file.location), reading_as("parquet"), file.open() as opened:
        source = opened if file.is_remote else file.location
        yield pyarrow.parquet.ParquetFile(
            source, page_checksum_verification=True, pre_buffer=False, buffer_size=_BUFFER_BYTES
        )


@contextmanager
def _as_local(file: File) -> Iterator[Path]:
    if not file.is_remote:
        yield file.path
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, file.path.name)
        with (
            naming(file.location),
            reading_as("a file"),
            file.open() as source,
            path.open("wb") as copy,
        ):
            shutil.copyfileobj(source, copy)
        yield path

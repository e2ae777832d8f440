"""Reading a file of any size in parts, each as the reader of whole files would give it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from pyclust.table.blocks import LEAST_BLOCK_BYTES, BlockReader, counting_from
from pyclust.table.files import File
from pyclust.table.options import ReadOptions
from pyclust.table.read import Reading, format_of, naming, read, reading_as, typed
from pyclust.table.request import Request
from pyclust.table.sources.cells import Cells
from pyclust.table.sources.text import UNPACKERS
from pyclust.table.sources.typed import without_index

_USUAL_PACKING = 4  # times smaller
_CELL_BYTES = 8
_BUFFER_BYTES = 2**20  # per column; without a buffer, a whole row group is read at once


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
        text_bytes = max(most_bytes // 3, LEAST_BLOCK_BYTES)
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
                typing = partial(typed, cells, options, request, self.file.keys)
                yield counting_from(f"row {start + 1:,}" if start else "", typing)
                start += batch.num_rows

    def _text(self, options: ReadOptions, request: Request, most_bytes: int) -> Iterator[Reading]:
        kind = format_of(self.file.path, options)
        reader = BlockReader(kind, options, request, self.file.keys)
        with naming(self.file.location), reading_as(kind), self.file.open() as file:
            unpack = UNPACKERS.get(self.file.path.suffix.lower())
            yield from reader.readings(unpack(file) if unpack else file, most_bytes)


def partitions_of(file: File, options: ReadOptions, most_bytes: int) -> list[Partition]:
    if format_of(file.path, options) != "parquet":
        with naming(file.location), reading_as(format_of(file.path, options)):
            is_packed = file.path.suffix.lower() in (*UNPACKERS, ".xlsx")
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
    return kind == "parquet" or (kind in ("csv", "jsonl") and ".json" not in suffixes)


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

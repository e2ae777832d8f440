"""A table in several files, or too large for memory, as batches.

Each partition is read once, and its typed columns go to the scratch of the machine that read it. A
worker that needs a batch and does not have it reads that partition again.
"""

import hashlib
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyclust.base.crew import current_crew
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PATTERN, PerBatch
from pyclust.base.wording import quoted
from pyclust.table.agreement import Findings
from pyclust.table.batches import Batches
from pyclust.table.columns import Categories, Column, Dates, Kind, Numbers, Table
from pyclust.table.convert import as_categories, to_frame
from pyclust.table.files import File, Files
from pyclust.table.options import ReadOptions
from pyclust.table.partitions import Partition, is_divisible, partitions_of
from pyclust.table.read import Reading, read, require_file
from pyclust.table.request import Request
from pyclust.table.roles import MOST_LEVELS
from pyclust.table.sources.cells import NoRowsError
from pyclust.table.spill import Chunk, Spiller, spill_all


@dataclass(frozen=True)
class Stream:
    table: Batches
    ids: PerBatch[pd.Series]  # or the rows' numbers
    too_varied: list[str]  # text columns that are left out, as their levels would fill the memory
    blanks: dict[str, int]  # of the id and the text columns

    def require(self, names: Collection[str]) -> None:
        if lacking := [name for name in self.too_varied if name in names]:
            raise InputError(
                f"There are over {MOST_LEVELS:,} different texts in {quoted(lacking)}, too many "
                "for a streamed table. Make such a column data.id, ignore it, or raise "
                "execution.memory_mb until the table fits in a sixteenth of it."
            )


class Opened(NamedTuple):
    reading: Reading  # if there is a stream, its frame has no rows
    stream: Stream | None
    sha256: str | None  # of several files

    def in_memory(self, id_column: str | None) -> Opened:
        if self.stream is None:
            return self
        frame = to_frame(self.stream.table.whole())
        if id_column in self.reading.columns:
            frame[id_column] = pd.concat(self.stream.ids, ignore_index=True)
        frame = frame[[name for name in self.reading.columns if name in frame]]
        return Opened(replace(self.reading, frame=frame), None, self.sha256)


def open_table(
    origin: Path | Files,
    options: ReadOptions,
    request: Request,
    id_column: str | None,
    *,
    reads_id: bool = False,
    must_fit: bool = False,
) -> Opened:
    """In memory if it is small and the crew is in this process, or if it `must_fit` there."""
    crew = current_crew()
    if isinstance(origin, Path) and (must_fit or not _may_stream(origin, options)):
        return Opened(read(origin, options, request), None, None)
    files = Files(str(origin)).listing if isinstance(origin, Path) else origin.listing
    batch_bytes = crew.options.batch_bytes
    partitions = [it for file in files for it in partitions_of(file, options, batch_bytes)]
    is_small = sum(each.size for each in partitions) <= crew.options.most_bytes_held
    is_held = must_fit or (is_small and not crew.is_remote)
    if isinstance(origin, Path) and is_held:
        return Opened(read(origin, options, request), None, None)

    states = {file: file.state() for file in files}
    reader = Spiller(
        options=options,
        request=request,
        id_column=id_column,
        reads_id=reads_id,
        most_levels=math.inf if is_held else MOST_LEVELS,
        batch_bytes=batch_bytes,
        scratch=crew.scratch,
    )
    reader, findings, sizes = spill_all(reader, partitions)
    if not findings.names:
        raise InputError(f"{origin}: It has no rows.")
    hashes = list(crew.map(File.sha256, files))
    for file, state in states.items():
        _require_unchanged(file, state)
    sha256 = hashlib.sha256(
        repr([(it.keys, each) for it, each in zip(files, hashes, strict=True)]).encode()
    )
    stream = _stream(reader, findings, partitions, sizes, states)
    opened = Opened(
        _reading(findings, stream),
        stream,
        hashes[0] if isinstance(origin, Path) else sha256.hexdigest(),
    )
    return opened.in_memory(id_column) if is_held else opened


def require_data(origin: Path | Files) -> None:
    if isinstance(origin, Path):
        require_file(origin)
    else:
        _ = origin.listing


def first_rows(origin: Path | Files, options: ReadOptions) -> tuple[Reading, bool]:
    """A large table's first batch, or else all of it; and whether that is all."""
    files = Files(str(origin)).listing if isinstance(origin, Files) or origin.is_file() else []
    limits = current_crew().options
    partitions = [it for file in files for it in partitions_of(file, options, limits.batch_bytes)]
    if sum(each.size for each in partitions) > limits.most_bytes_held:
        for partition in partitions:
            with suppress(NoRowsError, StopIteration):
                return next(partition.readings(options, Request(), limits.batch_bytes)), False
    return open_table(origin, options, Request(), None, must_fit=True).reading, True


def _may_stream(path: Path, options: ReadOptions) -> bool:
    return path.is_file() and (
        current_crew().is_remote or is_divisible(File(str(path), path.name), options)
    )


class _Place(NamedTuple):
    job: tuple[int, Partition]
    chunk: int
    first_row: int
    state: Any  # of the file when it was first read


@dataclass(frozen=True)
class _Loader:
    reader: Spiller
    places: list[_Place]
    kinds: dict[str, Kind]
    respellings: dict[str, dict[str, str]]
    id_type: str | None

    def chunk(self, place: int) -> Chunk:
        if place == PATTERN:
            return Chunk(Table({}, 0), pd.Series([], name=self.reader.id_column))
        return self._load(self.places[place])

    def table(self, chunk: Chunk) -> Table:
        columns = {name: self._column(chunk.table, name) for name in self.kinds}
        return Table(columns, chunk.table.rows)

    def ids(self, chunk: Chunk, place: int) -> pd.Series:
        if self.id_type is not None:
            ids = [None] * chunk.table.rows if chunk.ids is None else chunk.ids
            return pd.Series(ids, name=self.reader.id_column).astype(self.id_type)
        first = self.places[place].first_row + 1
        return pd.Series(pd.RangeIndex(first, first + chunk.table.rows), name="row")

    def _load(self, place: _Place) -> Chunk:
        scratch, key = self.reader.scratch, f"{self.reader.key}-{place.job[0]}-{place.chunk}"
        if (chunk := scratch.get(key)) is None:
            self.reader.spill(place.job)
            _require_unchanged(place.job[1].file, place.state)
            chunk = scratch.get(key)
        return chunk

    def _column(self, table: Table, name: str) -> Column:
        column, kind = table.columns.get(name), self.kinds[name]
        if kind == "category":
            column = as_categories(column or Categories(np.full(table.rows, -1, np.int8), []))
            if changes := self.respellings.get(name):
                return Categories.named(column.codes, [changes.get(it, it) for it in column.levels])
        elif column is None or column.kind != kind:  # it is blank here
            return (Dates if kind == "date" else Numbers)(np.full(table.rows, np.nan))
        return column


def _stream(
    reader: Spiller,
    findings: Findings,
    partitions: Sequence[Partition],
    sizes: list[list[int]],
    states: dict[File, Any],
) -> Stream:
    chunks = [(job, it) for job in enumerate(partitions) for it in range(len(sizes[job[0]]))]
    starts = list(accumulate((rows for each in sizes for rows in each), initial=0))
    places = [
        _Place(job, chunk, start, states[job[1].file])
        for (job, chunk), start in zip(chunks, starts, strict=False)
    ]
    kinds = _kinds(findings, reader.request)
    id_types = findings.id_types if len(findings.id_types) < 2 else {"str"}
    loader = _Loader(reader, places, kinds, findings.respellings(), min(id_types, default=None))
    loaded = PerBatch(len(places), loader.chunk, scratch=reader.scratch)
    table = Batches(loaded.derive(loader.table))
    table.rows = starts[-1]
    ids = loaded.derive(loader.ids, loaded.places)
    return Stream(table, ids, sorted(findings.too_varied), findings.blanks)


def _kinds(findings: Findings, request: Request) -> dict[str, Kind]:
    def kind_of(name: str) -> Kind:
        """Parquet's numbers stay numbers when they are read, even if a category is wanted."""
        if len(found := findings.columns[name].kinds) == 1:
            return min(found)
        is_text = request.kinds.get(name) == "category" or (not found and name in findings.levels)
        return "category" if is_text or found else "number"

    typed = set(findings.columns) - findings.too_varied
    return {name: kind_of(name) for name in findings.names if name in typed}


def _reading(findings: Findings, stream: Stream) -> Reading:
    """Its frame has each column's type and levels."""
    respelt = findings.respellings()
    levels = {
        name: Categories(np.empty(0, np.int8), sorted(set(counts) - set(respelt.get(name, ()))))
        for name, counts in findings.levels.items()
        if stream.table.kinds.get(name) == "category"
    }
    frame = to_frame(stream.table.tables.at(PATTERN).with_columns(levels))
    return Reading(
        frame, findings.names, findings.agreed_options(), findings.notes, findings.warnings
    )


def _require_unchanged(file: File, state: Any) -> None:
    if file.state() != state:
        raise InputError(
            f"{file.location} changed while it was read. Run again once it is written."
        )

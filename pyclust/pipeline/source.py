"""What a run has read, and what its first steps share."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import add
from pathlib import Path
from typing import Any

import pandas as pd

from pyclust.base.per_batch import PerBatch
from pyclust.methods.clustering import Method
from pyclust.pipeline.labels import row_numbers
from pyclust.prepare.preparation import Prepared
from pyclust.prepare.scale import Group, Scale
from pyclust.spec.load import SpecFile
from pyclust.table.batches import Batches
from pyclust.table.cells.survey import Wanted
from pyclust.table.convert import from_frame, to_frame
from pyclust.table.files import Files
from pyclust.table.read import Query, Reading
from pyclust.table.request import Request
from pyclust.table.stream import Stream

_GRAPH_BYTES_PER_ROW, _GRAPH_BYTES_PER_CELL = 1000, 32


@dataclass(frozen=True)
class Source:
    reading: Reading  # its frame has a line for each row or node, unless there is a stream
    sha256: str  # of the files, or of a query's rows
    id_column: str | None
    subject: Any = None  # an edge list's graphs or a sparse matrix, to cluster in the table's place
    guesses: dict[str, Any] = field(default_factory=dict)  # further settings of the data block
    edges: pd.DataFrame | None = None
    nodes_sha256: str | None = None
    reads_id: bool = False  # as a column too
    stream: Stream | None = None
    too_varied: Sequence[str] = ()  # text columns that streaming has left out

    @property
    def frame(self) -> pd.DataFrame:
        return self.reading.frame

    @cached_property
    def table(self) -> Batches:
        if self.stream:
            return self.stream.table
        unread = [self.id_column] if self.id_column and not self.reads_id else []
        return Batches([from_frame(self.frame.drop(columns=unread))])

    @property
    def rows(self) -> int:
        return self.stream.table.rows if self.stream else len(self.frame)

    @cached_property
    def ids(self) -> PerBatch[pd.Series]:
        if self.stream:
            return self.stream.ids
        return PerBatch.held(
            [self.frame[self.id_column] if self.id_column else row_numbers(self.rows)]
        )

    def column(self, name: str) -> PerBatch[pd.Series]:
        if self.stream is None:
            return PerBatch.held([self.frame[name]])
        return self.table.tables.derive(lambda table: to_frame(table.select([name]))[name])


def reference_classes(
    spec_file: SpecFile, source: Source, prepared: Prepared
) -> PerBatch[pd.Series] | None:
    """Of the rows that are clustered."""
    if (name := spec_file.spec.evidence.reference) is None:
        return None
    classes = prepared.of_kept_rows(source.column(name))
    if not classes.derive(pd.Series.count).merged(add):
        problem = f"Column '{name}' is blank in every row, so it has no classes."
        raise spec_file.origin.error(("evidence", "reference"), problem)
    return classes


def most_rows_in_a_graph(spec_file: SpecFile, source: Source) -> int:
    row_bytes = _GRAPH_BYTES_PER_ROW + _GRAPH_BYTES_PER_CELL * len(source.reading.columns)
    return max(spec_file.spec.execution.memory_bytes // row_bytes, 1)


def request_for(spec_file: SpecFile, mentioned: Collection[str] = ()) -> Request:
    """For the table whose columns the spec gives roles."""
    spec, data = spec_file.spec, spec_file.spec.data
    mentioned = [*mentioned, *spec.graph.columns(), *spec.evidence.columns()]
    kinds: dict[str, Wanted] = {
        **data.declared_kinds(),
        **({data.id: "verbatim"} if data.id else {}),
    }
    return Request(
        kinds,
        names=[*(name for _, name in spec_file.named_columns()), *mentioned],
        skipped=set(data.ignore) - set(mentioned),
    )


def fingerprint(origin: Path | Files | Query, reading: Reading) -> str:
    return file_hash(origin) if isinstance(origin, Path) else str(reading.query_sha256)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def scale_groups(spec_file: SpecFile) -> dict[str, Group]:
    steps = (step for step in spec_file.spec.preprocess if isinstance(step, Scale))
    return {name: group for step in steps for name, group in step.groups.items()}


def settled_method(spec_file: SpecFile, prepared: Prepared) -> Method:
    """With the options resolved that depend on the input."""
    spec = spec_file.spec
    method: Any = spec.method()
    if spec.data.kind == "edges":
        method = replace(method, metric="cosine")
    if spec.algorithm.method == "recursive" and not method.groups:
        method = replace(method, groups=scale_groups(spec_file) or None)
    is_scaled = any(step.step in ("scale", "pca") for step in spec.preprocess)
    return method.for_input(
        prepared.inputs.kinds, has_own_scales=is_scaled or spec.data.kind != "table"
    )

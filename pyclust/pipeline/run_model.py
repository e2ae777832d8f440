"""A run's model: everything between a new table and its labels."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from pyclust.base.arrays import Integers
from pyclust.base.crew import Crew, Execution
from pyclust.base.errors import InputError, warn
from pyclust.base.per_batch import PerBatch
from pyclust.base.records import Record
from pyclust.evaluate.baseline import Baseline
from pyclust.evaluate.drift import Drift, column_drifts
from pyclust.evaluate.options import DriftOptions
from pyclust.explain.roster import Roster
from pyclust.methods.clustering import Assignment, Detail, relabel
from pyclust.methods.mcdc.model import McdcModel
from pyclust.methods.recursive.model import RecursiveModel
from pyclust.methods.roundtrip.model import RoundTripModel
from pyclust.methods.scores import renumbered
from pyclust.methods.twostep.model import TwoStepModel
from pyclust.pipeline.labels import label_table, row_numbers
from pyclust.prepare.preparation import Preparation
from pyclust.prepare.sql import to_sql
from pyclust.report.drift_phrases import column_warning, drift_table, drift_warnings
from pyclust.table.batches import Batches
from pyclust.table.cells.survey import Wanted
from pyclust.table.columns import Table
from pyclust.table.conform import conform, with_kinds
from pyclust.table.convert import as_frame, from_frame, is_frame, named_columns
from pyclust.table.files import locate
from pyclust.table.matrix import read_matrix
from pyclust.table.options import ReadOptions
from pyclust.table.request import Request
from pyclust.table.stream import Stream, open_table

_ROWS_CHECKED_BY_PREDICT = 2000


@dataclass(frozen=True)
class NewRows:
    table: Batches  # the columns that the model reads
    ids: PerBatch[pd.Series]
    warnings: list[str]
    matrix: Any = None  # in the table's place, for the model of one


@dataclass(frozen=True, repr=False)
class Scores:
    labels: pd.DataFrame  # as in labels.csv
    drift: pd.DataFrame  # a line per column and per segment
    warnings: list[str]


class RunModel(Record):
    format_version: Literal[1] = 1
    reading: ReadOptions  # of the training data
    id_column: str | None
    preparation: Preparation
    clusters: Annotated[
        TwoStepModel | RoundTripModel | McdcModel | RecursiveModel, Field(discriminator="method")
    ]
    # By label. The numbers differ from the labels only after a refit.
    numbers: list[int] = Field(min_length=1)
    names: list[str]
    highest_number_ever: int
    baseline: Baseline
    drift: DriftOptions

    @property
    def roster(self) -> Roster:
        return Roster(np.array(self.numbers, np.int32), self.names, self.highest_number_ever)

    def predict(self, rows: Any) -> Integers:
        """The segment of each row of a DataFrame or a file. Columns match by name.

        It warns of columns that have drifted. The model of a sparse matrix takes such a matrix.
        """
        new = self._in_memory(rows)
        warn([*new.warnings, *self._quick_drift_warnings(new.table.whole())])
        labels = self.assign(new).only.labels
        return labels if self.roster.is_plain else relabel(labels, self.roster.numbers)

    def score(self, rows: Any) -> Scores:
        """As `predict`, with names, confidences and outlier flags, and the drift of all rows."""
        new = self._in_memory(rows)
        if not new.table.rows:
            raise InputError("The table has no rows.")
        assignment = self.assign(new, "confidences").only
        drift = Drift.of(self.baseline, new.table, PerBatch.held([assignment.labels]), self.drift)
        warnings = [*new.warnings, *drift_warnings(drift, self.roster)]
        warn(warnings)
        return Scores(
            label_table(new.ids.only, assignment, self.roster),
            drift_table(drift, self.roster),
            warnings,
        )

    def to_sql(
        self, table: str = "data", dialect: str = "duckdb", *, column: str | None = None
    ) -> str:
        """A query for the table's columns and `cluster` (or `column`), which `predict` would give.

        The dialects are duckdb, sqlite, postgres, bigquery, snowflake and spark.
        """
        scoring = self.clusters.scoring()
        if not self.roster.is_plain:
            scoring = renumbered(scoring, self.numbers, self.preparation.inputs)
        return to_sql(
            self.preparation,
            scoring,
            table=table,
            dialect=dialect,
            column=column,
            reading=self.reading,
        )

    def take_in(
        self, rows: Any, options: ReadOptions | None = None, *, must_fit: bool = False
    ) -> NewRows:
        """Of a DataFrame, a path or a stream. `options` say how to read files."""
        is_path = isinstance(rows, str | PathLike)
        if isinstance(self.clusters, RoundTripModel) and self.clusters.space.source != "table":
            self.clusters.require_points()
            matrix = read_matrix(Path(rows)) if is_path else rows
            count = np.shape(matrix)[0]
            return NewRows(
                Batches([Table({}, count)]), PerBatch.held([row_numbers(count)]), [], matrix
            )
        sources, notes = self.preparation.sources, []
        kinds: dict[str, Wanted] = {
            **sources,
            **dict.fromkeys(filter(None, [self.id_column]), "verbatim"),
        }
        if is_path:
            reading, stream, _ = open_table(
                locate(rows),
                self._options_for_a_file(options),
                Request(kinds, skipped=None, stored=self.reading),
                self.id_column,
                reads_id=self.id_column in sources,
                must_fit=must_fit,
            )
            rows, notes = stream or reading.frame, [*reading.notes, *reading.warnings]
        if isinstance(rows, Stream):
            rows.require(sources)
            return NewRows(with_kinds(rows.table, sources, self.reading), rows.ids, notes)
        if not is_frame(rows):
            raise InputError("Columns match by name, so give a DataFrame or the path of a file.")
        frame = named_columns(as_frame(rows), kinds)
        table, doubts = conform(from_frame(frame.filter(list(sources))), sources, self.reading)
        ids = frame[self.id_column] if self.id_column in frame else row_numbers(table.rows)
        return NewRows(Batches([table]), PerBatch.held([ids]), [*notes, *doubts])

    def assign(self, new: NewRows, *details: Detail) -> PerBatch[Assignment]:
        """By label, not by number."""
        if new.matrix is not None:
            return PerBatch.held([self.clusters.assign(new.matrix, *details)])
        preparation, clusters = self.preparation, self.clusters

        def assign(table: Table) -> Assignment:
            inputs, kept = preparation.apply(table)
            return clusters.assign(inputs, *details).spread(kept, table.rows)

        return new.table.tables.derive(assign).kept()

    def _in_memory(self, rows: Any) -> NewRows:
        with Crew(Execution()).at_work():
            return self.take_in(rows, must_fit=True)

    def _options_for_a_file(self, given: ReadOptions | None) -> ReadOptions:
        """The new file speaks for its own layout and formats. What codes mean does not change."""
        stored = self.reading.model_dump(include={"missing", "case_sensitive"})
        return ReadOptions(**stored | (given.model_dump(exclude_unset=True) if given else {}))

    def _quick_drift_warnings(self, table: Table) -> list[str]:
        """From a few rows, as counting them all would take longer than labelling them."""
        if not table.rows:
            return []
        if table.rows > _ROWS_CHECKED_BY_PREDICT:
            random = np.random.default_rng(0)
            table = table.take(np.sort(random.integers(table.rows, size=_ROWS_CHECKED_BY_PREDICT)))
        drifts = column_drifts(self.baseline, Batches([table]))
        return [column_warning(each) for each in drifts if each.shift.reaches(self.drift.threshold)]

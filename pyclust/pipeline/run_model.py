"""A run's model: everything between a new table and its labels."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError, warn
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
from pyclust.table.cells.survey import Wanted
from pyclust.table.columns import Table
from pyclust.table.conform import conform
from pyclust.table.convert import as_frame, from_frame, is_frame, named_columns
from pyclust.table.matrix import read_matrix
from pyclust.table.options import ReadOptions
from pyclust.table.read import read
from pyclust.table.request import Request

_ROWS_CHECKED_BY_PREDICT = 2000


@dataclass(frozen=True)
class NewRows:
    table: Table  # the columns that the model reads
    given_ids: pd.Series | None
    warnings: list[str]
    matrix: Any = None  # in the table's place, for the model of one

    @property
    def ids(self) -> pd.Series:
        return row_numbers(self.table.rows) if self.given_ids is None else self.given_ids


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
        new = self.take_in(rows)
        warn([*new.warnings, *self._quick_drift_warnings(new.table)])
        labels = self.assign(new).labels
        return labels if self.roster.is_plain else relabel(labels, self.roster.numbers)

    def score(self, rows: Any) -> Scores:
        """As `predict`, with names, confidences and outlier flags, and the drift of all rows."""
        new = self.take_in(rows)
        if not new.table.rows:
            raise InputError("The table has no rows.")
        assignment = self.assign(new, "confidences")
        drift = Drift.of(self.baseline, new.table, assignment.labels, self.drift)
        warnings = [*new.warnings, *drift_warnings(drift, self.roster)]
        warn(warnings)
        return Scores(
            label_table(new.ids, assignment, self.roster), drift_table(drift, self.roster), warnings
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

    def take_in(self, rows: Any, options: ReadOptions | None = None) -> NewRows:
        """`options` say how to read a file, where that cannot be guessed."""
        is_file = isinstance(rows, str | PathLike)
        if isinstance(self.clusters, RoundTripModel) and self.clusters.space.source != "table":
            self.clusters.require_points()
            matrix = read_matrix(Path(rows)) if is_file else rows
            return NewRows(Table({}, np.shape(matrix)[0]), None, [], matrix)
        kinds: dict[str, Wanted] = {**self.preparation.sources}
        if self.id_column:
            kinds[self.id_column] = "verbatim"
        if is_file:
            request = Request(kinds, skipped=None, stored=self.reading)
            reading = read(Path(rows), self._options_for_a_file(options), request)
            frame, notes = reading.frame, [*reading.notes, *reading.warnings]
        elif is_frame(rows):
            frame, notes = named_columns(as_frame(rows), kinds), []
        else:
            raise InputError("Columns match by name, so give a DataFrame or the path of a file.")
        sources = self.preparation.sources
        table, doubts = conform(from_frame(frame.filter(list(sources))), sources, self.reading)
        return NewRows(table, frame.get(self.id_column), [*notes, *doubts])

    def assign(self, new: NewRows, *details: Detail) -> Assignment:
        """By label, not by number."""
        if new.matrix is not None:
            return self.clusters.assign(new.matrix, *details)
        inputs, kept = self.preparation.apply(new.table)
        return self.clusters.assign(inputs, *details).spread(kept, new.table.rows)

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
        drifts = column_drifts(self.baseline, table)
        return [column_warning(each) for each in drifts if each.shift.reaches(self.drift.threshold)]

"""A run's model: everything between a new table and its labels."""

import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import BadZipFile

from pydantic import Field

from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError, warn
from pyclust.base.records import Record
from pyclust.methods.mcdc.model import McdcModel
from pyclust.methods.recursive.model import RecursiveModel
from pyclust.methods.roundtrip.model import RoundTripModel
from pyclust.methods.twostep.model import TwoStepModel
from pyclust.prepare.preparation import Preparation
from pyclust.prepare.sql import to_sql
from pyclust.table.conform import conform
from pyclust.table.convert import as_frame, from_frame, is_frame, named_columns
from pyclust.table.matrix import read_matrix
from pyclust.table.options import ReadOptions
from pyclust.table.read import read
from pyclust.table.request import Request

FORMAT_VERSION = 1


class RunModel(Record):
    format_version: Literal[1] = 1
    reading: ReadOptions  # of the training data
    preparation: Preparation
    clusters: Annotated[
        TwoStepModel | RoundTripModel | McdcModel | RecursiveModel, Field(discriminator="method")
    ]

    def predict(self, rows: Any) -> Integers:
        """The label of each row of a DataFrame or a file. Columns match by name.

        The model of a sparse matrix takes such a matrix, or its file.
        """
        if isinstance(self.clusters, RoundTripModel) and self.clusters.space.source != "table":
            is_file = isinstance(rows, str | PathLike) and self.clusters.space.source == "matrix"
            return self.clusters.assign(read_matrix(Path(rows)) if is_file else rows).labels
        sources, stored = self.preparation.sources, self.reading
        if is_frame(rows):
            frame, notes = named_columns(as_frame(rows), sources), []
        else:
            # The new file speaks for its own layout and formats. What codes mean does not change.
            options = ReadOptions(missing=stored.missing, case_sensitive=stored.case_sensitive)
            reading = read(Path(rows), options, Request(sources, skipped=None, stored=stored))
            frame, notes = reading.frame, [*reading.notes, *reading.warnings]
        table, doubts = conform(from_frame(frame), sources, stored)
        warn([*notes, *doubts])
        inputs, kept = self.preparation.apply(table)
        return self.clusters.assign(inputs).spread(kept, table.rows).labels

    def to_sql(
        self, table: str = "data", dialect: str = "duckdb", *, column: str | None = None
    ) -> str:
        """A query for the table's columns and `cluster` (or `column`), which `predict` would give.

        The dialects are duckdb, sqlite, postgres, bigquery, snowflake and spark.
        """
        return to_sql(
            self.preparation,
            self.clusters.scoring(),
            table=table,
            dialect=dialect,
            column=column,
            reading=self.reading,
        )


def load(run: str | PathLike[str]) -> RunModel:
    """The model in a run's folder. Loading it runs no code from there."""
    folder = Path(run) / "model"
    if not folder.is_dir():
        raise InputError(f"{run} is not a run's folder: it has no model.")
    try:
        version = json.loads((folder / "model.json").read_bytes())["format_version"]
        if version <= FORMAT_VERSION:
            return RunModel.load(folder)
    except (OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile):
        raise InputError(f"The model in {run} is damaged. Restore it, or run again.") from None
    raise InputError(f"The model in {run} has the newer format {version}. Upgrade pyclust.")

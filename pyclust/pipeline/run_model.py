"""A run's model: everything between a new table and its labels."""

import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import BadZipFile

from pydantic import Field

from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError
from pyclust.base.records import Record
from pyclust.methods.twostep.model import TwoStepModel
from pyclust.prepare.impute import Imputation
from pyclust.prepare.scale import Scaling
from pyclust.table.columns import Kind
from pyclust.table.convert import as_frame, conform, from_frame, is_frame
from pyclust.table.read import read_table

FORMAT_VERSION = 1


class RunModel(Record):
    format_version: Literal[1] = 1
    inputs: dict[str, Kind]
    steps: list[Annotated[Imputation | Scaling, Field(discriminator="step")]]
    clusters: TwoStepModel

    def predict(self, rows: Any) -> Integers:
        """The label of each row of a DataFrame or a file. Columns match by name."""
        frame = as_frame(rows) if is_frame(rows) else read_table(rows)
        table = conform(from_frame(frame.filter(list(self.inputs))), self.inputs)
        for step in self.steps:
            table = step.apply(table)
        return self.clusters.assign(table).labels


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

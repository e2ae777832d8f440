"""From what an estimator is given to what its method sees."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyclust.base.errors import InputError
from pyclust.prepare.preparation import Preparation, Prepared, Preparer
from pyclust.prepare.step import Step
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.conform import conform, reveal_text
from pyclust.table.convert import as_frame, from_array, from_frame, is_frame, named_columns
from pyclust.table.names import require_names
from pyclust.table.options import CellOptions
from pyclust.table.roles import infer_roles


@dataclass(frozen=True)
class InputNeeds:
    """What a method asks of the choice of its input columns."""

    flags: bool = True  # take columns of 0 and 1 as categories
    constants: bool = True  # set constant columns aside
    ids: bool = True  # set numbers aside that look like ids
    columns: list[str] = field(default_factory=list)  # if any, it uses these and no others
    outside: list[str] = field(default_factory=list)  # columns that it reads, but not as inputs
    steps: list[Step] = field(default_factory=list)  # that its own options stand for
    readable: bool = False  # its model is rules, which read the columns in their own units

    def finish(self, preparer: Preparer) -> Prepared:
        prepared = preparer.finish(self.columns, constants=self.constants)
        return prepared.for_rules() if self.readable else prepared


@dataclass(frozen=True)
class Intake:
    """How the training table was taken in, so that new rows can be taken in the same way."""

    names: list[str]
    by_name: bool  # or by position
    formats: CellOptions
    preparation: Preparation

    def apply(self, X: Any, estimator: str) -> tuple[Table, list[str]]:
        """The method's inputs, and warnings."""
        data = as_frame(X) if is_frame(X) else _checked_array(X)
        if not (self.by_name and is_frame(X)) and data.shape[1] != len(self.names):
            raise InputError(
                f"X has {data.shape[1]} features, but {estimator} is expecting {len(self.names)} "
                "features as input."
            )
        sources = self.preparation.sources
        if isinstance(data, np.ndarray):
            table = from_array(data, self.names)
        else:
            frame = data if self.by_name else data.set_axis(self.names, axis="columns")
            table = from_frame(named_columns(frame, sources))
        table, warnings = conform(table, sources, self.formats)
        return self.preparation.apply(table)[0], warnings


@dataclass(frozen=True)
class Training:
    intake: Intake
    prepared: Prepared
    notes: list[str]
    row_names: pd.Index | None

    @property
    def batches(self) -> Batches:
        return self.prepared.inputs


def prepare_training(X: Any, needs: InputNeeds) -> Training:
    if is_frame(X):
        frame = as_frame(X)
        table, trusted = from_frame(frame), []
        if not needs.ids:
            trusted = list(table.numbers)
        texts = [
            name for name, kind in frame.dtypes.items() if not isinstance(kind, pd.CategoricalDtype)
        ]
    else:
        array = _checked_array(X)
        table = from_array(array, [f"x{index}" for index in range(array.shape[1])])
        # An array's numbers are measurements, whatever they look like.
        trusted, texts = list(table.numbers), list(table.categories)
    if table.rows == 0:
        raise InputError("The table has no rows.")

    table, formats, notes = reveal_text(table, texts)
    batches = Batches([table])
    batches.require_finite()
    require_names(needs.outside, table.columns)
    roles = infer_roles(
        batches.select([name for name in table.columns if name not in needs.outside]),
        {*trusted, *needs.columns},
        needed=[name for step in needs.steps for name in step.changes()],
        flags=needs.flags,
        constants=needs.constants,
    )
    preparer = Preparer(batches, roles, needs.outside).count_days()
    for step in needs.steps:
        preparer.add(step)
    prepared = needs.finish(preparer)
    prepared.roles.require_inputs()
    intake = Intake(list(table.columns), is_frame(X), formats, prepared.preparation)
    return Training(
        intake, prepared, [*notes, *prepared.notes], frame.index if is_frame(X) else None
    )


def _checked_array(X: Any) -> Any:
    from sklearn.utils import check_array  # a third of a second, which a run does not need

    array = check_array(X, dtype=None, ensure_all_finite=False)
    # NumPy turns a list's numbers into text if any cell is text.
    return np.array(X, dtype=object) if array.dtype.kind == "U" else array

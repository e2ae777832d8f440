"""What every preprocessing step is: settings that fit on batches, giving a record that applies."""

from abc import abstractmethod
from collections.abc import Sequence

from pyclust.base.errors import InputError
from pyclust.base.options import Settings
from pyclust.base.records import Record
from pyclust.base.wording import suggestion
from pyclust.table.batches import Batches
from pyclust.table.columns import Table


class FittedStep(Record):
    @abstractmethod
    def apply(self, table: Table) -> Table: ...

    @abstractmethod
    def treatments(self) -> dict[str, str]:
        """What the step does to each column, in words for the report."""


class Step(Settings):
    @abstractmethod
    def fit(self, batches: Batches) -> FittedStep: ...


def chosen_columns(batches: Batches, names: Sequence[str], *, numeric: bool) -> list[str]:
    """The columns that a step names or, if it names none, all that it can work on."""
    kinds = batches.kinds
    for name in names:
        if name not in kinds:
            raise InputError(f"'{name}' is not an input column. {suggestion(name, kinds)}")
        if numeric and kinds[name] == "category":
            raise InputError(
                f"'{name}' holds categories, but this step needs numbers. "
                "Take it off the step, or list it under data.numeric."
            )
    return list(names) or [name for name in kinds if not numeric or kinds[name] != "category"]

"""What every step is: settings that fit on batches, and give expressions that apply."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field

from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError
from pyclust.base.options import Settings, Texts
from pyclust.base.records import Record
from pyclust.expression.evaluate import evaluate, holds
from pyclust.expression.tree import Expression, columns_in
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.distribution import Distribution
from pyclust.table.names import require_names
from pyclust.table.sample import draw_sample
from pyclust.table.summary import Moments


class Transform(Record):
    """A fitted step. All of its expressions read the table as it was before the step."""

    keep: Expression | None = None  # the rows that go on
    columns: dict[str, Expression] = Field(default={})

    def apply(self, table: Table) -> tuple[Table, Integers | None]:
        """The changed table, and which rows it has if it lacks any."""
        if self.keep is None:
            return self.with_columns(table), None
        rows = self.kept_rows(table)
        return self.with_columns(table.take(rows)), rows

    def kept_rows(self, table: Table) -> Integers:
        return (
            np.arange(table.rows) if self.keep is None else np.flatnonzero(holds(self.keep, table))
        )

    def with_columns(self, table: Table) -> Table:
        return table.with_columns({name: evaluate(it, table) for name, it in self.columns.items()})


@dataclass(frozen=True)
class Scoring:
    """A model as expressions: transforms of its inputs, and the label that is read from them."""

    transforms: list[Transform]
    label: Expression


def pruned(
    transforms: Sequence[Transform], wanted: Iterable[str]
) -> tuple[list[Transform], set[str]]:
    """Just the filters and what the wanted columns depend on, and the columns that those read."""
    needed, kept = set(wanted), []
    for transform in reversed(transforms):
        columns = {name: each for name, each in transform.columns.items() if name in needed}
        expressions = [*columns.values(), *([transform.keep] if transform.keep else [])]
        needed -= set(columns)
        needed |= {name for each in expressions for name in columns_in(each)}
        if expressions:
            kept.append(transform.replace(columns=columns))
    return kept[::-1], needed


@dataclass
class Change:
    """What fitting a step yields. Its new columns become inputs."""

    columns: dict[str, Expression] = field(default_factory=dict)
    treatments: dict[str, str] = field(default_factory=dict)  # per column, in words for the report
    retired: list[str] = field(default_factory=list)  # no longer inputs
    keep: Expression | None = None
    notes: list[str] = field(default_factory=list)
    # Whether a rule should rather speak of the columns as they were, such as before a logarithm.
    obscures: bool = False

    def set(self, name: str, expression: Expression, treatment: str) -> None:
        self.columns[name], self.treatments[name] = expression, treatment


@dataclass(frozen=True)
class Workspace:
    """The table as a step finds it."""

    batches: Batches  # with columns that are no inputs, which a step may still name
    inputs: Sequence[str]
    day_counts: Mapping[str, str]  # for each date column, the one that has it as a number

    def require(self, names: Iterable[str]) -> None:
        require_names(names, self.batches.kinds)

    def require_new(self, name: str) -> str:
        if name in self.batches.kinds:
            raise InputError(f"This step adds a column '{name}', but there is one. Rename that.")
        return name

    def choose(self, names: Sequence[str], kind: Literal["number", "category"] | None) -> list[str]:
        """The named columns or, if there are none, all inputs of the kind."""
        self.require(names)
        chosen, kinds = (
            [self.day_counts.get(name, name) for name in dict.fromkeys(names)],
            self.batches.kinds,
        )
        for name in chosen:
            if kind not in (None, kinds[name]):
                setting = "numeric" if kind == "number" else "categorical"
                raise InputError(
                    f"'{name}' is not {setting}, as this step needs. Take it off the step, or list "
                    f"it under data.{setting}."
                )
        return chosen or [name for name in self.inputs if kind in (None, kinds[name])]

    def numbers(self, names: Sequence[str]) -> Iterable[tuple[str, Distribution, Moments]]:
        """Each chosen numeric column's distribution in a sample, and its moments over all rows."""
        chosen = self.batches.select(self.choose(names, "number"))
        distributions = draw_sample(chosen).distributions
        return [(name, each, chosen.summary.numbers[name]) for name, each in distributions.items()]


class Step(Settings):
    @abstractmethod
    def fit(self, workspace: Workspace) -> Change: ...

    def changes(self) -> Collection[str]:
        """The columns that it names to work on. They are never set aside as ids or constants."""
        return ()

    def reads(self) -> Collection[str]:
        """All columns that it names."""
        return self.changes()


class ColumnStep(Step):
    columns: Texts = Field(
        default=[], description="By default, all inputs that the step can work on."
    )

    def changes(self) -> Collection[str]:
        return self.columns

"""Filling blanks."""

from typing import Annotated, Literal

from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.options import expecting
from pyclust.expression.tree import call, column
from pyclust.prepare.step import Change, ColumnStep, Workspace
from pyclust.table.convert import level_name
from pyclust.table.distribution import Distribution
from pyclust.table.names import find_levels
from pyclust.table.summary import Moments

BLANK_LEVEL = "(blank)"


def typical_value(distribution: Distribution, moments: Moments) -> float:
    """The sample's median or, where the sample has only blanks, the middle of the whole column."""
    if not distribution.empty:
        return float(distribution.quantiles(0.5)[0])
    return float(moments.minima[0] + moments.maxima[0]) / 2 if moments.counts[0] else 0.0


class Impute(ColumnStep):
    """Fills blanks."""

    step: Literal["impute"]
    value: Annotated[float | str | None, expecting("a number or a text")] = Field(
        default=None,
        description="What a blank stands for, such as 0 for no spend. By default, numbers get "
        f"their median and categories the level `{BLANK_LEVEL}`.",
    )
    indicator: bool = Field(
        default=False, description="Add a flag `<column>_missing` for each column that has blanks."
    )

    def fit(self, workspace: Workspace) -> Change:
        summary = workspace.batches.select(workspace.choose(self.columns, None)).summary
        change = Change(obscures=self.value is None)
        for name, number in self._numbers(workspace, list(summary.numbers)).items():
            change.set(name, call("coalesce", column(name), number), f"blanks become {number:g}")
        for name, counts in summary.categories.items():
            level = BLANK_LEVEL if self.value is None else level_name(self.value)
            if (place := find_levels([level], counts.levels)[0]) is not None:
                level = counts.levels[place]
            change.set(name, call("coalesce", column(name), level), f"blanks become '{level}'")

        for name in list(change.columns) if self.indicator else ():
            if summary.blanks(name).any():
                flag = call("category", call("is_blank", column(name)))
                change.set(
                    workspace.require_new(f"{name}_missing"), flag, f"1 where {name} is blank"
                )
        return change

    def _numbers(self, workspace: Workspace, names: list[str]) -> dict[str, float]:
        if not names:
            return {}
        if isinstance(self.value, str):
            raise InputError(
                f"'{names[0]}' holds numbers, so it cannot be filled with '{self.value}'. "
                "Give a number, or name other columns."
            )
        if self.value is not None:
            return dict.fromkeys(names, self.value)
        return {
            name: typical_value(each, moments) for name, each, moments in workspace.numbers(names)
        }

"""Steps on categories: ordering, pooling and target encoding."""

from typing import Literal

import numpy as np
from pydantic import Field

from pyclust.base.arrays import Floats
from pyclust.base.errors import InputError
from pyclust.base.options import Text, Texts
from pyclust.base.wording import counted, quoted
from pyclust.expression.tree import Lookup, column
from pyclust.prepare.step import Change, ColumnStep, Workspace
from pyclust.table.columns import Categories, Column
from pyclust.table.names import find_levels, level_key
from pyclust.table.sample import draw_sample

OTHER_LEVEL = "(other)"
# Distinct pairs of a level and a target. Means from the sample do not depend on the order of rows.
_TARGET_SAMPLE = 2**18


class Ordinal(ColumnStep):
    """Turns ordered levels into the numbers 1, 2, 3 and so on. Unseen levels are blank."""

    step: Literal["ordinal"]
    columns: Texts = Field(min_length=1, description="The columns that share these levels.")
    order: Texts = Field(min_length=2, description="All levels, from low to high.")

    def fit(self, workspace: Workspace) -> Change:
        if len(set(self.order)) < len(self.order):
            raise InputError("order names a level twice. Keep one.")
        ranks = {level: float(rank) for rank, level in enumerate(self.order, 1)}
        change = Change(obscures=True)
        for name in workspace.choose(self.columns, "category"):
            levels = workspace.batches.summary.categories[name].commonest()
            places = find_levels(levels, self.order)
            if lacking := [
                level for level, place in zip(levels, places, strict=True) if place is None
            ]:
                raise InputError(
                    f"'{name}' also has {quoted(lacking)}. Add that to order, "
                    "or list it under data.missing."
                )
            change.set(
                name,
                Lookup(argument=column(name), values=ranks),
                f"ranked from '{self.order[0]}' to '{self.order[-1]}'",
            )
        return change


class Pool(ColumnStep):
    """Joins rare levels, and any that are new later, into the level `(other)`."""

    step: Literal["pool"]
    min_share: float = Field(
        default=0.01, ge=0, lt=1, description="A level with a smaller share of the rows is rare."
    )
    max_levels: int | None = Field(
        default=None, ge=1, description="How many levels to keep at most, besides the pool."
    )

    def fit(self, workspace: Workspace) -> Change:
        summary = workspace.batches.select(workspace.choose(self.columns, "category")).summary
        change = Change()
        for name, counts in summary.categories.items():
            kept = counts.commonest(least=self.min_share * summary.total_rows)[: self.max_levels]
            lookup = Lookup(
                argument=column(name),
                values={level: level for level in kept},
                otherwise=OTHER_LEVEL,
            )
            change.set(name, lookup, f"{counted(counts.distinct - len(kept), 'rare level')} pooled")
        return change


class TargetEncode(ColumnStep):
    """Replaces each level by the mean of a target in its rows. New rows do not need the target."""

    step: Literal["target_encode"]
    target: Text = Field(
        description="A column of numbers, or of two levels such as no (0) and yes (1)."
    )
    smoothing: float = Field(
        default=10,
        ge=0,
        description="So many average rows join each level, to steady the rare ones.",
    )

    def reads(self) -> list[str]:
        return [*self.columns, self.target]

    def fit(self, workspace: Workspace) -> Change:
        [target] = workspace.choose([self.target], None)
        change = Change(obscures=True)
        for name in workspace.choose(self.columns, "category"):
            if name != target:
                change.set(
                    name, self._means(workspace, name, target), f"the mean of {target} per level"
                )
        return change

    def _means(self, workspace: Workspace, name: str, target: str) -> Lookup:
        sample = draw_sample(workspace.batches.select([name, target]), _TARGET_SAMPLE)
        levels, values = (
            sample.table.categories[name],
            _as_target(sample.table.columns[target], target),
        )
        weights = np.where(np.isnan(values), 0, sample.weights)
        if not weights.any():
            raise InputError(f"The target '{target}' is empty.")
        weighted = weights * np.nan_to_num(values)
        overall = float(weighted.sum() / weights.sum())

        places, size = levels.codes.astype(np.intp) + 1, len(levels.levels) + 1
        counts, sums = (np.bincount(places, each, size) for each in (weights, weighted))
        means = np.divide(
            sums + self.smoothing * overall,
            counts + self.smoothing,
            out=np.full(size, overall),
            where=counts > 0,
        )
        seen = {
            level: mean
            for level, mean, count in zip(
                levels.levels, means[1:].tolist(), counts[1:], strict=True
            )
            if count
        }
        return Lookup(argument=column(name), values=seen, otherwise=overall, blank=float(means[0]))


def _as_target(target: Column, name: str) -> Floats:
    if not isinstance(target, Categories):
        return target.values.astype(np.float64)
    used = sorted(
        np.unique(target.codes[~target.blanks]).tolist(),
        key=lambda code: level_key(target.levels[code]),
    )
    if len(used) > 2:
        raise InputError(f"The target '{name}' has {len(used)} levels. Use numbers, or two levels.")
    return np.where(target.blanks, np.nan, np.isin(target.codes, used[1:]))

"""How the training rows were spread, column by column. New rows are counted in the same bins."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.execution import workers
from pyclust.base.records import Record
from pyclust.table.batches import Batches
from pyclust.table.distribution import Distribution
from pyclust.table.names import find_levels
from pyclust.table.sample import draw_sample
from pyclust.table.summary import LevelCounts, Moments

_SAMPLE_ROWS = 10_000
_BINS = 10
_MOST_LEVEL_BINS = 30
_ROUNDING = 1e-6  # by which a number may differ after a trip through single precision


class NumberBaseline(Record):
    """The bins are: below the training range, between the cuts, above the range, and blank."""

    kind: Literal["number", "date"]
    cuts: list[float]
    counts: list[float]
    mean: float
    deviation: float

    def count(self, values: Floats, weights: Floats | None = None) -> Floats:
        bins = _core.bin_numbers(values, self.cuts, workers("Binning numbers"))
        blanks_first = np.bincount(bins + 1, weights, len(self.cuts) + 2)
        return np.roll(blanks_first, -1).astype(np.float64)


class LevelBaseline(Record):
    """The bins are: each common level, the other known ones, new levels, and blank."""

    kind: Literal["category"] = "category"
    levels: list[str]  # all, the commonest first
    counts: list[float]

    @property
    def common(self) -> list[str]:
        return self.levels[:_MOST_LEVEL_BINS]

    def count(self, column: LevelCounts) -> Floats:
        others = len(self.common)
        places = [
            others + 1 if place is None else min(place, others)
            for place in find_levels(column.levels, self.levels)
        ]
        return np.bincount([*places, others + 2], [*column.counts[0], column.blanks[0]]).astype(
            np.float64
        )

    def new_levels(self, column: LevelCounts) -> list[str]:
        """The commonest first."""
        levels = column.commonest()
        places = find_levels(levels, self.levels)
        return [level for level, place in zip(levels, places, strict=True) if place is None]


ColumnBaseline = Annotated[NumberBaseline | LevelBaseline, Field(discriminator="kind")]


class Baseline(Record):
    columns: dict[str, ColumnBaseline]
    sizes: list[int]  # by label, and last of the rows without one
    outliers: int

    @classmethod
    def of(cls, batches: Batches, sizes: list[int], outliers: int) -> Self:
        summary, columns = batches.summary, _number_baselines(batches)
        by_name: dict[str, NumberBaseline | LevelBaseline] = {**columns}
        for name, column in summary.categories.items():
            empty = LevelBaseline(levels=column.commonest(), counts=[])
            by_name[name] = empty.replace(counts=empty.count(column).tolist())
        return cls(
            columns={name: by_name[name] for name in batches.kinds}, sizes=sizes, outliers=outliers
        )


def _number_baselines(batches: Batches) -> dict[str, NumberBaseline]:
    if not (moments := batches.summary.numbers):
        return {}
    sample = draw_sample(batches.select(list(moments)), _SAMPLE_ROWS)
    weights = sample.weights * sample.evidence_per_row(_SAMPLE_ROWS)
    baselines = {}
    for name, column in sample.table.numbers.items():
        empty = NumberBaseline(
            kind="date" if column.kind == "date" else "number",
            cuts=_cuts(sample.distributions[name], moments[name]),
            counts=[],
            mean=moments[name].means[0] if moments[name].counts[0] else 0,
            deviation=moments[name].deviations[0],
        )
        baselines[name] = empty.replace(counts=empty.count(column.values, weights).tolist())
    return baselines


def _cuts(distribution: Distribution, moments: Moments) -> list[float]:
    """Each lies midway between two values. A frequent value, such as 0, has a bin to itself."""
    if distribution.empty:
        return []
    values, weights = distribution.values, distribution.weights
    frequent = np.flatnonzero(weights >= weights.sum() / _BINS)
    running = np.where(np.isin(np.arange(len(values)), frequent), 0, weights).cumsum()
    deciles = running.searchsorted(running[-1] * np.arange(1, _BINS) / _BINS)
    below = np.unique([*deciles, *frequent, *(frequent - 1)])
    below = below[(below >= 0) & (below < len(values) - 1)]
    least, most = moments.minima[0], moments.maxima[0]
    margin = _ROUNDING * (max(abs(least), abs(most)) or 1)
    return [least - margin, *((values[below] + values[below + 1]) / 2), most + margin]

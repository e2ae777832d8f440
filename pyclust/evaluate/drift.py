"""How far new rows have moved from those that a model was fitted on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc, rel_entr

from pyclust.base.arrays import Floats
from pyclust.evaluate.baseline import Baseline, LevelBaseline, NumberBaseline
from pyclust.evaluate.options import DriftOptions
from pyclust.table.batches import Batches, Labels, group_sizes
from pyclust.table.summary import Moments

_LEAST_SHARE = 1e-4
_CHANCE = 1e-4  # so that a table of 100 columns raises a false alarm once in 100 files


@dataclass(frozen=True)
class Shift:
    """The rows in each bin, in training and now."""

    before: Floats
    now: Floats

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        return self.before / self.before.sum(), self.now / self.now.sum()

    @cached_property
    def parts(self) -> Floats:
        """Each bin's part of the index. An empty bin counts as half a row."""
        before, now = self.shares
        larger = np.maximum(np.maximum(before, now), _LEAST_SHARE)
        rows_of_smaller = np.where(before < now, self.before.sum(), self.now.sum())
        floor = np.maximum(0.5 / rows_of_smaller, _LEAST_SHARE)
        smaller = np.clip(np.minimum(before, now), np.minimum(floor, larger), None)
        return (larger - smaller) * np.log(larger / smaller)

    @property
    def index(self) -> float:
        """The population stability index."""
        return float(self.parts.sum())

    @cached_property
    def is_beyond_chance(self) -> bool:
        """By a G-test. A few rows have a high index without any drift."""
        counts = np.array([self.before, self.now])
        counts = counts[:, counts.any(axis=0)]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        freedom = counts.shape[1] - 1
        return bool(freedom and chdtrc(freedom, 2 * rel_entr(counts, expected).sum()) < _CHANCE)

    def reaches(self, level: float | None) -> bool:
        return level is not None and self.index >= level and self.is_beyond_chance


@dataclass(frozen=True)
class ColumnDrift:
    name: str
    baseline: NumberBaseline | LevelBaseline
    shift: Shift
    moments: Moments | None  # of numbers
    new_levels: list[str]

    @property
    def blanks(self) -> int:
        return int(self.shift.now[-1])

    @property
    def rows_with_new_levels(self) -> int:
        return int(self.shift.now[-2]) if self.new_levels else 0


@dataclass(frozen=True)
class Drift:
    columns: list[ColumnDrift]  # the farthest first
    segments: Shift  # by label, and last the rows without one
    options: DriftOptions

    @classmethod
    def of(
        cls, baseline: Baseline, batches: Batches, labels: Labels, options: DriftOptions
    ) -> Self:
        sizes = group_sizes(labels, len(baseline.sizes) - 1)
        sizes = np.append(sizes, batches.rows - sizes.sum())
        segments = Shift(np.array(baseline.sizes, float), sizes)
        return cls(column_drifts(baseline, batches), segments, options)

    @property
    def rows(self) -> int:
        return int(self.segments.now.sum())

    @property
    def drifted(self) -> list[ColumnDrift]:
        return [each for each in self.columns if each.shift.reaches(self.options.threshold)]

    @property
    def segments_drifted(self) -> bool:
        return self.segments.reaches(self.options.threshold)

    @property
    def past_limit(self) -> list[str]:
        """What has reached the limit, with its index."""
        shifts = {f"column '{each.name}'": each.shift for each in self.columns}
        return [
            f"{name} ({shift.index:.2f})"
            for name, shift in (shifts | {"the segments' shares": self.segments}).items()
            if shift.reaches(self.options.limit)
        ]


def column_drifts(baseline: Baseline, batches: Batches) -> list[ColumnDrift]:
    """The farthest first, and those within chance last."""
    numbers = {name: it for name, it in baseline.columns.items() if isinstance(it, NumberBaseline)}
    binned = batches.tables.derive(
        lambda table: {name: it.count(table.numbers[name].values) for name, it in numbers.items()}
    ).merged(lambda first, second: {name: first[name] + second[name] for name in first})
    summary, drifts = batches.summary, []
    for name, column in baseline.columns.items():
        if isinstance(column, NumberBaseline):
            counts, new_levels = binned[name], []
        else:
            levels = summary.categories[name]
            counts, new_levels = column.count(levels), column.new_levels(levels)
        shift = Shift(np.array(column.counts), counts)
        drifts.append(ColumnDrift(name, column, shift, summary.numbers.get(name), new_levels))
    return sorted(drifts, key=lambda each: (not each.shift.is_beyond_chance, -each.shift.index))

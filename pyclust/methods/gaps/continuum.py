"""Numeric columns with their ties spread out, and the valley test on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import workers
from pyclust.methods.gaps import ties
from pyclust.methods.gaps.measure import MOST_SKEWNESS, Measure, standardised
from pyclust.table.columns import Numbers

_STAGE = "Looking for gaps"
_PRIVATE_STREAM = 0x7265_6375  # a user's own seed, shared with their data, would make false gaps


@dataclass(frozen=True)
class Continuum:
    names: list[str]
    centres: list[Floats]  # per column, its measure before ties are spread
    spread: Floats  # columns x rows
    repeats: Floats  # per column, how many rows are worth one independent draw
    least_rows: int  # on each side of a gap
    tries: int  # how many columns chance could find a gap in

    @classmethod
    def of(
        cls,
        columns: Mapping[str, tuple[Numbers, Measure]],
        rows: int,
        least_rows: int,
        tries: int,
        seed: int,
    ) -> Self:
        """Of the first rows. Each column comes as it was read, and as it is measured."""
        random = np.random.default_rng([seed, _PRIVATE_STREAM])
        names = [name for name, (_, measure) in columns.items() if not measure.is_flag]
        centres = [_centres(*columns[name], rows) for name in names]
        spread, repeats = np.empty((len(names), rows)), np.empty(len(names))
        for place, values in enumerate(centres):
            spread[place], repeats[place] = ties.spread(values, random)
        return cls(names, centres, spread, repeats, least_rows, max(tries, 1))

    @property
    def row_repeats(self) -> float:
        """How often whole rows are repeated, as far as every column with many values shows it."""
        telling = (
            each
            for each, values in zip(self.repeats, self.centres, strict=True)
            if ties.has_many_values(values)
        )
        return float(min(telling, default=1))

    def valleys(self, rows: Integers) -> Floats:
        """Each column's purity, and the middle of its deepest valley."""
        return self._test(self.spread, rows, self.repeats, None)

    def valley(
        self, scores: Floats, direction: Floats, through: float | None = None
    ) -> tuple[float, float]:
        """The same for rows' places along a direction, which has a weight per column."""
        repeats = np.array([self.repeats_along(direction)])
        rows = np.arange(len(scores), dtype=np.int32)
        purity, middle = self._test(scores[None], rows, repeats, through)[0]
        return float(purity), float(middle)

    def repeats_along(self, direction: Floats) -> float:
        weights = direction**2
        return max(float(weights @ self.repeats / weights.sum()), 1) if weights.any() else 1.0

    def points(self, rows: Integers) -> tuple[Floats, Flags]:
        """Those rows about their mean, which a blank takes, and where the blanks are."""
        points = self.spread.take(rows, axis=1).astype(np.float32)
        blanks = np.isnan(points)
        filled = np.maximum(len(rows) - blanks.sum(axis=1, keepdims=True), 1)
        points[blanks] = 0
        points -= points.sum(axis=1, keepdims=True) / filled
        points[blanks] = 0
        return points.T, blanks.T

    def _test(
        self, lines: Floats, rows: Integers, repeats: Floats, through: float | None
    ) -> Floats:
        return _core.find_valleys(
            lines, rows, repeats, self.least_rows, self.tries, through, workers(_STAGE)
        )


def _centres(column: Numbers, measure: Measure, rows: int) -> Floats:
    raw = column.values[:rows].astype(np.float64)
    # A blank that a step has filled would be a spike.
    values = np.where(np.isnan(raw), np.nan, measure.values[:rows])
    # The logarithm of x plus an offset can dig a valley beside the zeros.
    if np.fmin.reduce(raw) == 0 and (unlogged := standardised(raw))[1] > MOST_SKEWNESS:
        values = unlogged[0]
    if (rounded := ties.unheaped(raw)) is not raw:
        places = np.unique(rounded, return_inverse=True)[1]
        values = (np.bincount(places, values) / np.bincount(places))[places]
    return values

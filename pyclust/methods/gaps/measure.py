"""A numeric column on a scale that no tail or wild value dominates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.prepare.power import offset_for_zeros
from pyclust.table.columns import Numbers
from pyclust.table.distribution import Distribution

MOST_SKEWNESS = 2


@dataclass(frozen=True)
class Measure:
    values: Floats  # standardised; blanks stay NaN
    skewness: float  # before any logarithm
    is_logged: bool
    is_flag: bool  # it has at most two values, and counts as a category

    @classmethod
    def of(cls, column: Numbers, least_rows: int, *, may_log: bool) -> Self:
        """Far values that are fewer than `least_rows` can be no group, and are drawn in."""
        raw = column.values.astype(np.float64)
        filled = raw[~np.isnan(raw)]
        least, most = filled.min(initial=np.inf), filled.max(initial=-np.inf)
        if not np.any((least < filled) & (filled < most)):
            values = np.where(np.isnan(raw), np.nan, raw > least)
            return cls(values, 0, is_logged=False, is_flag=True)

        values, skewness = standardised(raw)
        is_logged = bool(may_log and least >= 0 and skewness > MOST_SKEWNESS)
        if is_logged:
            offset = 0 if least else offset_for_zeros(Distribution.of(filled, np.ones(len(filled))))
            values = standardised(np.log(raw + offset))[0]
        return cls(_drawn_in(values, least_rows), skewness, is_logged, is_flag=False)

    @property
    def codes(self) -> Integers:
        """Of a flag: 0 for a blank, then 1 and 2."""
        return np.nan_to_num(self.values + 1).astype(np.int32)


def standardised(values: Floats) -> tuple[Floats, float]:
    """With their skewness."""
    least = np.fmin.reduce(values)
    # In units of the range, so that the squares of tiny values do not vanish.
    values = (values - least) / (np.fmax.reduce(values) - least or 1)
    filled = values[~np.isnan(values)]
    offsets = filled - (mean := filled.mean())
    squares = offsets * offsets
    deviation = np.sqrt(squares.mean()) or 1
    return (values - mean) / deviation, float(squares @ offsets / len(filled) / deviation**3)


def _drawn_in(values: Floats, least_rows: int) -> Floats:
    """To within the other values' span of those."""
    filled = np.sort(values[~np.isnan(values)])
    wild = min(least_rows - 1, len(filled) // 20)
    low, high = filled[wild], filled[-1 - wild]
    lowest, highest = 2 * low - high, 2 * high - low
    if low == high or (lowest <= filled[0] and filled[-1] <= highest):
        return values
    return standardised(values.clip(lowest, highest))[0]

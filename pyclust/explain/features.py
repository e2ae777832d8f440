"""Mixed columns as numbers that weigh about the same, for the map and the typical rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust.base.arrays import Floats
from pyclust.explain.profiles import frequent_levels
from pyclust.explain.segment_sample import SegmentSample
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.table.names import name_order

_MOST_LEVELS = 24
_TAIL, _MOST_DEVIATIONS = 0.01, 4
_LEVEL_SCALE = np.sqrt(2)  # which gives an even flag the variance of a number


@dataclass(frozen=True)
class Features:
    """A number in standard deviations, and a flag for each frequent level and for blanks."""

    matrix: Floats  # the sample's rows x features
    meanings: list[tuple[str, str | None]]  # the column, and the level unless it is the number

    @classmethod
    def of(cls, sample: SegmentSample, columns: Sequence[str]) -> Self:
        features = {
            (name, level): values.astype(np.float32)
            for name in sorted(columns, key=name_order)
            for level, values in (_number if name in sample.table.numbers else _levels)(
                sample, name
            )
        }
        matrix = np.reshape(list(features.values()), (len(features), sample.table.rows))
        return cls(matrix.T, list(features))


def _number(sample: SegmentSample, name: str) -> Iterator[tuple[str | None, Floats]]:
    values, spread = sample.values(name), sample.distributions[name]
    if (blanks := np.isnan(values)).any():
        yield BLANK_LEVEL, blanks * _LEVEL_SCALE
    if spread.deviation:
        # Extreme values would squeeze all others into one spot.
        low, high = spread.quantiles(_TAIL, 1 - _TAIL)
        if high > low:
            spread = spread.of(spread.values.clip(low, high), spread.weights)
        scores = np.where(blanks, 0, (values - spread.mean) / spread.deviation)
        yield None, scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _levels(sample: SegmentSample, name: str) -> Iterator[tuple[str | None, Floats]]:
    column = sample.table.categories[name]
    codes = {BLANK_LEVEL: -1} | {level: code for code, level in enumerate(column.levels)}
    for level in frequent_levels(sample.overall.categories[name], _MOST_LEVELS)[0]:
        yield level, (column.codes == codes[level]) * _LEVEL_SCALE

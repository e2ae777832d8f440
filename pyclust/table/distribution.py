"""One numeric column of a sample, as its distinct values and their weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust.base.arrays import Floats, Integers


def repeats_for(weights: Floats, most: int) -> Integers:
    """Whole numbers in proportion to the weights, and with their sum unless that is over `most`."""
    shrunk = weights * min(1, most / max(float(weights.sum()), 1))
    return np.diff(shrunk.cumsum().round(), prepend=0).astype(np.intp)


@dataclass(frozen=True)
class Distribution:
    values: Floats  # rising
    weights: Floats
    blank_weight: float

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Self:
        blanks = np.isnan(values)
        distinct, places = np.unique(values[~blanks].astype(np.float64), return_inverse=True)
        totals = np.bincount(places, weights[~blanks]).astype(np.float64)
        return cls(distinct, totals, float(weights[blanks].sum()))

    @property
    def empty(self) -> bool:
        return self.values.size == 0

    def filled(self, value: float) -> Distribution:
        if not self.blank_weight:
            return self
        return self.of(np.r_[self.values, value], np.r_[self.weights, self.blank_weight])

    def above(self, limit: float) -> Distribution:
        return Distribution(self.values[self.values > limit], self.weights[self.values > limit], 0)

    def repeated(self, most: int = 20_000) -> Floats:
        """The values as a plain sample of up to about `most`, for tools that take no weights."""
        return self.values.repeat(repeats_for(self.weights, most))

    def quantiles(self, *shares: float) -> Floats:
        """Where a share falls between two values, as an even count's median does, their middle."""
        running = self.weights.cumsum()
        targets = running[-1] * np.array(shares)
        lower = self.values.take(running.searchsorted(targets, "left"), mode="clip")
        upper = self.values.take(running.searchsorted(targets, "right"), mode="clip")
        return (lower + upper) / 2

    @property
    def mean(self) -> float:
        return float(self._average(self.values))

    @property
    def deviation(self) -> float:
        """The n - 1 standard deviation, taking the weights as counts."""
        total = self.weights.sum()
        if self.values.size < 2 or total <= 1:
            return 0.0
        # In units of the range, so that the squares of tiny values do not vanish.
        span = self.values[-1] - self.values[0]
        variance = self._average(((self.values - self.mean) / span) ** 2)
        return float(span * np.sqrt(variance * total / (total - 1)))

    @property
    def skewness(self) -> float:
        deviation = self.deviation
        return self._average(((self.values - self.mean) / deviation) ** 3) if deviation else 0.0

    @property
    def largest_tie(self) -> float:
        """The share of the rows that hold the most frequent value."""
        return float(self.weights.max() / self.weights.sum())

    def _average(self, values: Floats) -> float:
        return float((values * self.weights).sum() / self.weights.sum())

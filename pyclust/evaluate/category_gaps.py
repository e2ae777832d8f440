"""Whether categories part two segments.

Any one category parts rows perfectly, so that is no evidence. Evidence is that separate columns
agree on which of the two segments a row is in.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy import special

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.gaps.ties import has_many_values
from pyclust.table.repeats import chi_square

_FALSE_ALARMS = 0.002  # that any of a table's independent columns seem to go together
_MOST_LEVELS, _MOST_COLUMNS, _NUMBER_BINS = 40, 60, 4
_PRIOR_ROWS = 1  # added to each segment, with the whole table's shares
_WIDEST_SEAM = 0.25  # between two bands, in their standard deviations


@dataclass(frozen=True)
class _Category:
    codes: Integers
    counts: Floats  # segments x levels

    @classmethod
    def of(cls, codes: Integers, labels: Integers, count: int) -> Self:
        """The rarest levels share a code."""
        _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        ranks = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=_MOST_LEVELS - 1)
        codes = ranks[codes]
        return cls(codes, _crossed(labels + 1, codes, count + 1)[1:])

    @property
    def prior(self) -> Floats:
        totals = self.counts.sum(axis=0) + 0.5
        return _PRIOR_ROWS * totals / totals.sum()

    @property
    def shares(self) -> Floats:
        counts = self.counts + self.prior
        return counts / counts.sum(axis=1, keepdims=True)

    def divergences(self) -> Floats:
        """Jeffreys', between all segments. For numbers it is the squared Mahalanobis distance."""
        cross = self.shares @ np.log(self.shares).T
        one_way = cross.diagonal()[:, None] - cross
        return one_way + one_way.T

    def log_shares(self, segment: int, rows: Integers, labels: Integers) -> Floats:
        """Of those rows' levels in a segment, each without the row itself."""
        codes, is_own = self.codes[rows], labels[rows] == segment
        others = self.counts[segment].sum() - is_own + _PRIOR_ROWS
        return np.log((self.counts[segment, codes] - is_own + self.prior[codes]) / others)


@dataclass(frozen=True)
class CategoryGaps:
    labels: Integers
    categories: dict[str, _Category]  # those that go with another column
    by_column: dict[str, Floats]  # their divergences
    divergences: Floats

    @classmethod
    def of(
        cls,
        categories: Mapping[str, Integers],
        numbers: Mapping[str, Floats],
        labels: Integers,
        count: int,
        repeats: float,
    ) -> Self:
        """`repeats` rows are worth one independent draw."""
        coded = {name: _Category.of(codes, labels, count) for name, codes in categories.items()}
        linked = {}
        if coded:
            binned = {
                name: _Category.of(_bins(values), labels, count) for name, values in numbers.items()
            }
            linked = {name: coded[name] for name in _linked(coded, binned | coded, repeats)}
        by_column = {name: each.divergences() for name, each in linked.items()}
        return cls(labels, linked, by_column, sum(by_column.values(), np.zeros((count, count))))

    def agreement(self, first: int, second: int, number_scores: Floats) -> float:
        """A cautious correlation between two witnesses of which segment a row is in.

        The numbers all speak for one witness, because they also go together without any gap.
        """
        rows = np.flatnonzero((self.labels == first) | (self.labels == second))
        witnesses = np.array([np.zeros(len(rows)), number_scores[rows]])
        is_second = self.labels[rows] == second
        strengths = [0.0, float(witnesses[1, is_second].mean() - witnesses[1, ~is_second].mean())]
        for name, strength in sorted(
            self.differences(first, second).items(), key=lambda it: -it[1]
        ):
            category, weaker = self.categories[name], int(strengths[1] < strengths[0])
            witnesses[weaker] += category.log_shares(second, rows, self.labels)
            witnesses[weaker] -= category.log_shares(first, rows, self.labels)
            strengths[weaker] += strength

        # Both segments weigh the same, or a small one could never show.
        weights = 0.5 / np.where(is_second, is_second.sum(), (~is_second).sum())
        (variance, shared), (_, other_variance) = np.cov(np.tanh(witnesses / 2), aweights=weights)
        if (scale := np.sqrt(variance * other_variance)) < 1e-6:
            return 0
        correlation = np.clip(shared / scale, 0, 0.999)
        return max(0.0, float(np.tanh(np.arctanh(correlation) - 2 * np.linalg.norm(weights))))

    def differences(self, first: int, second: int) -> dict[str, float]:
        return {name: float(each[first, second]) for name, each in self.by_column.items()}


def without_bands(
    categories: Mapping[str, Integers], numbers: Sequence[Floats]
) -> dict[str, Integers]:
    """A category that was cut from a number, such as an age group, is no second witness to it."""
    kept = dict(categories)
    for values in filter(has_many_values, numbers if categories else []):
        rows = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        ordered = values[rows].astype(np.float64)
        kept = {name: codes for name, codes in kept.items() if not _is_band(codes[rows], ordered)}
    return kept


def _is_band(codes: Integers, ordered: Floats) -> bool:
    """Whether each level is one range of the rising values, which runs on into the next."""
    starts = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    if not 0 < len(starts) < _MOST_LEVELS or len(set(codes[[0, *starts]])) <= len(starts):
        return False
    deviations = np.array([band.std() for band in np.split(ordered, starts)])
    step = np.median(np.diff(np.unique(ordered)))  # as between whole years
    widest = np.maximum(_WIDEST_SEAM * np.maximum(deviations[1:], deviations[:-1]), 1.5 * step)
    return bool(np.median((ordered[starts] - ordered[starts - 1]) / widest) <= 1)


def _bins(values: Floats) -> Integers:
    edges = np.nanquantile(np.r_[values, 0], np.arange(1, _NUMBER_BINS) / _NUMBER_BINS)
    return np.where(np.isnan(values), -1, edges.searchsorted(values))


def _crossed(first: Integers, second: Integers, height: int) -> Floats:
    width = second.max() + 1
    return np.bincount(first * width + second, minlength=height * width).reshape(-1, width) * 1.0


def _linked(
    categories: dict[str, _Category], partners: dict[str, _Category], repeats: float
) -> list[str]:
    """The categories that go with another column by more than shuffling them would give."""

    def most_telling(columns: dict[str, _Category]) -> list[str]:
        return sorted(columns, key=lambda name: -chi_square(columns[name].counts)[0])[
            :_MOST_COLUMNS
        ]

    tried, others = most_telling(categories), most_telling(partners)
    # Chi-square is too bold where a cell expects few rows, so the rarer levels are pooled.
    pooled = {name: _pooled(partners[name].codes) for name in {*tried, *others}}
    tail = _FALSE_ALARMS / (len(categories) * len(partners))
    linked: set[str] = set()
    for name, other in product(tried, others):
        if name not in linked and name != other:
            counts = _crossed(pooled[name], pooled[other], pooled[name].max() + 1)
            statistic, freedom = chi_square(counts)
            if freedom and statistic > repeats * special.chdtri(freedom, tail):
                linked |= {name, other}
    return [name for name in categories if name in linked]


def _pooled(codes: Integers) -> Integers:
    """Codes run from the commonest level. No pooled level has under 2 √rows."""
    least = 2 * np.sqrt(len(codes))
    sizes = np.bincount(codes)
    last = int(np.count_nonzero(sizes >= least))
    return codes.clip(max=last if sizes[last:].sum() >= least else max(last - 1, 0))

"""The test for a category that goes with another column."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.methods.recursive.candidate import Candidate, Findings
from pyclust.methods.recursive.space import Space, is_outlier_flag, mean_line, principal_axes
from pyclust.methods.rules.sample import RuleSample

_FALSE_ALARMS = 0.01  # per node
_LEAST_ONES = 10  # and zeros, of a one-hot partner
# Of more axes, those that go most with others are tried.
_MOST_PARTNERS, _AXES_FOR_PARTNERS = 256, 15


@dataclass(frozen=True)
class _Category:
    name: str
    codes: Integers  # from 0
    is_blank_flag: bool = False  # of a numeric column


@dataclass(frozen=True)
class Associations:
    sample: RuleSample
    least_rows: int
    repeats: float
    categories: list[_Category]
    partners: Floats  # rows x axes
    is_one_hot: Flags
    is_own: Flags  # categories x axes

    @classmethod
    def of(
        cls, sample: RuleSample, space: Space, rows: int, least_rows: int, repeats: float
    ) -> Self:
        """For the sample's first rows, of which `repeats` are worth one independent draw."""
        categories = [
            _Category(name, column.codes[:rows] + np.int32(1))
            for name, column in sample.table.categories.items()
            if not is_outlier_flag(name, sample.table)
        ]
        for name, column in sample.table.numbers.items():
            if (measure := space.measures.get(name)) and measure.is_flag:
                categories.append(_Category(name, measure.codes[:rows]))
            elif column.blanks.any():
                categories.append(
                    _Category(name, column.blanks[:rows].astype(np.int32), is_blank_flag=True)
                )

        axes, partners = np.arange(space.width), space.matrix[:rows]
        if categories and space.width > _MOST_PARTNERS:
            loadings = np.square(principal_axes(partners, _AXES_FOR_PARTNERS)).sum(axis=1)
            axes = np.sort(np.argsort(-loadings, kind="stable")[:_MOST_PARTNERS])
            partners = partners[:, axes]
        sources = np.array(space.sources, object)[axes]
        is_own = np.array([_is_about(each.name, sources) for each in categories], bool)
        return cls(
            sample, least_rows, repeats, categories, partners, space.is_one_hot[axes], is_own
        )

    def find(self, rows: Integers, findings: Findings) -> None:
        if not self.categories:
            return
        points, is_tried = self._standardised(rows)
        codes = [each.codes[rows] for each in self.categories]
        for place, (between, levels) in enumerate(_between_levels(codes, points)):
            between = np.where(is_tried & ~self.is_own[place], between, 0)
            if between.max(initial=0) <= (chance := self._chance(levels, is_tried)):
                continue
            category, partner = self.categories[place], between.argmax()
            column = self.sample.names.index(category.name)
            if category.is_blank_flag:
                cut, drop = _core.Cut(column, math.inf, []), between[partner]
            else:
                values = np.zeros((len(self.partners), 1), np.float32)
                values[rows, 0] = points[:, partner]
                if not (
                    cuts := self.sample.columns.best_cuts(
                        _core.Targets(values), rows, [column], self.least_rows
                    )
                ):
                    continue
                cut, drop = cuts[0], cuts[0].gain
            if findings.passes(purity := _purity(drop - chance, len(rows))):
                findings.candidates.append(Candidate(cut, "association", purity))

    def purity_at(self, rows: Integers, cut: _core.Cut) -> float:
        """How little the two sides of a given cut go with any other column."""
        for place, category in enumerate(self.categories):
            is_its_cut = math.isinf(cut.threshold) or not category.is_blank_flag
            if category.name == self.sample.names[cut.column] and is_its_cut:
                points, is_tried = self._standardised(rows)
                sides = self.sample.columns.goes_left(rows, cut).astype(np.int32)
                [(between, _)] = _between_levels([sides], points)
                levels = len(np.unique(category.codes[rows]))
                drop = float(between.max(initial=0, where=is_tried & ~self.is_own[place]))
                return _purity(drop - self._chance(levels, is_tried), len(rows))
        return 1

    def _standardised(self, rows: Integers) -> tuple[Floats, Flags]:
        """The node's partners, and which of them vary enough to be tried."""
        points = self.partners[rows]
        points -= mean_line(points).astype(np.float32)
        deviations = np.sqrt(np.einsum("ij,ij->j", points, points) / max(len(rows), 1))
        is_tried = deviations > 1e-4
        ones = mean_line((points > 0).astype(np.float32)) * len(rows)
        is_tried &= ~self.is_one_hot | (np.minimum(ones, len(rows) - ones) >= _LEAST_ONES)
        points /= np.where(is_tried, deviations, np.inf)
        return points, is_tried

    def _chance(self, levels: int, is_tried: Flags) -> float:
        """A sum of squares between levels that chance hardly gives in any of the pairs."""
        tail = _FALSE_ALARMS / max(int(is_tried.sum()) * len(self.categories), 1)
        return self.repeats * special.chdtri(levels - 1, tail) if levels > 1 else math.inf


def _is_about(name: str, sources: Floats) -> Flags:
    """A flag for a column's blanks says nothing new about that column, or the other way round."""
    return (
        (sources == name)
        | (sources == name.removesuffix("_missing"))
        | (sources == f"{name}_missing")
    )


def _between_levels(codes: list[Integers], points: Floats) -> list[tuple[Floats, int]]:
    """Per category: each centred axis's sum of squares between the levels, and how many occur."""
    starts = np.cumsum([0, *(each.max(initial=0) + 1 for each in codes)])
    slots = (np.transpose(codes) + starts[:-1]).ravel()
    one_hot = sparse.csc_array(
        (np.ones(len(slots), np.float32), slots, np.arange(0, len(slots) + 1, len(codes))),
        (starts[-1], len(points)),
    )
    counts = np.bincount(slots, minlength=starts[-1])
    squares = np.square(one_hot @ points) / np.maximum(counts, 1)[:, None]
    levels = np.add.reduceat((counts > 0).astype(int), starts[:-1])
    return list(zip(np.add.reduceat(squares, starts[:-1]), levels.tolist(), strict=True))


def _purity(excess: float, rows: int) -> float:
    """One minus a cautious correlation."""
    return 1 - math.sqrt(min(max(0, excess) / max(rows, 1), 1))

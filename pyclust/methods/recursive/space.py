"""The space in which a leaf's rows should lie close: standardised numbers and one-hot levels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.methods.gaps.measure import Measure
from pyclust.methods.recursive.options import RecursiveOptions
from pyclust.prepare.preparation import input_name
from pyclust.prepare.scale import group_factors
from pyclust.table.columns import Categories, Column, Table
from pyclust.table.names import level_key

MOST_LEVELS = 32  # a category with more is not measured, though rules may use it
_ROWS_FOR_AXES = 4096


@dataclass(frozen=True)
class Space:
    matrix: Floats  # a line per sampled row
    sources: list[str | None]  # the column that each axis comes from; None is the target
    is_one_hot: Flags
    measures: dict[str, Measure]

    @classmethod
    def of(cls, table: Table, options: RecursiveOptions, least_rows: int) -> Self:
        never_log = [input_name(name, table.columns) for name in options.never_log or ()]
        measures = {
            name: Measure.of(
                column, least_rows, may_log=options.log_skewed and name not in never_log
            )
            for name, column in table.numbers.items()
        }
        levels = {
            name: _used_codes(each)
            for name, each in table.categories.items()
            if not is_outlier_flag(name, table)
        }
        few = {name: each for name, each in levels.items() if each.max() < MOST_LEVELS}
        if not (few or measures):  # then the commonest of many levels are all there is to go by
            few = {name: _commonest_codes(each) for name, each in levels.items()}
        blocks = {name: _axes_of(each) for name, each in measures.items()}
        blocks |= {name: _one_hot(codes) for name, codes in few.items()}

        groups = [
            ([input_name(name, table.columns) for name in each.columns], each.weight)
            for each in (options.groups or {}).values()
        ]
        factors = group_factors(blocks, groups)
        lines = [(name, line) for name, block in blocks.items() for line in block]
        matrix = np.empty((len(lines), table.rows), np.float32)
        for target, (name, line) in zip(matrix, lines, strict=True):
            np.multiply(line, np.float32(factors[name]), out=target)
        is_one_hot = np.array([line.dtype == bool for _, line in lines], bool)
        return cls(
            np.ascontiguousarray(matrix.T), [name for name, _ in lines], is_one_hot, measures
        )

    def with_target(self, target: Column, weight: float) -> Space:
        """The target gets that share of the variance."""
        if isinstance(target, Categories):
            lines = _one_hot(_commonest_codes(_used_codes(target)))
        else:
            lines = _axes_of(Measure.of(target, 1, may_log=False))
        added = np.array(lines, np.float32).reshape(-1, len(self.matrix)).T
        added *= np.sqrt(weight * (self.variance or 1) / (added.var(axis=0).sum() or 1))
        return Space(
            np.hstack([self.matrix * np.float32(np.sqrt(1 - weight)), added]),
            [*self.sources, *[None] * len(lines)],
            np.append(self.is_one_hot, np.zeros(len(lines), bool)),
            self.measures,
        )

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def targets(self) -> _core.Targets:
        return _core.Targets(self.matrix)

    @cached_property
    def centre(self) -> Floats:
        return mean_line(self.matrix)

    @cached_property
    def variance(self) -> float:
        """Summed over the axes."""
        squares = np.einsum("ij,ij->i", self.matrix, self.matrix).mean(dtype=np.float64)
        return max(0.0, float(squares - self.centre @ self.centre))

    def gain(self, left: Integers, right: Integers) -> float:
        """How much of the variance of these rows goes, if they are parted so."""
        gap = mean_line(self.matrix[left]) - mean_line(self.matrix[right])
        return float(gap @ gap) * len(left) * len(right) / (len(left) + len(right)) ** 2


def mean_line(matrix: Floats) -> Floats:
    return (np.ones(len(matrix), matrix.dtype) @ matrix).astype(np.float64) / max(len(matrix), 1)


def principal_axes(matrix: Floats, count: int) -> Floats:
    """As columns. The rows are in random order, so the first ones are enough."""
    from sklearn.decomposition import PCA  # slow to import, and every spec loads this module

    rows = matrix[:_ROWS_FOR_AXES]
    with np.errstate(all="ignore"):  # rows that are all alike have no shares of variance
        return PCA(min(count, *rows.shape), random_state=0).fit(rows).components_.T


def is_outlier_flag(name: str, table: Table) -> bool:
    """As evidence, such flags would split any skewed table."""
    return name in table.categories and name.removeprefix("is_outlier_") in table.numbers


def _axes_of(measure: Measure) -> list[Floats | Flags]:
    """A blank counts as the mean, and has an axis of its own."""
    if measure.is_flag:
        return _one_hot(measure.codes)
    blanks = np.isnan(measure.values)
    return [np.where(blanks, 0, measure.values), blanks] if blanks.any() else [measure.values]


def _used_codes(column: Categories) -> Integers:
    """From 0 without gaps, in an order that the file's does not change. Blanks are a level."""
    used = np.flatnonzero(np.bincount(column.codes + np.intp(1)))
    names = ["", *column.levels]
    ordered = sorted(used.tolist(), key=lambda place: (level_key(names[place]), names[place]))
    codes = np.zeros(len(names), np.int32)
    codes[ordered] = np.arange(len(ordered))
    return codes[column.codes + np.intp(1)]


def _commonest_codes(codes: Integers) -> Integers:
    """The rarer levels share the last code."""
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.minimum(ranks, 4 * MOST_LEVELS)[codes]


def _one_hot(codes: Integers) -> list[Floats | Flags]:
    used = np.flatnonzero(np.bincount(codes)).tolist()
    return [codes == code for code in used] if len(used) > 1 else []

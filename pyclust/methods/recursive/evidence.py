"""Growing a tree only where tests find a reason, and judging the splits of any other tree."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust.base.arrays import Integers
from pyclust.methods.recursive.associations import Associations
from pyclust.methods.recursive.candidate import Candidate, Findings
from pyclust.methods.recursive.gaps import Gaps
from pyclust.methods.recursive.options import RecursiveOptions
from pyclust.methods.recursive.space import Space, mean_line
from pyclust.methods.rules.branch import Branch
from pyclust.methods.rules.sample import RuleSample


@dataclass(frozen=True)
class Evidence:
    """Of the sample's first `rows`."""

    sample: RuleSample
    space: Space
    options: RecursiveOptions
    rows: int
    least_rows: int
    gaps: Gaps
    associations: Associations

    @classmethod
    def of(
        cls, sample: RuleSample, space: Space, options: RecursiveOptions, rows: int, least_rows: int
    ) -> Self:
        """`least_rows` is for the whole sample."""
        rows = min(rows, sample.table.rows)
        least_rows = math.ceil(least_rows * rows / sample.table.rows)
        gaps = Gaps.of(sample, space, options, rows, least_rows)
        repeats = gaps.numbers.row_repeats
        associations = Associations.of(sample, space, rows, least_rows, repeats)
        return cls(sample, space, options, rows, least_rows, gaps, associations)

    def grow(self, depth: int, rows: Integers | None = None) -> Branch:
        """To at most that depth."""
        rows = self.sample.all_rows[: self.rows] if rows is None else rows
        if len(rows) < 2 * self.least_rows:
            return Branch(rows, stop="size")
        if not depth:
            return Branch(rows, stop="depth")
        findings = self._test(rows)
        best = self._best(rows, findings.candidates)
        if best is None:
            return Branch(
                rows, purity=findings.purity, stop="gain" if findings.candidates else "purity"
            )
        is_left = self.sample.columns.goes_left(rows, best.cut)
        children = self.grow(depth - 1, rows[is_left]), self.grow(depth - 1, rows[~is_left])
        return Branch(rows, best.cut, children, best.purity, best.kind)

    def judge(self, root: Branch) -> None:
        """Gives each branch that lacks them its purity and, if it is split, its kind."""
        for branch in root.walk():
            if branch.purity is not None:
                continue
            rows = branch.rows[branch.rows < self.rows]
            if branch.cut is None:
                branch.purity = self._test(rows).purity if len(rows) >= 2 * self.least_rows else 1
                continue
            gap, association = (
                each.purity_at(rows, branch.cut) for each in (self.gaps, self.associations)
            )
            branch.purity, branch.kind = min(gap, association), "convenience"
            if branch.purity < self.options.purity_threshold:
                branch.kind = "gap" if gap < self.options.purity_threshold else "association"

    def _test(self, rows: Integers) -> Findings:
        findings = Findings(self.options.purity_threshold)
        self.gaps.in_columns(rows, findings)
        self.gaps.across_columns(rows, findings)
        self.associations.find(rows, findings)
        return findings

    def _best(self, rows: Integers, candidates: list[Candidate]) -> Candidate | None:
        if not candidates:
            return None
        points = self.space.matrix[rows]
        points -= mean_line(points).astype(np.float32)
        sides = np.array(
            [self.sample.columns.goes_left(rows, each.cut) for each in candidates], np.float32
        )
        left = sides.sum(axis=1, dtype=np.float64)
        right = len(rows) - left
        gains = np.square(sides @ points).sum(axis=1) / np.maximum(left * right, 1)
        is_worth = (
            np.maximum(gains, [each.own_gain for each in candidates]) >= self.options.gain_threshold
        )
        passes = is_worth & (np.minimum(left, right) >= self.least_rows)
        scores = gains * [(1 - each.purity) * each.fit for each in candidates]
        return candidates[np.where(passes, scores, -1).argmax()] if passes.any() else None

"""Tests for gaps in the numbers: in one column, or across several."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import workers
from pyclust.methods.importance import column_importance
from pyclust.methods.recursive import ties
from pyclust.methods.recursive.candidate import Candidate, Findings
from pyclust.methods.recursive.engines import halve, side_scores
from pyclust.methods.recursive.options import RecursiveOptions
from pyclust.methods.recursive.space import Measure, Space, mean_line
from pyclust.methods.rules.sample import STAGE, RuleSample
from pyclust.methods.rules.tree import BLANK_BIN
from pyclust.table.columns import Numbers
from pyclust.table.summary import summarise

_COLUMNS_CUT, _CUTS_KEPT, _FORMULAS_RANKED, _INFORMATION_BINS = 10, 3, 3, 16
_LEAST_AGREEMENT = 0.9  # between a given cut and the sides of a gap across columns
_PRIVATE_STREAM = 0x7265_6375  # a user's own seed, shared with their data, would make false gaps


@dataclass(frozen=True)
class Gaps:
    sample: RuleSample
    space: Space
    options: RecursiveOptions
    least_rows: int
    names: list[str]
    centres: list[Floats]  # per column, its measure before ties are spread
    spread: Floats  # columns x rows

    @classmethod
    def of(
        cls, sample: RuleSample, space: Space, options: RecursiveOptions, rows: int, least_rows: int
    ) -> Self:
        """For the sample's first rows."""
        random = np.random.default_rng([options.seed, _PRIVATE_STREAM])
        names, centres, spread = [], [], []
        for name, column in sample.table.numbers.items():
            measure = space.measures.get(name) or Measure.of(column, may_log=options.log_skewed)
            if measure.is_flag:
                continue
            # A blank that a step has filled would be a spike.
            raw = column.values[:rows].astype(np.float64)
            values = np.where(np.isnan(raw), np.nan, measure.values[:rows])
            if (rounded := ties.unheaped(raw)) is not raw:
                values = _group_means(values, rounded)
            names.append(name)
            centres.append(values)
            spread.append(ties.spread(values, random))
        return cls(
            sample, space, options, least_rows, names, centres, np.reshape(spread, (-1, rows))
        )

    def in_columns(self, rows: Integers, findings: Findings) -> None:
        valleys = self._valleys(self.spread, rows)
        for name, centres, (purity, middle) in zip(self.names, self.centres, valleys, strict=True):
            if findings.passes(purity) and (is_above := centres[rows] >= middle).any():
                values = self.sample.table.numbers[name].values[rows]
                bins = [BLANK_BIN] * self._blanks_go_left(rows, centres[rows] < middle, is_above)
                cut = _core.Cut(self.sample.names.index(name), values[is_above].min(), bins)
                findings.candidates.append(Candidate(cut, "gap", purity))

    def across_columns(self, rows: Integers, findings: Findings) -> None:
        if len(self.names) < 2:
            return
        points, blanks = self._points(rows)
        scores = side_scores(points, halve(points, self.options.local_engine), blanks)
        purity, middle = self._valley(scores)
        if not findings.passes(purity):
            return
        rows, sides = rows[~np.isnan(scores)], scores[~np.isnan(scores)] < middle
        labels = np.zeros((rows.max() + 1, 1), np.float32)
        labels[rows, 0] = sides
        among = [self.sample.names.index(name) for name in self._ranked(rows, sides)[:_COLUMNS_CUT]]
        cuts = self.sample.columns.best_cuts(_core.Targets(labels), rows, among, self.least_rows)
        findings.candidates += [
            Candidate(cut, "gap", purity, cut.gain / (sides.var() * len(rows)))
            for cut in cuts[:_CUTS_KEPT]
        ]

    def purity_at(self, rows: Integers, cut: _core.Cut) -> float:
        """Of the deepest valley that a given cut runs through."""
        is_left, purity = self.sample.columns.goes_left(rows, cut), 1.0
        if (name := self.sample.names[cut.column]) in self.names:
            values = self.spread[self.names.index(name), rows]
            if 0 < (below := np.sum(is_left & ~np.isnan(values))) < np.sum(~np.isnan(values)):
                purity = self._valley(values, np.sort(values)[below - 1 : below + 1].mean())[0]
        if len(self.names) > 1 and purity >= self.options.purity_threshold:
            points, blanks = self._points(rows)
            scores = side_scores(points, is_left, blanks)
            across, middle = self._valley(scores)
            known = ~np.isnan(scores)
            if (
                across < 1
                and np.mean((scores[known] < middle) == is_left[known]) >= _LEAST_AGREEMENT
            ):
                purity = min(purity, across)
        return purity

    def _valleys(self, lines: Floats, rows: Integers, through: float | None = None) -> Floats:
        return _core.find_valleys(
            lines, rows, self.least_rows, len(self.sample.names), through, workers(STAGE)
        )

    def _valley(self, values: Floats, through: float | None = None) -> list[float]:
        return self._valleys(values[None], np.arange(len(values), dtype=np.int32), through)[
            0
        ].tolist()

    def _points(self, rows: Integers) -> tuple[Floats, Flags]:
        """The node's numbers about their mean, which a blank takes, and where the blanks are."""
        points = self.spread.take(rows, axis=1).astype(np.float32)
        blanks = np.isnan(points)
        points[blanks] = 0
        points -= points.sum(axis=1, keepdims=True) / np.maximum(
            len(rows) - blanks.sum(axis=1, keepdims=True), 1
        )
        points[blanks] = 0
        return points.T, blanks.T

    def _blanks_go_left(self, rows: Integers, is_below: Flags, is_above: Flags) -> bool:
        """To the side with the nearer mean or, if there are none, to the larger."""
        if np.all(is_filled := is_below | is_above):
            return bool(is_below.sum() >= is_above.sum())
        blank, left, right = (
            mean_line(self.space.matrix[rows[each]]) for each in (~is_filled, is_below, is_above)
        )
        return bool(np.linalg.norm(blank - left) <= np.linalg.norm(blank - right))

    def _ranked(self, rows: Integers, sides: Flags) -> list[str]:
        """Of many formulas only the most telling are ranked, as they would crowd out the rest."""
        table = self.sample.table.take(rows)
        formulas = [name for name in self.options.formulas or () if name in table.numbers]
        formulas.sort(key=lambda name: -_information(table.numbers[name].values, sides))
        table = table.with_columns(
            {name: Numbers(each[rows]) for name, each in zip(self.names, self.centres, strict=True)}
        )
        ranking = column_importance(summarise(table, sides.astype(np.int32), 2))
        return [name for name in ranking.index if name not in formulas[_FORMULAS_RANKED:]]


def _group_means(values: Floats, groups: Floats) -> Floats:
    places = np.unique(groups, return_inverse=True)[1]
    return (np.bincount(places, values) / np.bincount(places))[places]


def _information(values: Floats, sides: Flags) -> float:
    from sklearn.metrics import mutual_info_score

    ranks = np.sort(values).searchsorted(values)
    return mutual_info_score(ranks * _INFORMATION_BINS // len(values), sides)

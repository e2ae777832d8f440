"""Tests for gaps in a node's numbers: in one column, or across several."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.methods.gaps.continuum import Continuum
from pyclust.methods.gaps.measure import Measure
from pyclust.methods.importance import column_importance
from pyclust.methods.recursive.candidate import Candidate, Findings
from pyclust.methods.recursive.engines import halve, side_scores
from pyclust.methods.recursive.options import RecursiveOptions
from pyclust.methods.recursive.space import Space, mean_line
from pyclust.methods.rules.sample import RuleSample
from pyclust.methods.rules.tree import BLANK_BIN
from pyclust.table.columns import Numbers
from pyclust.table.summary import summarise

_COLUMNS_CUT, _CUTS_KEPT, _FORMULAS_RANKED, _INFORMATION_BINS = 10, 3, 3, 16
_LEAST_AGREEMENT = 0.9  # between a given cut and the sides of a gap across columns
EMPTY_GAP = 0.1  # a purity


@dataclass(frozen=True)
class Gaps:
    sample: RuleSample
    space: Space
    options: RecursiveOptions
    numbers: Continuum

    @classmethod
    def of(
        cls, sample: RuleSample, space: Space, options: RecursiveOptions, rows: int, least_rows: int
    ) -> Self:
        """For the sample's first rows."""
        columns = {}
        for name, column in sample.table.numbers.items():
            own = space.measures.get(name)
            columns[name] = (
                column,
                own or Measure.of(column, least_rows, may_log=options.log_skewed),
            )
        numbers = Continuum.of(columns, rows, least_rows, len(sample.names), options.seed)
        return cls(sample, space, options, numbers)

    def in_columns(self, rows: Integers, findings: Findings) -> None:
        for place, (purity, middle) in enumerate(self.numbers.valleys(rows)):
            if not findings.passes(purity):
                continue
            name, centres = self.numbers.names[place], self.numbers.centres[place][rows]
            is_below, is_above = centres < middle, centres >= middle
            if is_below.any() and is_above.any():
                threshold = self.sample.table.numbers[name].values[rows[is_above]].min()
                bins = [BLANK_BIN] if self._blanks_go_left(rows, is_below, is_above) else []
                cut = _core.Cut(self.sample.names.index(name), threshold, bins)
                # Groups far away make this gap look small, but an empty one is real at any scale.
                own_gain = _explained(centres, is_above) if purity < EMPTY_GAP else 0
                findings.candidates.append(Candidate(cut, "gap", purity, own_gain=own_gain))

    def across_columns(self, rows: Integers, findings: Findings) -> None:
        if len(self.numbers.names) < 2:
            return
        points, blanks = self.numbers.points(rows)
        scores, direction = side_scores(points, halve(points, self.options.local_engine), blanks)
        purity, middle = self.numbers.valley(scores, direction)
        if not findings.passes(purity):
            return
        rows, sides = rows[~np.isnan(scores)], scores[~np.isnan(scores)] < middle
        labels = np.zeros((rows.max() + 1, 1), np.float32)
        labels[rows, 0] = sides
        among = [self.sample.names.index(name) for name in self._ranked(rows, sides)[:_COLUMNS_CUT]]
        least_rows = self.numbers.least_rows
        cuts = self.sample.columns.best_cuts(_core.Targets(labels), rows, among, least_rows)
        findings.candidates += [
            Candidate(cut, "gap", purity, fit=cut.gain / (sides.var() * len(rows)))
            for cut in cuts[:_CUTS_KEPT]
        ]

    def purity_at(self, rows: Integers, cut: _core.Cut) -> float:
        """Of the deepest valley that a given cut runs through."""
        numbers, name = self.numbers, self.sample.names[cut.column]
        is_left, purity = self.sample.columns.goes_left(rows, cut), 1.0
        if name in numbers.names:
            values = numbers.spread[numbers.names.index(name), rows]
            if 0 < (below := np.sum(is_left & ~np.isnan(values))) < np.sum(~np.isnan(values)):
                through = np.sort(values)[below - 1 : below + 1].mean()
                axis = np.array([each == name for each in numbers.names], float)
                purity = numbers.valley(values, axis, through)[0]
        if len(numbers.names) > 1 and purity >= self.options.purity_threshold:
            points, blanks = numbers.points(rows)
            scores, direction = side_scores(points, is_left, blanks)
            across, middle = numbers.valley(scores, direction)
            agrees = ((scores < middle) == is_left)[~np.isnan(scores)]
            if across < purity and agrees.mean() >= _LEAST_AGREEMENT:
                return across
        return purity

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
        measures = zip(self.numbers.names, self.numbers.centres, strict=True)
        table = table.with_columns({name: Numbers(each[rows]) for name, each in measures})
        ranking = column_importance(summarise(table, sides.astype(np.int32), 2))
        return [name for name in ranking.index if name not in formulas[_FORMULAS_RANKED:]]


def _explained(values: Floats, sides: Flags) -> float:
    filled = ~np.isnan(values)
    return float(np.corrcoef(values[filled], sides[filled])[0, 1] ** 2)


def _information(values: Floats, sides: Flags) -> float:
    from sklearn.metrics import mutual_info_score

    ranks = np.sort(values).searchsorted(values)
    return mutual_info_score(ranks * _INFORMATION_BINS // len(values), sides)

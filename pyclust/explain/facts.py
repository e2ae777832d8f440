"""What sets each segment apart.

A fact's strength is the share of the segment's rows that it holds for, less that share among the
other segments' rows. For a number it is taken at the best threshold, as in the Kolmogorov-Smirnov
statistic, so that numbers and categories are on one scale and extreme values count for little.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.explain.profiles import frequent_levels, share_of
from pyclust.explain.segment_sample import SegmentSample
from pyclust.explain.words import Size, Words
from pyclust.prepare.impute import BLANK_LEVEL

MOST_FACTS = 5
_LEAST_STRENGTH = 0.15
_CHANCE, _MOST_CHANCE = 2.0, 0.9  # in n rows, chance alone gives a strength of up to 2 / sqrt(n)
_COLUMNS_TRIED = 16  # per segment
_QUANTILES = np.linspace(0, 1, 65)[1:-1]
_CLUMSY = 0.75  # the discount for "mid", "a or b" and "not a", which say less than "high" and "a"
_TIGHT = 0.75  # of the overall deviation, for a segment to be near one value
_MOST_ROWS = 2 / 3  # a segment with more of the rows is "lower", as it can hardly be low


@dataclass(frozen=True)
class Fact:
    column: str
    words: str  # such as "high bill"
    exact_words: str  # such as "bill near 90"
    measure: Literal["mean", "share"]
    value: float
    overall: float
    strength: float


@dataclass(frozen=True)
class FactFinder:
    sample: SegmentSample
    words: Words
    columns: Sequence[str]

    def facts(self, labels: Sequence[int]) -> list[list[Fact]]:
        """For each of these segments against the others of them, the strongest first."""
        if len(labels) < 2 or not self.columns:
            return [[] for _ in labels]
        chosen = np.array(labels)
        bins = {name: _gaps(counts[chosen]) for name, counts in self._bins.items()}
        levels = {name: _gaps(counts[chosen]) for name, (_, counts) in self._levels.items()}
        promise = {name: np.abs(gaps).max(axis=1) for name, gaps in levels.items()}
        for name, gaps in bins.items():
            promise[name] = np.maximum(promise[name], np.ptp(gaps.cumsum(axis=1), axis=1))
        ranking = np.argsort([-promise[name].round(9) for name in self.columns], 0, kind="stable")

        def candidates(place: int, label: int) -> Iterator[Fact]:
            for index in ranking[:_COLUMNS_TRIED, place]:
                name = self.columns[index]
                found = [*self._level_facts(name, label, levels[name][place])]
                if name in bins:
                    found += self._size_facts(name, label, chosen, bins[name][place])
                if found:
                    yield max(found, key=lambda fact: fact.strength)

        return [
            _strongest(candidates(place, label), least)
            for place, (label, least) in enumerate(zip(labels, self._least(chosen), strict=True))
        ]

    def outcomes(self) -> list[list[Fact]]:
        """The same for all segments, except that each has its rate of every flag, such as churn.

        These are compared from one segment to the next, so they always count the yeses.
        """
        segments, overall = self.sample.segments, self.sample.overall
        flags = {name: yes for name in self.columns if (yes := self.words.yes_level(name))}
        others = replace(self, columns=[name for name in self.columns if name not in flags])
        found = others.facts(range(len(segments.rows)))
        for name, yes in reversed(list(flags.items())[:MOST_FACTS]):
            column = segments.categories[name]
            yeses = column.counts[:, column.levels.index(yes)]
            gaps = _gaps(np.column_stack([yeses, segments.rows - yeses]))[:, 0]
            words, usual = self.words.levels(name, [yes]), share_of(overall, name, [yes])
            for facts, share, gap in zip(found, yeses / segments.rows, gaps, strict=True):
                facts.insert(0, Fact(name, words, words, "share", share, usual, abs(gap)))
        return [facts[:MOST_FACTS] for facts in found]

    def _least(self, labels: Integers) -> Floats:
        rows = np.array([max(len(self.sample.members[label]), 1) for label in labels])
        chance = _CHANCE * np.sqrt(1 / rows + 1 / (rows.sum() - rows))
        return np.clip(chance, _LEAST_STRENGTH, _MOST_CHANCE)

    @cached_property
    def _bins(self) -> dict[str, Floats]:
        """Per numeric column, each segment's rows between the quantiles."""
        return {
            name: self.sample.histograms(name, np.unique(spread.quantiles(*_QUANTILES)))
            for name in self.columns
            if name in self.sample.table.numbers
            and not (spread := self.sample.distributions[name]).empty
        }

    @cached_property
    def _levels(self) -> dict[str, tuple[list[str], Floats]]:
        """Per column, its levels and each segment's rows with them. The last count is of all other
        rows, and a number's only level is the blank."""
        segments, found = self.sample.segments, {}
        for name in self.columns:
            levels, counts = [BLANK_LEVEL], segments.blanks(name)[:, None]
            if name in segments.categories:
                levels, counts = frequent_levels(segments.categories[name])
            found[name] = levels, np.column_stack([counts, segments.rows - counts.sum(axis=1)])
        return found

    def _size_facts(self, name: str, label: int, among: Integers, gaps: Floats) -> Iterator[Fact]:
        moments, overall = self.sample.segments.numbers[name], self.sample.overall.numbers[name]
        if moments.counts[label] < self.sample.segments.rows[label] / 2:
            return
        mean, usual = moments.means[label], overall.means[0]
        middle = np.average(moments.means[among], weights=moments.counts[among])
        running = gaps.cumsum()
        low, high = float(running.max()), -float(running.min())
        # A few extreme rows can pull the mean against the rest, and the fact would look wrong.
        strengths: dict[Size, float] = {
            "low": low * (mean < middle),
            "high": high * (mean > middle),
        }
        if running.argmin() < running.argmax():
            strengths["mid"] = _CLUMSY * (low + high)
        size = max(strengths, key=strengths.__getitem__)
        if size == "mid" and min(low, high) < _LEAST_STRENGTH:
            return
        is_most = moments.counts[label] > _MOST_ROWS * overall.counts[0]
        words = self.words.size(name, size, comparative=is_most)
        exact_words, spread = words, moments.deviations[label]
        if spread <= _TIGHT * overall.deviations[0]:
            exact_words = self.words.near(name, mean, spread / 4)
        yield Fact(name, words, exact_words, "mean", mean, usual, strengths[size])

    def _level_facts(self, name: str, label: int, gaps: Floats) -> Iterator[Fact]:
        levels, counts = self._levels[name]
        order = np.argsort(-gaps[:-1].round(9), kind="stable")

        def fact(places: Integers, discount: float = 1, *, is_absent: bool = False) -> Fact:
            named = [levels[place] for place in places]
            share = counts[label, places].sum() / counts[label].sum()
            usual = share_of(self.sample.overall, name, named)
            if is_absent:
                words, share, usual = self.words.without(name, named[0]), 1 - share, 1 - usual
            else:
                words = self.words.levels(name, named)
            words = words if share > 0.5 else f"often {words}"
            strength = discount * float(gaps[places].sum()) * (-1 if is_absent else 1)
            return Fact(name, words, words, "share", share, usual, strength)

        yield fact(order[:1])
        if len(order) > 2:
            yield fact(order[:2], _CLUMSY)
        yield fact(order[-1:], _CLUMSY, is_absent=True)


def _gaps(counts: Floats) -> Floats:
    """Each line's shares, less those of all other lines together. Nothing has no gap."""
    own, others = counts, counts.sum(axis=0) - counts
    own_rows, other_rows = (each.sum(axis=1, keepdims=True) for each in (own, others))
    gaps = own / np.maximum(own_rows, 1e-9) - others / np.maximum(other_rows, 1e-9)
    return np.where((own_rows > 0) & (other_rows > 0), gaps, 0)


def _strongest(facts: Iterator[Fact], least: float) -> list[Fact]:
    """Several columns may say the same thing, such as "No internet service"."""
    distinct: dict[str, Fact] = {}
    for fact in sorted(facts, key=lambda fact: -round(fact.strength, 9)):
        if fact.strength >= least:
            distinct.setdefault(fact.words.casefold(), fact)
    return list(distinct.values())[:MOST_FACTS]

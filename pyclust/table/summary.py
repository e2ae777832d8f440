"""Counts, moments and extremes of each column, per group of rows. Summaries of batches merge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.table.columns import Table
from pyclust.table.names import level_key


class Moments(NamedTuple):
    """Of one numeric column's filled cells, with an entry per group."""

    counts: Floats
    means: Floats
    squared_deviations: Floats
    minima: Floats
    maxima: Floats

    @property
    def deviations(self) -> Floats:
        """The n - 1 standard deviations."""
        return np.sqrt(self.squared_deviations / np.maximum(self.counts - 1, 1))

    def merge(self, other: Moments) -> Moments:
        return Moments(*(field.ravel() for field in _core.merge_moments(self, other)))

    def take(self, groups: Integers) -> Moments:
        return Moments(*(field[groups] for field in self))


@dataclass(frozen=True)
class LevelCounts:
    """Of one categorical column. `counts` is groups x levels, and `blanks` has one per group."""

    levels: Sequence[str]
    counts: Floats
    blanks: Floats

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.counts.sum(axis=0)))

    @property
    def with_blanks(self) -> Floats:
        """The counts after a first column for the blanks."""
        return np.column_stack([self.blanks, self.counts])

    def commonest(self, least: float = 0) -> list[str]:
        """The levels that occur, and in at least so many rows, the commonest first."""
        totals = zip(self.counts.sum(axis=0).tolist(), self.levels, strict=True)
        ranked = sorted(
            (-total, level_key(level), level) for total, level in totals if total and total >= least
        )
        return [level for _, _, level in ranked]

    def merge(self, other: LevelCounts) -> LevelCounts:
        levels = list(dict.fromkeys([*self.levels, *other.levels]))
        place = {level: index for index, level in enumerate(levels)}
        counts = np.zeros((len(self.blanks), len(levels)))
        counts[:, : len(self.levels)] = self.counts
        counts[:, [place[level] for level in other.levels]] += other.counts
        return LevelCounts(levels, counts, self.blanks + other.blanks)

    def take(self, groups: Integers) -> LevelCounts:
        return LevelCounts(self.levels, self.counts[groups], self.blanks[groups])


@dataclass(frozen=True)
class Summary:
    rows: Floats  # per group
    numbers: dict[str, Moments]
    categories: dict[str, LevelCounts]

    @property
    def total_rows(self) -> int:
        return int(self.rows.sum())

    def blanks(self, name: str) -> Floats:
        if name in self.categories:
            return self.categories[name].blanks
        return self.rows - self.numbers[name].counts

    def merge(self, other: Summary) -> Summary:
        return Summary(
            self.rows + other.rows,
            {name: mine.merge(other.numbers[name]) for name, mine in self.numbers.items()},
            {name: mine.merge(other.categories[name]) for name, mine in self.categories.items()},
        )

    def select(self, names: Iterable[str]) -> Summary:
        wanted = set(names)
        return Summary(
            self.rows,
            {name: moments for name, moments in self.numbers.items() if name in wanted},
            {name: counts for name, counts in self.categories.items() if name in wanted},
        )

    def take(self, groups: Integers) -> Summary:
        return Summary(
            self.rows[groups],
            {name: moments.take(groups) for name, moments in self.numbers.items()},
            {name: counts.take(groups) for name, counts in self.categories.items()},
        )


def summarise(table: Table, labels: Integers | None = None, groups: int = 1) -> Summary:
    """Summarises the rows with each label from 0 to `groups` - 1, or all rows as one group."""
    group_of_row = np.empty(0, np.int32) if labels is None else labels.astype(np.int32, copy=False)
    result = _core.summarise(table.view(), group_of_row, groups, workers("Summarising columns"))
    by_column = np.transpose(result["moments"], (2, 0, 1))
    level_counts = zip(table.categories.items(), result["level_counts"], strict=True)
    return Summary(
        result["rows"],
        {name: Moments(*fields) for name, fields in zip(table.numbers, by_column, strict=True)},
        {
            name: LevelCounts(column.levels, counts[:, 1:], counts[:, 0])
            for (name, column), counts in level_counts
        },
    )

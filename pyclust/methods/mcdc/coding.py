"""How MCDC sees a table: numbers in bins, rare levels pooled, and blanks skipped."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.records import Record
from pyclust.base.wording import counted, quoted
from pyclust.expression.tree import Bins, Expression, call, column
from pyclust.methods.mcdc.options import McdcOptions
from pyclust.prepare.coding import CategoryCoding
from pyclust.prepare.levels import OTHER_LEVEL
from pyclust.prepare.ranges import binned, equal_share_edges
from pyclust.prepare.step import Transform
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.distribution import Distribution
from pyclust.table.names import name_order
from pyclust.table.repeats import associated, families
from pyclust.table.sample import Sample
from pyclust.table.summary import LevelCounts, Summary

_MOST_TELLING_LEVELS = 1000
_LEAST_FAMILY, _MOST_COLUMNS_PAIRED = 3, 8
_RELATED = 0.5  # Cramér's V


class LevelCoding(Record):
    """Columns are in name order, as the core has them. A column without values is left out."""

    numbers: Transform  # it turns each numeric column into categories
    columns: dict[str, CategoryCoding]
    pooled: dict[str, int]  # how many levels each pool has

    @classmethod
    def fit(cls, sample: Sample, batches: Batches, options: McdcOptions) -> tuple[Self, Batches]:
        """Also returns the batches with their numbers as categories."""
        numbers = {
            name: _as_levels(name, each, options) for name, each in sample.distributions.items()
        }
        transform = Transform(columns=numbers)
        categorical = batches.map_columns(transform.with_columns) if numbers else batches
        counts = batches.summary.categories | categorical.select(list(numbers)).summary.categories
        counts = {
            name: counts[name] for name in sorted(counts, key=name_order) if counts[name].distinct
        }

        most = dict.fromkeys(counts, options.most_values) | dict.fromkeys(
            _carrying_structure(sample, counts, options), _MOST_TELLING_LEVELS
        )
        columns = {
            name: CategoryCoding.pooled(
                each, options.bins if isinstance(numbers.get(name), Bins) else most[name]
            )
            for name, each in counts.items()
        }
        pooled = {
            name: counts[name].distinct - len(each.levels)
            for name, each in columns.items()
            if each.has_pool
        }
        return cls(numbers=transform, columns=columns, pooled=pooled), categorical.select(
            list(columns)
        )

    @cached_property
    def starts(self) -> list[int]:
        """Of each column's slots, and the end of the last."""
        return list(accumulate((each.size for each in self.columns.values()), initial=0))

    @property
    def cut_columns(self) -> list[str]:
        return [name for name, each in self.numbers.columns.items() if isinstance(each, Bins)]

    @property
    def levels_per_slot(self) -> Floats:
        levels = np.ones(self.starts[-1])
        for name, end in zip(self.columns, self.starts[1:], strict=True):
            levels[end - 1] = self.pooled.get(name, 1)
        return levels

    def level_names(self, name: str) -> list[str]:
        return [*self.columns[name].levels, *[OTHER_LEVEL] * self.columns[name].has_pool]

    def binned(self, table: Table) -> Table:
        return self.numbers.with_columns(table).select(self.columns)

    def view(self, binned: Table, *, marks_unseen: bool = False) -> _core.CodedTable:
        """A blank gets the core's empty slot. So does an unseen level, unless it is marked by one
        more slot after all others."""
        unseen, blank = self.starts[-1], self.starts[-1] + marks_unseen
        slots = self._slots(binned.categories, blank, unseen)
        nothing: Floats = np.empty(0)
        return _core.CodedTable(binned.view(), nothing, nothing, nothing, slots, blank)

    def level_counts(self, summary: Summary) -> Floats:
        """Groups x slots, from the summary of a binned table."""
        counts = np.zeros((self.starts[-1] + 1, len(summary.rows)))
        for name, slots in zip(self.columns, self._slots(summary.categories, -1, -1), strict=True):
            np.add.at(counts, slots, summary.categories[name].with_blanks.T)
        return counts[:-1].T

    def _slots(self, columns: Mapping[str, Any], blank: int, unseen: int) -> list[list[int]]:
        return [
            [blank, *coding.slots(columns[name].levels, first, unseen)[1:]]
            for (name, coding), first in zip(self.columns.items(), self.starts, strict=False)
        ]

    def treatments(self, summary: Summary) -> dict[str, str]:
        def treatment(name: str) -> str:
            levels = len(self.columns[name].levels)
            text = f"cut into {counted(levels, 'bin')}" if name in cut else counted(levels, "level")
            if name in self.pooled:
                text += f" kept, and {self.pooled[name]:,} pooled"
            return f"{text}; blanks are skipped" if summary.blanks(name).any() else text

        cut = set(self.cut_columns)
        return {name: treatment(name) for name in self.columns}

    def facts(self) -> Iterator[str]:
        if cut := self.cut_columns:
            yield f"The numbers in {quoted(cut)} were cut into bins of about equal size."
        if self.pooled:
            yield f"The rarer levels of {quoted(self.pooled)} were pooled as one."


def _as_levels(name: str, distribution: Distribution, options: McdcOptions) -> Expression:
    # A few whole numbers may be codes, whose order means nothing.
    if len(distribution.values) <= options.most_values and not np.any(distribution.values % 1):
        return call("category", column(name))
    return binned(name, equal_share_edges(distribution, options.bins))


def _carrying_structure(
    sample: Sample, counts: dict[str, LevelCounts], options: McdcOptions
) -> list[str]:
    """Columns with many levels that go together and make up most of the table. Pooling those would
    not tame an id, but merge real clusters."""
    wide = [
        name
        for name in sample.table.categories
        if name in counts and counts[name].distinct > options.most_values
    ]
    least = max(_LEAST_FAMILY, len(counts) / 2)
    if options.max_values or len(wide) < least:
        return []
    some = replace(sample, table=sample.table.select(wide[:_MOST_COLUMNS_PAIRED]))
    related = max(map(len, families(associated(some, _RELATED))), default=0)
    return wide if related >= min(least, len(some.table.columns) / 2) else []

"""How a method sees a table: numbers filled and standardised, and levels numbered as "slots".

The core applies a coding while it reads the rows, so no prepared copy of the table is made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.records import Record
from pyclust.expression.tree import Column, Lookup
from pyclust.prepare.impute import typical_value
from pyclust.prepare.scale import Units
from pyclust.table.columns import Table
from pyclust.table.names import find_levels, level_key
from pyclust.table.sample import Sample
from pyclust.table.summary import LevelCounts, Summary

MOST_LEVELS = 200


class NumberCoding(Units):
    fill: float


class CategoryCoding(Record):
    """The column's slots are its levels, then one for blanks, then one for pooled levels."""

    levels: list[str]
    has_blank: bool
    has_pool: bool

    @classmethod
    def fit(cls, counts: LevelCounts) -> Self:
        return cls._keeping(counts.commonest()[:MOST_LEVELS], counts, bool(counts.blanks.any()))

    @classmethod
    def pooled(cls, counts: LevelCounts, most_slots: int) -> Self:
        """Without a slot for blanks. Where there is a pool, it takes the levels of one row too."""
        has_room = counts.distinct <= most_slots
        kept = counts.commonest() if has_room else counts.commonest(least=2)[: most_slots - 1]
        return cls._keeping(kept, counts, has_blank=False)

    @classmethod
    def _keeping(cls, levels: list[str], counts: LevelCounts, has_blank: bool) -> Self:
        return cls(
            levels=sorted(levels, key=lambda level: (level_key(level), level)),
            has_blank=has_blank,
            has_pool=counts.distinct > len(levels),
        )

    @property
    def size(self) -> int:
        return len(self.levels) + self.has_blank + self.has_pool

    def slots(self, levels: Sequence[str], first: int, unseen: int) -> list[int]:
        """The slot of a blank and then of each level, where this column's start at `first`."""
        blank, other = self._spare_slots(first, unseen)
        return [
            blank,
            *(
                other if place is None else first + place
                for place in find_levels(levels, self.levels)
            ),
        ]

    def lookup(self, name: str) -> Lookup:
        """The same as an expression, where this column's slots start at 0 and unseen is -1."""
        blank, other = self._spare_slots(0, -1)
        slots = {level: float(slot) for slot, level in enumerate(self.levels)}
        return Lookup(argument=Column(name=name), values=slots, otherwise=other, blank=blank)

    def _spare_slots(self, first: int, unseen: int) -> tuple[int, int]:
        """Of a blank, and of any other level."""
        blank = first + len(self.levels) if self.has_blank else unseen
        return blank, first + self.size - 1 if self.has_pool else unseen


@dataclass(frozen=True)
class CodedRows:
    """A sample after coding, with a line per row."""

    numbers: Floats
    slots: Integers
    slot_count: int
    weights: Floats

    def where(self, kept: Flags) -> Self:
        return replace(
            self, numbers=self.numbers[kept], slots=self.slots[kept], weights=self.weights[kept]
        )

    def view(self) -> _core.CodedTable:
        (rows, numbers), categories = self.numbers.shape, self.slots.shape[1]
        table = _core.TableView(
            rows, tuple(self.numbers.T), tuple(self.slots.T), [self.slot_count] * categories
        )
        same_slots = [[self.slot_count, *range(self.slot_count)]] * categories
        zeros, ones = np.zeros(numbers), np.ones(numbers)
        return _core.CodedTable(table, zeros, zeros, ones, same_slots, self.slot_count)


class Coding(Record):
    """Columns are in name order, as the core has them."""

    numbers: dict[str, NumberCoding]
    categories: dict[str, CategoryCoding]

    @classmethod
    def of(cls, numbers: dict[str, NumberCoding], summary: Summary) -> Self:
        categories = {name: CategoryCoding.fit(each) for name, each in summary.categories.items()}
        return cls(numbers=numbers, categories=categories)

    @classmethod
    def fit(cls, sample: Sample, summary: Summary) -> Self:
        """Fills blanks with the median and standardises, both by the sample."""
        numbers = {}
        for name, distribution in sample.distributions.items():
            fill = typical_value(distribution, summary.numbers[name])
            units = Units.standard(distribution.filled(fill), summary.numbers[name])
            numbers[name] = NumberCoding(fill=fill, centre=units.centre, scale=units.scale)
        return cls.of(numbers, summary)

    @property
    def slot_count(self) -> int:
        return sum(column.size for column in self.categories.values())

    @property
    def first_slots(self) -> dict[str, int]:
        sizes = (column.size for column in self.categories.values())
        return dict(zip(self.categories, accumulate(sizes, initial=0), strict=False))

    @property
    def free_level_shares(self) -> int:
        """How many level shares a cluster can choose freely."""
        return sum(max(column.size - 1, 0) for column in self.categories.values())

    @property
    def centres(self) -> Floats:
        return np.array([column.centre for column in self.numbers.values()])

    @property
    def scales(self) -> Floats:
        return np.array([column.scale for column in self.numbers.values()])

    def slots(self, levels: dict[str, Sequence[str]]) -> list[list[int]]:
        """Per categorical column, the slot of a blank and then of each of the given levels."""
        unseen = self.slot_count
        return [
            self.categories[name].slots(levels[name], first, unseen)
            for name, first in self.first_slots.items()
        ]

    def level_shares(self, summary: Summary) -> Floats:
        """Each slot's share of the rows."""
        counts = np.zeros(self.slot_count + 1)
        slots = self.slots({name: each.levels for name, each in summary.categories.items()})
        for name, column_slots in zip(self.categories, slots, strict=True):
            np.add.at(counts, column_slots, summary.categories[name].with_blanks[0])
        return counts[:-1] / summary.total_rows

    def log_volume(self, ranges: Floats) -> float:
        """The size of the space that rows could fill, given the standardised columns' ranges."""
        sizes = np.array([*ranges, *(column.size for column in self.categories.values())])
        return float(np.log(sizes[sizes > 0]).sum())

    def view(self, table: Table) -> _core.CodedTable:
        return _core.CodedTable(
            table.select([*self.numbers, *self.categories]).view(),
            np.array([column.fill for column in self.numbers.values()]),
            self.centres,
            self.scales,
            self.slots({name: column.levels for name, column in table.categories.items()}),
            self.slot_count,
        )

    def apply(self, sample: Sample) -> CodedRows:
        return CodedRows(*self.view(sample.table).to_arrays(), self.slot_count, sample.weights)

    def notes(self) -> list[str]:
        return [
            f"Column '{name}' has more than {MOST_LEVELS} levels, so the rarer ones count as one."
            for name, column in self.categories.items()
            if column.has_pool
        ]

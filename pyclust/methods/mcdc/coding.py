"""How MCDC sees a table: numbers in bins, rare levels pooled, and blanks skipped."""

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.records import Record
from pyclust.base.wording import counted, quoted
from pyclust.expression.tree import Bins, column
from pyclust.methods.mcdc.options import McdcOptions
from pyclust.prepare.coding import CategoryCoding
from pyclust.prepare.levels import OTHER_LEVEL
from pyclust.prepare.ranges import binned, equal_share_edges
from pyclust.prepare.step import Transform
from pyclust.table.columns import Table
from pyclust.table.distribution import Distribution
from pyclust.table.names import name_order
from pyclust.table.sample import Sample
from pyclust.table.summary import Moments, Summary


class LevelCoding(Record):
    """Columns are in name order, as the core has them. A column without values is left out."""

    bins: dict[str, Bins]
    columns: dict[str, CategoryCoding]

    @classmethod
    def fit(cls, sample: Sample, summary: Summary, options: McdcOptions) -> Self:
        bins = {
            name: _bins(name, distribution, summary.numbers[name], options)
            for name, distribution in sample.distributions.items()
            if summary.numbers[name].counts[0]
        }
        columns = {
            name: CategoryCoding(levels=each.labels, has_blank=False, has_pool=False)
            for name, each in bins.items()
        } | {
            name: CategoryCoding.pooled(counts, options.most_values)
            for name, counts in summary.categories.items()
            if counts.distinct
        }
        return cls(
            bins=bins, columns={name: columns[name] for name in sorted(columns, key=name_order)}
        )

    @cached_property
    def starts(self) -> list[int]:
        """Of each column's slots, and the end of the last."""
        return list(accumulate((each.size for each in self.columns.values()), initial=0))

    def level_names(self, name: str) -> list[str]:
        return [*self.columns[name].levels, *[OTHER_LEVEL] * self.columns[name].has_pool]

    def binned(self, table: Table) -> Table:
        return Transform(columns=dict(self.bins)).apply(table)[0].select(self.columns)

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
            coding = self.columns[name]
            if name in self.bins:
                bins = self.bins[name]
                text = f"cut into {counted(coding.size, 'bin')}"
                if _is_by_value(bins):
                    text = f"{counted(coding.size, 'value')}, taken as levels"
            elif coding.has_pool:
                pooled = summary.categories[name].distinct - len(coding.levels)
                text = f"{counted(len(coding.levels), 'level')} kept, and {pooled:,} pooled"
            else:
                text = counted(coding.size, "level")
            return f"{text}; blanks are skipped" if summary.blanks(name).any() else text

        return {name: treatment(name) for name in self.columns}

    def facts(self) -> list[str]:
        cut = [name for name, bins in self.bins.items() if not _is_by_value(bins)]
        pooled = [name for name, coding in self.columns.items() if coding.has_pool]
        return [
            *(
                [f"The numbers in {quoted(cut)} were cut into bins of about equal size."]
                * bool(cut)
            ),
            *([f"The rarer levels of {quoted(pooled)} were pooled as one."] * bool(pooled)),
        ]


def _bins(name: str, distribution: Distribution, moments: Moments, options: McdcOptions) -> Bins:
    # The sample may lack a rare value at either end.
    values = np.union1d(distribution.values, [moments.minima[0], moments.maxima[0]])
    # A few whole numbers may be codes, whose order means nothing.
    if len(values) > (
        options.bins if np.any(values % 1) else max(options.bins, options.most_values)
    ):
        return binned(name, equal_share_edges(distribution, options.bins))
    labels = [f"{value:.15g}" for value in values]
    if len(set(labels)) < len(labels):
        labels = [repr(value) for value in values.tolist()]
    return Bins(argument=column(name), edges=values[1:].tolist(), labels=labels)


def _is_by_value(bins: Bins) -> bool:
    return not bins.labels[0].startswith("under")

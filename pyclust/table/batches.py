"""A table as batches of rows. A fit summarises each batch, merges the summaries, fits on the result
and applies that to each batch. A table in memory is the case of one batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.table.columns import Kind, Table, stack
from pyclust.table.summary import Summary, summarise

LARGEST_NUMBER = 1e100  # whose squares can still be added up


class Batches:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables

    def __iter__(self) -> Iterator[Table]:
        return iter(self._tables)

    @property
    def kinds(self) -> dict[str, Kind]:
        return self._tables[0].kinds

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self)

    @cached_property
    def summary(self) -> Summary:
        """Of all rows as one group."""
        return reduce(Summary.merge, map(summarise, self))

    def summarise_groups(self, labels: Iterable[Integers], groups: int) -> Summary:
        """`labels` has an array per batch."""
        pairs = zip(self, labels, strict=True)
        return reduce(Summary.merge, (summarise(table, each, groups) for table, each in pairs))

    def whole(self) -> Table:
        """For a method that needs all rows at once."""
        return stack(self._tables)

    def map(self, change: Callable[[Table], Table]) -> "Batches":
        return Batches([change(table) for table in self])

    def select(self, names: Sequence[str]) -> "Batches":
        selection = self.map(lambda table: table.select(names))
        if "summary" in vars(self):
            selection.summary = self.summary.select(names)
        return selection

    def require_finite(self) -> None:
        for name, moments in self.summary.numbers.items():
            if moments.minima[0] < -LARGEST_NUMBER or moments.maxima[0] > LARGEST_NUMBER:
                raise self._too_large(name)

    def _too_large(self, name: str) -> InputError:
        values = np.concatenate([table.numbers[name].values for table in self], dtype=np.float64)
        row = np.flatnonzero(np.abs(values) > LARGEST_NUMBER)[0]
        what = "infinity" if np.isinf(values[row]) else f"{values[row]:g}, too large a number,"
        return InputError(
            f"Column '{name}' holds {what} in row {row + 1}. "
            "Correct it, leave the cell blank, or leave the column out."
        )


def group_sizes(labels: Sequence[Integers], groups: int) -> Floats:
    """`labels` has an array per batch. NumPy's bincount would copy them."""
    return Batches([Table({}, len(each)) for each in labels]).summarise_groups(labels, groups).rows

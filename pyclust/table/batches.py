"""A table as batches of rows. A fit summarises each batch, merges the summaries, fits on the result
and applies that to each batch. A table in memory is the case of one batch."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from operator import add, attrgetter
from typing import Any

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PATTERN, PerBatch
from pyclust.table.columns import Column, Kind, Table, stack
from pyclust.table.summary import Summary, summarise

LARGEST_NUMBER = 1e100  # whose squares can still be added up

Labels = PerBatch[Integers]


class Batches:
    def __init__(self, tables: Sequence[Table] | PerBatch[Table]) -> None:
        self.tables = tables if isinstance(tables, PerBatch) else PerBatch.held(tables)
        self._wider: Batches | None = None  # which this is a selection from
        self.samples: dict[tuple[int, int], Any] = {}  # that were drawn, by size and seed

    def __iter__(self) -> Iterator[Table]:
        return iter(self.tables)

    @property
    def is_streamed(self) -> bool:
        return self.tables.is_streamed

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return self.tables.at(PATTERN).kinds

    @cached_property
    def rows(self) -> int:
        if self._wider:
            return self._wider.rows
        if "summary" in vars(self):
            return self.summary.total_rows
        return self.tables.derive(attrgetter("rows")).merged(add)

    @cached_property
    def summary(self) -> Summary:
        """Of all rows as one group."""
        # One pass over all columns costs less than one for each selection.
        if self._wider and (self.is_streamed or "summary" in vars(self._wider)):
            return self._wider.summary.select(self.kinds)
        return self.tables.derive(summarise).merged(Summary.merge)

    def summarise_groups(self, labels: Labels, groups: int) -> Summary:
        return self.tables.derive(partial(summarise, groups=groups), labels).merged(Summary.merge)

    def whole(self) -> Table:
        """For a method that needs all rows at once."""
        return stack(list(self))

    def map(self, change: Callable[..., Table], *others: PerBatch[Any]) -> Batches:
        return Batches(self.tables.derive(change, *others))

    def map_columns(self, change: Callable[[Table], Table]) -> Batches:
        """For a change that keeps the rows. A streamed table's new columns are computed once."""
        if not self.is_streamed:
            return self.map(change)
        changes = self.tables.derive(partial(_changes, change)).kept()
        return Batches(self.tables.derive(_changed, changes))

    def select(self, names: Sequence[str]) -> Batches:
        selection = self.map(partial(Table.select, names=list(names)))
        selection._wider = self._wider or self
        if "summary" in vars(self):
            selection.summary = self.summary.select(names)
        return selection

    def require_finite(self) -> None:
        for name, moments in self.summary.numbers.items():
            if moments.minima[0] < -LARGEST_NUMBER or moments.maxima[0] > LARGEST_NUMBER:
                raise self._too_large(name)

    def _too_large(self, name: str) -> InputError:
        def first_in(table: Table) -> tuple[int, float | None]:
            """The rows up to it, and its value; or all rows."""
            values = table.numbers[name].values.astype(np.float64)
            found = np.flatnonzero(np.abs(values) > LARGEST_NUMBER)
            return (int(found[0]) + 1, values[found[0]]) if found.size else (table.rows, None)

        row, value = self.tables.derive(first_in).merged(
            lambda first, second: first if first[1] else (first[0] + second[0], second[1])
        )
        what = "infinity" if np.isinf(value or 0) else f"{value:g}, too large a number,"
        return InputError(
            f"Column '{name}' holds {what} in row {row}. "
            "Correct it, leave the cell blank, or leave the column out."
        )


def _changes(change: Callable[[Table], Table], table: Table) -> dict[str, Column | str]:
    """A column that the table has already is given by its name there."""
    names = {id(column): name for name, column in table.columns.items()}
    return {name: names.get(id(column), column) for name, column in change(table).columns.items()}


def _changed(table: Table, changes: dict[str, Column | str]) -> Table:
    columns = {
        name: table.columns[each] if isinstance(each, str) else each
        for name, each in changes.items()
    }
    return Table(columns, table.rows)


def group_sizes(labels: Labels, groups: int) -> Floats:
    """NumPy's bincount would copy the labels."""
    return labels.derive(lambda it: summarise(Table({}, len(it)), it, groups).rows).merged(add)


def joined(labels: Labels) -> Integers:
    """Those of a table in memory. A streamed table's would not fit, and are left out."""
    if labels.is_streamed:
        return np.empty(0, np.int32)
    return labels.only if labels.count == 1 else np.concatenate(list(labels))

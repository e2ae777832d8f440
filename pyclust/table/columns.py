"""The typed table: numbers, categories and dates, with blanks, and its one way into the core."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from pyclust import _core
from pyclust.base.arrays import Flags, Integers
from pyclust.table.names import name_order

Kind = Literal["number", "category", "date"]
Rows = Integers | Flags | slice


@dataclass(frozen=True)
class Numbers:
    """Floats or signed integers, in any stride. A blank is NaN."""

    values: NDArray[Any]

    @property
    def kind(self) -> Kind:
        return "number"

    @property
    def blanks(self) -> Flags:
        return np.isnan(self.values)

    def take(self, rows: Rows) -> Self:
        return replace(self, values=self.values[rows])


class Dates(Numbers):
    """Days since 1970."""

    @property
    def kind(self) -> Kind:
        return "date"

    @property
    def datetimes(self) -> NDArray[np.datetime64]:
        return np.round(self.values * 86_400e6).astype("datetime64[us]")


@dataclass(frozen=True)
class Categories:
    """Codes index the distinct `levels`, of which some may be unused. A blank is -1."""

    codes: Integers
    levels: Sequence[str]

    @classmethod
    def named(cls, codes: Integers, names: Sequence[str | None]) -> Self:
        """From names that may repeat, in which case they are one level, or be None for blank."""
        levels = [name for name in dict.fromkeys(names) if name is not None]
        if len(levels) == len(names):
            return cls(codes, levels)
        code_of: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
        new_codes = np.array([*(code_of.get(name, -1) for name in names), -1], codes.dtype)
        return cls(new_codes.take(codes), levels)

    @property
    def kind(self) -> Kind:
        return "category"

    @property
    def blanks(self) -> Flags:
        return self.codes < 0

    def take(self, rows: Rows) -> Self:
        return replace(self, codes=self.codes[rows])

    def sorted(self) -> Categories:
        """With the levels in alphabetical order."""
        order = sorted(range(len(self.levels)), key=self.levels.__getitem__)
        if order == list(range(len(order))):
            return self
        new_codes = np.r_[np.argsort(order), -1].astype(self.codes.dtype)
        return Categories(new_codes.take(self.codes), [self.levels[code] for code in order])


Column = Numbers | Categories


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    rows: int

    # The core gets columns in name order, so that their order in a file changes no result.
    @cached_property
    def numbers(self) -> dict[str, Numbers]:
        ordered = sorted(self.columns.items(), key=lambda item: name_order(item[0]))
        return {name: column for name, column in ordered if isinstance(column, Numbers)}

    @cached_property
    def categories(self) -> dict[str, Categories]:
        ordered = sorted(self.columns.items(), key=lambda item: name_order(item[0]))
        return {name: column for name, column in ordered if isinstance(column, Categories)}

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    def view(self) -> _core.TableView:
        return _core.TableView(
            self.rows,
            tuple(column.values for column in self.numbers.values()),
            tuple(column.codes for column in self.categories.values()),
            [len(column.levels) for column in self.categories.values()],
        )

    def select(self, names: Iterable[str]) -> Table:
        return Table({name: self.columns[name] for name in names}, self.rows)

    def with_columns(self, columns: Mapping[str, Column]) -> Table:
        return Table({**self.columns, **columns}, self.rows)

    def take(self, rows: Integers) -> Table:
        return Table({name: column.take(rows) for name, column in self.columns.items()}, len(rows))

    def incomplete_rows(self) -> Flags:
        incomplete = np.zeros(self.rows, dtype=bool)
        for column in self.columns.values():
            incomplete |= column.blanks
        return incomplete


def stack(tables: Sequence[Table]) -> Table:
    """One table after another. They have the same columns, but each may have its own levels."""
    if len(tables) == 1:
        return tables[0]
    columns = {
        name: stack_columns([table.columns[name] for table in tables]) for name in tables[0].columns
    }
    return Table(columns, sum(table.rows for table in tables))


def stack_columns(parts: Sequence[Any]) -> Column:
    if isinstance(parts[0], Numbers):
        return replace(parts[0], values=np.concatenate([part.values for part in parts]))
    names: list[str] = []
    codes = []
    for part in parts:
        codes.append(np.where(part.blanks, -1, part.codes.astype(np.int32) + len(names)))
        names.extend(part.levels)
    return Categories.named(np.concatenate(codes), names)

"""First impressions of the rows at the edges of a table, before any column is typed."""

import re
from collections.abc import Sequence

Row = Sequence[str]

_NUMBER = re.compile(r"\W{0,2}\d[\d\W]*(?:[eE][-+]?\d+)?")


def is_number(cell: str) -> bool:
    """Or a date."""
    return _NUMBER.fullmatch(cell) is not None


def has_numbers(row: Row) -> bool:
    return any(map(is_number, row))


def filled(row: Row) -> int:
    return sum(map(bool, row))


def cells_at(rows: Sequence[Row], column: int) -> list[str]:
    """Without the empty ones."""
    return [row[column] for row in rows if column < len(row) and row[column]]


def number_columns(rows: Sequence[Row]) -> list[int]:
    columns = [cells_at(rows, column) for column in range(max(map(len, rows), default=0))]
    return [
        place
        for place, cells in enumerate(columns)
        if sum(map(is_number, cells)) > 0.8 * len(cells)
    ]


def recurs(row: Row, others: Sequence[Row]) -> bool:
    """Whether any of its cells comes again in the same column, as levels do and names do not."""
    return any(
        cell and cell == theirs
        for other in others
        for cell, theirs in zip(row, other, strict=False)
    )

"""Where the table lies in a sheet or a text file, among titles, units, notes and totals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyclust.base.errors import InputError
from pyclust.base.wording import counted, quoted
from pyclust.table.options import ReadOptions
from pyclust.table.request import Request
from pyclust.table.sources.footer import find_footer
from pyclust.table.sources.header import find_header, find_names, has_units, is_data
from pyclust.table.sources.rows import Row

EDGE_ROWS = 100  # how many rows at either end are looked at


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header_row: int  # rows count from 1, as in a spreadsheet
    first_row: int
    footer_rows: int  # without the empty ones
    cut_rows: int  # with them
    notes: list[str]

    def guesses(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("header_row", "first_row", "footer_rows")}


def find_layout(
    head: Sequence[Row], tail: Sequence[Row], options: ReadOptions, request: Request
) -> Layout:
    """`head` has the first rows and `tail` the last. They may overlap."""
    head = [[cell.strip() for cell in row] for row in head]
    tail = [[cell.strip() for cell in row] for row in tail]
    if not any(map(any, head)):
        raise InputError("It is empty.")
    known = options.header_row
    if known is None and request.stored is not None:
        known = find_names(head, request.kinds) or (0 if request.stored.header_row == 0 else None)
    header_row = find_header(head) if known is None else known
    if header_row > len(head) or (header_row and not any(head[header_row - 1])):
        raise InputError(f"Row {header_row} has no column names. Correct data.header_row.")
    below = [row for row in head[header_row:] if any(row)]
    names = _evened(head[header_row - 1] if header_row else [], below)
    if known is None and is_data(names, below):
        raise InputError(
            f"Row {header_row} holds data ({quoted(names, 3)}), not column names. Add a header, or "
            "set data.header_row to 0. If these are the names, set it to that row."
        )

    first_row = options.first_row or header_row + 1 + has_units(head[header_row:])
    if first_row <= header_row:
        raise InputError("data.first_row must come after data.header_row.")
    cut = find_footer(tail, names, below, options.footer_rows, request)
    skipped = {
        "above the header": head[: max(header_row - 1, 0)],
        "below the header": head[header_row : first_row - 1],
        "at the end": tail[len(tail) - cut :],
    }
    notes = [_skipping(rows, place) for place, rows in skipped.items() if any(map(any, rows))]
    return Layout(names, header_row, first_row, sum(map(any, skipped["at the end"])), cut, notes)


def _evened(names: Row, below: Sequence[Row]) -> list[str]:
    """A name per cell, also where only the header or only the rows end in a delimiter."""
    length = Counter(map(len, below or [names])).most_common(1)[0][0]
    spare = [cell for row in (names, *below) for cell in row[min(len(names), length) :]]
    return list(names) if names and any(spare) else [*names, *[""] * length][:length]


def _skipping(rows: Sequence[Row], place: str) -> str:
    texts = [" ".join(filter(None, row))[:40] for row in rows if any(row)]
    return f"Skipped {counted(len(texts), 'row')} {place}: {quoted(texts, 3)}."

"""Where the table lies in a sheet or a text file, among titles, units, notes and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyclust.base.errors import InputError
from pyclust.base.wording import counted, quoted
from pyclust.table.cells.spellings import BLANKS_AMONG_NUMBERS
from pyclust.table.options import ReadOptions

Row = Sequence[str]
EDGE_ROWS = 100  # how many rows at either end are looked at

_NUMBER = re.compile(r"\W{0,2}\d[\d\W]*(?:[eE][-+]?\d+)?")  # or a date
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|somme|totale|average|mean|合计|总计|合計|итого)\W*",
    re.I,
)
_NOTE = re.compile(r".*[:©]|\W{3}|.*\S\s+\S|(end|eof)$", re.I)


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


def find_layout(head: Sequence[Row], tail: Sequence[Row], options: ReadOptions) -> Layout:
    """`head` has the first rows and `tail` the last. They may overlap."""
    head = [[cell.strip() for cell in row] for row in head]
    tail = [[cell.strip() for cell in row] for row in tail]
    if not any(map(any, head)):
        raise InputError("It is empty.")
    header_row = _find_header(head) if options.header_row is None else options.header_row
    if header_row > len(head) or (header_row and not any(head[header_row - 1])):
        raise InputError(f"Row {header_row} has no column names. Correct data.header_row.")
    below = [row for row in head[header_row:] if any(row)]
    names = (
        list(head[header_row - 1])
        if header_row
        else [""] * Counter(map(len, below)).most_common(1)[0][0]
    )
    if options.header_row is None and _is_data(names, below):
        raise InputError(
            f"Row {header_row} holds data ({quoted(names, 3)}), not column names. Add a header, or "
            "set data.header_row to 0. If these are the names, set it to that row."
        )

    first_row = options.first_row or header_row + 1 + _has_units(head[header_row:])
    if first_row <= header_row:
        raise InputError("data.first_row must come after data.header_row.")
    cut = _find_footer(tail, names, below, options.footer_rows)
    skipped = {
        "above the header": head[: max(header_row - 1, 0)],
        "below the header": head[header_row : first_row - 1],
        "at the end": tail[len(tail) - cut :],
    }
    notes = [_skipping(rows, place) for place, rows in skipped.items() if any(map(any, rows))]
    return Layout(names, header_row, first_row, sum(map(any, skipped["at the end"])), cut, notes)


def _skipping(rows: Sequence[Row], place: str) -> str:
    texts = [" ".join(filter(None, row))[:40] for row in rows if any(row)]
    return f"Skipped {counted(len(texts), 'row')} {place}: {quoted(texts, 3)}."


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _has_numbers(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def _find_header(head: Sequence[Row]) -> int:
    """The first row that is mostly filled, unless a better row of names follows it."""
    rows = [(number, row) for number, row in enumerate(head, 1) if any(row)]
    # The usual width, not the greatest, so that one ragged row is blamed and not the header.
    length = max(Counter(len(row) for _, row in rows).items(), key=lambda each: each[::-1])[0]
    width = max(_filled(row) for _, row in rows if len(row) == length)
    wide = [(number, row) for number, row in rows if _filled(row) > width / 2]
    for place, (number, row) in enumerate(wide):
        later = wide[place + 1 : place + 12]
        # In a narrow table, lines such as "Exported,2024-01-05" are mostly filled too.
        names = next(
            (
                (at, each)
                for at, each in later
                if not _has_numbers(each) and len(set(each) - {""}) >= width
            ),
            None,
        )
        if not names or not any(_has_numbers(each) for at, each in wide if at > names[0]):
            return number
        follows = names == later[0]
        incomplete = len(set(row) - {""}) < width
        set_apart = not any(head[names[0] - 2])
        if not (
            (incomplete and follows) or (set_apart and (incomplete or follows or _has_numbers(row)))
        ):
            return number
    return rows[0][0]


def _number_columns(rows: Sequence[Row]) -> list[int]:
    cells = [
        [row[i] for row in rows if i < len(row) and row[i]]
        for i in range(max(map(len, rows), default=0))
    ]
    return [
        i
        for i, each in enumerate(cells)
        if each and sum(bool(_NUMBER.fullmatch(cell)) for cell in each) > 0.8 * len(each)
    ]


def _is_data(names: Row, below: Sequence[Row]) -> bool:
    """Whether every column of numbers has a number for a name. Years, 0, 1, 2 and so on may be."""
    cells = [names[i] for i in _number_columns(below) if i < len(names) and names[i]]
    if not cells or not all(map(_NUMBER.fullmatch, cells)):
        return False
    rising = [(len(cell), cell) for cell in cells]
    return (
        len(cells) == 1
        or any(re.search(r"\d[.,]\d", cell) for cell in cells)
        or rising != sorted(set(rising))
    )


def _has_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has words over the columns of numbers, and little else."""
    if len(rows) < 3 or _has_numbers(rows[0]):
        return False
    over_numbers = [
        rows[0][i] for i in _number_columns(rows[1:]) if i < len(rows[0]) and rows[0][i]
    ]
    words = [cell for cell in over_numbers if cell.lower() not in BLANKS_AMONG_NUMBERS]
    bracketed = any(word[0] in "([" for word in words)
    dashes = set(rows[0]) == {"", "-"}  # for columns without a unit
    return bracketed or dashes or (len(words) > 1 and not _repeats_a_level(rows[0], rows[1:]))


def _repeats_a_level(row: Row, others: Sequence[Row]) -> bool:
    return any(
        cell and cell == theirs
        for other in others
        for cell, theirs in zip(row, other, strict=False)
    )


def _find_footer(tail: Sequence[Row], names: Row, data: Sequence[Row], given: int | None) -> int:
    """How many rows to cut off the end, with the empty ones."""
    cut = found = 0
    for place in reversed(range(len(tail))):
        row = tail[place]
        if any(row):
            if (
                found == given
                or list(row) == list(names)
                or (given is None and not _is_footer(tail, place, names, data))
            ):
                break
            found += 1
        cut += 1
    if given is not None and found < given:
        raise InputError(
            f"data.footer_rows is {given}, which leaves no rows or is over {EDGE_ROWS}."
        )
    return cut


def _is_footer(tail: Sequence[Row], place: int, names: Row, data: Sequence[Row]) -> bool:
    row, width = tail[place], _filled(names) or len(names)
    column, first = next((i, cell) for i, cell in enumerate(row) if cell)
    others = [each for each in data if each != row and column < len(each)]
    if _TOTAL.fullmatch(first):
        return _has_numbers(row) and not any(
            each[column].lower() == first.lower() for each in others
        )
    indented = any(names[:column])
    if indented or _NUMBER.fullmatch(first) or width < 2 or _filled(row) > max(1, width / 2):
        return False
    # A few sparse rows after an empty one are notes, whatever they say.
    for above in reversed(tail[max(place - 10, 0) : place]):
        if not any(above):
            return True
        if _filled(above) > width / 2:
            break
    like_data = sum(bool(_NOTE.match(each[column])) for each in others) > len(others) / 2
    return (
        bool(_NOTE.match(first))
        and (not like_data or ":" in first)
        and (":" in first or not _has_numbers(row))
    )

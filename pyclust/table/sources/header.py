"""Finding the column names below any titles, and the row of units below them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from pyclust.table.cells.spellings import BLANKS_AMONG_NUMBERS
from pyclust.table.names import name_key
from pyclust.table.sources.rows import (
    Row,
    cells_at,
    filled,
    has_numbers,
    is_number,
    number_columns,
    recurs,
)

_MOST_TITLE_ROWS = 12
_YEAR = re.compile(r"(19|20)\d\d")


def find_names(head: Sequence[Row], names: Collection[str]) -> int | None:
    """The first row, from 1, that has all of these names."""
    keys = set(map(name_key, names))
    return next(
        (number for number, row in enumerate(head, 1) if keys and keys <= set(map(name_key, row))),
        None,
    )


def find_header(head: Sequence[Row]) -> int:
    """The first row, from 1, that is mostly filled and is no title."""
    rows = [row for row in head if any(row)]
    # The usual width, not the greatest, so that one ragged row is blamed and not the header.
    length = max(Counter(map(len, rows)).items(), key=lambda each: each[::-1])[0]
    width = max(filled(row) for row in rows if len(row) == length)
    wide = [place for place, row in enumerate(head) if filled(row) > width / 2]
    return 1 + next(place for place in wide if not _is_title(head, place, wide, width))


def _is_title(head: Sequence[Row], place: int, wide: list[int], width: int) -> bool:
    """In a narrow table, titles are mostly filled too. They show by a better header below them."""
    later = [each for each in wide if each > place][:_MOST_TITLE_ROWS]
    better = next((each for each in later if _could_be_names(head, each, width)), None)
    if better is None:
        return False
    row, follows, set_apart = head[place], better == later[0], not any(head[better - 1])
    # pandas and R leave the first column without a name.
    incomplete = len(set(row) - {""}) + (not row[0] and filled(row) == len(row) - 1) < width
    if set_apart and (incomplete or has_numbers(row)):
        return True
    over_numbers = bool(number_columns(head[better + 1 :]))
    return follows and (
        incomplete or (over_numbers and (set_apart or (width == 1 and " " in "".join(row))))
    )


def _could_be_names(head: Sequence[Row], place: int, width: int) -> bool:
    row, below = head[place], head[place + 1 :]
    names = set(row) - {""}
    is_plain = not has_numbers(row) and not {name.lower() for name in names} & {
        *BLANKS_AMONG_NUMBERS
    }
    return is_plain and len(names) >= width and any(map(any, below)) and not recurs(row, below)


def is_data(names: Row, below: Sequence[Row]) -> bool:
    """Whether each column of numbers has a number for a name. Years and 0, 1, 2 may be names."""
    columns = [place for place in number_columns(below) if place < len(names) and names[place]]
    cells = [names[place] for place in columns]
    if not cells or not all(map(is_number, cells)):
        return False
    if all(map(_YEAR.fullmatch, cells)):
        return all(_YEAR.fullmatch(cell) for place in columns for cell in cells_at(below, place))
    counts_up = len(cells) > 1 and all(map(str.isdecimal, cells))
    return not (counts_up and list(map(int, cells)) == sorted(set(map(int, cells))))


def has_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has words over the columns of numbers, and nothing else."""
    if len(rows) < 3 or has_numbers(rows[0]):
        return False
    first, columns = rows[0], number_columns(rows[1:])
    over_numbers = [cell for place, cell in enumerate(first) if cell and place in columns]
    words = [cell for cell in over_numbers if cell.lower() not in BLANKS_AMONG_NUMBERS]
    if any(word[0] in "([" for word in words):
        return True
    only_there = len(over_numbers) == filled(first) and not recurs(first, rows[1:])
    dashes = set(first) == {"", "-"}  # for columns without a unit
    return dashes or (only_there and len(words) > ("" not in first))

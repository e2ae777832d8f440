"""Finding the notes and totals below a table."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats
from pyclust.base.errors import InputError
from pyclust.table.request import Request
from pyclust.table.sources.rows import Row, cells_at, filled, has_numbers, is_number, number_columns

_TOTAL = re.compile(
    r"(grand )?(total(s|e)?\b|sum(me)?\b|somme\b|gesamt|合计|总计|合計|итого)", re.I
)
_AVERAGE = re.compile(r"(average|mean|mittelwert)\W*$", re.I)
_SUBTOTAL = re.compile(r"sub-?total|zwischensumme|sous-total|小计", re.I)
_NOTE = re.compile(r".*(: |:$|©)|\W{3}|(end|eof)$", re.I)
_NOTE_WORDS = 3
_MOST_NOTE_ROWS = 10


def find_footer(
    tail: Sequence[Row], names: Row, data: Sequence[Row], given: int | None, request: Request
) -> int:
    """How many rows to cut off the end, with the empty ones. `data` has the first rows."""
    cut = found = 0
    for place in reversed(range(len(tail))):
        row = tail[place]
        if any(row):
            if found == given or list(row) == list(names):
                break
            if given is None and not _is_footer(tail[: place + 1], names, data, request):
                break
            found += 1
        cut += 1
    if given is not None and found < given:
        raise InputError(f"data.footer_rows is {given}, which is more than this table can have.")
    return cut


def _is_footer(rows: Sequence[Row], names: Row, data: Sequence[Row], request: Request) -> bool:
    """Of the last of these rows."""
    row, width = rows[-1], filled(names) or len(names)
    column, first = next((place, cell) for place, cell in enumerate(row) if cell)
    others = [each for each in data if each != row]
    above = cells_at(others, column)
    if is_number(first) or any(names[:column]) or not others or first in above:
        return False

    short = len(row) < len(names)  # it would be an error as data
    among_numbers = column in number_columns(others)
    sparse = filled(row) <= max(1, width / 2)
    if sparse and width > 1 and _follows_a_gap(rows, width):
        return True
    if not (request.expects_footer or short):
        return False
    if _TOTAL.match(first) or _AVERAGE.match(first):
        # A full row may be a firm of that name. Its sums will tell, once the columns are typed.
        return among_numbers or filled(row) < min(map(filled, others))
    if not (request.expects_notes or short):
        return False
    if not sparse or sum(bool(_NOTE.match(cell)) for cell in above) > len(above) / 2:
        return False
    words, usual_words = len(first.split()), max((len(cell.split()) for cell in above), default=0)
    is_prose = (
        width > 1
        and not has_numbers(row)
        and (among_numbers or words >= max(_NOTE_WORDS, usual_words + 2))
    )
    counts_rows = short and re.fullmatch(r"\(?[\d,.]+ [^\W\d][\w ]*\)?", first) is not None
    return bool(_NOTE.match(first)) or is_prose or counts_rows


def _follows_a_gap(rows: Sequence[Row], width: int) -> bool:
    """A few sparse rows after an empty one are notes, whatever they say."""
    for above in reversed(rows[-_MOST_NOTE_ROWS:-1]):
        if not any(above):
            return True
        if filled(above) > width / 2:
            break
    return False


def ends_in_sums(frame: pd.DataFrame, earlier: Mapping[str, float]) -> bool:
    """Whether the last row holds the sums of the others, in most of its numbers.

    `earlier` has the sums of the file's rows before these.
    """
    if len(frame) < 3:
        return False
    last = frame.iloc[-1]
    labelled = any(_TOTAL.match(cell) for cell in last if isinstance(cell, str))
    numbers = [
        name for name, kind in frame.dtypes.items() if kind.kind in "fi" and pd.notna(last[name])
    ]
    sums = sum(
        _ends_in_sum(frame[name].to_numpy(), earlier.get(name, 0), labelled) for name in numbers
    )
    # In a few small numbers, one sum can be chance.
    return sums >= max(len(numbers) / 2, 1 if labelled or len(frame) > 20 else 2)


def _ends_in_sum(values: Floats, earlier: float, labelled: bool) -> bool:
    """Without a label, a sum must exceed every other value. Most columns fail that at once."""
    total = values[-1]
    for others in (values[:-1][:100], values[:-1]):
        if not labelled and np.any(np.abs(others) >= abs(total)):
            return False
    with np.errstate(all="ignore"):
        return bool(total and np.isclose(total, earlier + np.nansum(others), rtol=1e-3))


def subtotal_warnings(frame: pd.DataFrame) -> list[str]:
    return [
        f"Column '{name}' has the level '{level}'. If those rows are sums, filter them out."
        for name, cells in frame.select_dtypes("category").items()
        for level in islice(filter(_SUBTOTAL.match, map(str, cells.cat.categories)), 1)
    ]

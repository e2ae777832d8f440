"""What one text column holds, as far as its own cells tell."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyclust.base.arrays import Flags
from pyclust.base.errors import InputError
from pyclust.table.cells.dates import DateReading, order_of, possible_readings, read_dates, rivals
from pyclust.table.cells.numbers import PlainNumbers, WrittenNumbers
from pyclust.table.cells.spellings import BLANKS_AMONG_NUMBERS, Spellings, matches
from pyclust.table.columns import Kind
from pyclust.table.options import DATE_ORDERS, Decimal

Wanted = Kind | Literal["verbatim"]

_TRIAL_TEXTS = 1000
FEW_VALUES = 20


@dataclass(frozen=True)
class NumberCells:
    spellings: Spellings
    numbers: WrittenNumbers
    strays: Flags


@dataclass(frozen=True)
class DateCells:
    spellings: Spellings
    rivals: list[DateReading]
    strays: Flags


Survey = PlainNumbers | NumberCells | DateCells | Spellings


def survey(
    name: str,
    cells: pa.ChunkedArray,
    wanted: Wanted | None,
    codes: list[str],
    decimal: Decimal | None,
    date_format: str | None,
) -> Survey:
    """`codes` mean blank. A column that holds neither numbers nor dates comes back as spellings."""
    may_be_numbers = wanted in (None, "number") and not date_format
    if may_be_numbers and (plain := PlainNumbers.of(cells, codes, decimal)):
        return plain
    spellings = Spellings.of(cells)
    if wanted in ("category", "verbatim"):
        return spellings

    filled = ~spellings.among([*BLANKS_AMONG_NUMBERS, *codes])
    declared = bool(wanted or date_format)
    if may_be_numbers and (numbers := _numbers(spellings, filled, declared)):
        return numbers
    if (wanted != "number" or date_format) and (
        dates := _dates(name, spellings, filled, date_format, declared)
    ):
        return dates
    if declared:
        what = (
            "numbers" if may_be_numbers else "dates" + (f" as {date_format}" if date_format else "")
        )
        raise InputError(
            f"Column '{name}' should hold {what}, but has {spellings.examples(filled, most=2)}. "
            "Correct the cells, or the setting."
        )
    return spellings


def _numbers(spellings: Spellings, filled: Flags, declared: bool) -> NumberCells | None:
    trial = spellings.texts.filter(filled)[:_TRIAL_TEXTS]
    if not declared and len(trial) and WrittenNumbers.of(trial).readable.mean() < 0.5:
        return None
    numbers = WrittenNumbers.of(spellings.texts)
    readable = numbers.readable & filled
    if not declared and _are_codes(spellings.texts.filter(readable)):
        return None
    if not _accepted(spellings, filled, readable, declared):
        return None
    return NumberCells(spellings, numbers, filled & ~readable)


def _are_codes(numbers: pa.Array) -> bool:
    """Digits alone, with leading zeros that are more than one slip such as 07."""
    padded = numbers.filter(matches(numbers, r"^0\d+$"))
    is_slip = len(padded) == 1 and len(padded[0].as_py()) == 2 and len(numbers) > FEW_VALUES
    return len(padded) > 0 and not is_slip and bool(matches(numbers, r"^\d+$").all())


def _dates(
    name: str, spellings: Spellings, filled: Flags, date_format: str | None, declared: bool
) -> DateCells | None:
    texts = pc.if_else(filled, spellings.texts, None)
    if not filled.any():
        return DateCells(spellings, [read_dates(texts, "%Y")], filled)
    if date_format and date_format not in DATE_ORDERS:
        readings = [read_dates(texts, date_format)]
    else:
        readings = [
            each
            for each in possible_readings(texts)
            if date_format in (None, order_of(each.date_format))
        ]
    if not readings:
        return None

    best = readings[0]
    for other in readings[1:]:
        if (elsewhere := other.readable & ~best.readable).any():
            raise InputError(
                f"Column '{name}' mixes date formats: "
                f"{spellings.example(best.readable & ~other.readable)} "
                f"does not go with {spellings.example(elsewhere)}. Give all dates one format."
            )
    if not _accepted(spellings, filled, best.readable, declared):
        return None
    return DateCells(spellings, rivals(readings), filled & ~best.readable)


def _accepted(spellings: Spellings, filled: Flags, readable: Flags, declared: bool) -> bool:
    """Whether the other texts are strays, rather than a sign that the column holds categories."""
    strays = filled & ~readable
    if declared or not strays.any():
        return bool(readable.any() or not strays.any())
    values = np.count_nonzero(readable)
    if values > FEW_VALUES and np.count_nonzero(strays) <= values / 5:
        return True
    # With few values, as in 1, 2, 3 and 4+, taking them all as levels loses nothing.
    rows = spellings.rows_with(filled)
    return spellings.rows_with(strays) <= min(max(3, rows / 100), rows / 4)

"""Types the text columns of a table. Where a column's own cells leave a doubt, the spec decides,
then the other columns, then the formats that a model has stored. Failing those, it is an error."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyclust.base.arrays import Flags
from pyclust.base.errors import InputError
from pyclust.base.wording import counted, quoted
from pyclust.table.cells.dates import order_of
from pyclust.table.cells.levels import doubtful_blanks, to_levels
from pyclust.table.cells.numbers import PlainNumbers, WrittenNumbers
from pyclust.table.cells.spellings import Spellings, is_among
from pyclust.table.cells.survey import FEW_VALUES, DateCells, NumberCells, Survey, Wanted, survey
from pyclust.table.convert import level_name
from pyclust.table.options import CellOptions, Decimal, for_column


@dataclass(frozen=True)
class Clues:
    """What a source has seen, beyond the text that it hands over."""

    decimal: Decimal | None = None  # the sign in the numbers that it has parsed itself
    uses_na: bool = False  # for the blanks among those
    delimiter: str | None = None  # semicolons suggest decimal commas, and commas speak against them


@dataclass
class Doubts:
    """What further rows of the table might overturn."""

    decimals: dict[str, Decimal] = field(default_factory=dict)
    assumed: set[str] = field(default_factory=set)  # a format that the column's cells do not show
    with_strays: set[str] = field(default_factory=set)  # among so few values that it may be text
    uses_na: bool = False


@dataclass(frozen=True)
class Interpretation:
    table: pa.Table
    options: CellOptions  # with every guess filled in
    warnings: list[str]
    doubts: Doubts


def is_text(cells: pa.ChunkedArray) -> bool:
    return cells.type in (pa.string(), pa.large_string(), pa.string_view())


def is_number(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def interpret(
    table: pa.Table,
    options: CellOptions,
    wanted: Mapping[str, Wanted],
    *,
    stored: CellOptions | None = None,
    clues: Clues | None = None,
) -> Interpretation:
    stored = stored or CellOptions()

    def look_at(name: str) -> Survey | None:
        cells, kind = table[name], wanted.get(name)
        date_format = for_column(options.date_formats, name)
        # Parquet's dictionaries hold levels as they were typed. An order shows that they are tidy.
        if (
            pa.types.is_dictionary(cells.type)
            and not (cells.type.ordered or date_format)
            and kind in (None, "category")
        ):
            return Spellings.of(cells)
        is_date = pa.types.is_temporal(cells.type)
        if kind == "number" and pa.types.is_boolean(cells.type):
            cells = cells.cast(pa.int8()).cast(pa.string())
        # Such as 20240131, or a column of nothing but blanks.
        if not is_date and (
            date_format or kind == "date" or (kind == "number" and not is_number(cells))
        ):
            cells = cells.cast(pa.string())
        if not is_text(cells):
            return None
        look = partial(
            survey,
            name,
            cells.cast(pa.string()),
            kind,
            blank_codes(options, name),
            for_column(options.decimal, name),
        )
        try:
            return look(date_format)
        except InputError:
            if date_format or not (earlier := for_column(stored.date_formats, name)):
                raise
            return look(earlier)

    with ThreadPoolExecutor(pa.cpu_count()) as threads:  # Arrow releases the GIL
        surveys = dict(
            zip(table.column_names, threads.map(look_at, table.column_names), strict=True)
        )
    judge = _Judge(surveys, options, wanted, stored, clues or Clues())
    columns = [judge.column(name, table[name]) for name in table.column_names]
    return Interpretation(
        pa.table(columns, names=table.column_names), judge.guesses(), judge.warnings, judge.doubts
    )


def blank_codes(options: CellOptions, name: str) -> list[str]:
    return [level_name(code) for code in for_column(options.missing, name) or []]


def _shown_decimal(found: Survey | None) -> Decimal | None:
    if isinstance(found, NumberCells):
        return found.numbers.decimal
    return found.decimal if isinstance(found, PlainNumbers) else None


def _uses_na(found: Survey | None) -> bool:
    if isinstance(found, NumberCells | DateCells):
        return bool(found.spellings.among(["NA"]).any())
    return isinstance(found, PlainNumbers) and found.has_na


def _only(values: set[Any]) -> Any:
    return next(iter(values)) if len(values) == 1 else None


class _Judge:
    def __init__(
        self,
        surveys: dict[str, Survey | None],
        options: CellOptions,
        wanted: Mapping[str, Wanted],
        stored: CellOptions,
        clues: Clues,
    ) -> None:
        self._surveys, self._options, self._wanted, self._stored = surveys, options, wanted, stored
        self._clues = clues
        self._file_decimal = _only({clues.decimal, *map(_shown_decimal, surveys.values())} - {None})
        self.doubts = Doubts(uses_na=clues.uses_na or any(map(_uses_na, surveys.values())))
        self._decimals = self.doubts.decimals
        self._date_formats: dict[str, str] = {}
        self._blanks: dict[str, list[str]] = {}
        self.warnings: list[str] = []

    def guesses(self) -> CellOptions:
        missing = self._options.missing
        if self._blanks:
            codes = {
                name: [*(for_column(missing, name) or []), *self._blanks.get(name, [])]
                for name in self._surveys
            }
            missing = {name: each for name, each in codes.items() if each}
        return CellOptions(
            decimal=_only(set(self._decimals.values())) or self._decimals or self._options.decimal,
            date_formats=self._date_formats,
            missing=missing,
            case_sensitive=self._options.case_sensitive,
        )

    def column(self, name: str, cells: pa.ChunkedArray) -> Any:
        match found := self._surveys[name]:
            case Spellings():
                return self._text(name, found)
            case DateCells():
                return self._dates(name, found)
            case NumberCells():
                cells = self._numbers(name, found)
            case None if self._clues.decimal:
                self._decimals[name] = self._clues.decimal
            case PlainNumbers():
                cells = found.values
                if found.decimal:
                    self._decimals[name] = found.decimal
        if self._wanted.get(name) != "verbatim":
            return _without(cells, blank_codes(self._options, name))
        # pandas would turn whole numbers with a blank into floats, which lose digits.
        is_at_risk = pa.types.is_integer(cells.type) and cells.null_count
        return cells.cast(pa.string()) if is_at_risk else cells

    def _text(self, name: str, spellings: Spellings) -> pa.Array:
        if self._wanted.get(name) == "verbatim":
            return spellings.texts.take(spellings.codes)
        guessed = [] if name in self._wanted else doubtful_blanks(spellings, self.doubts.uses_na)
        if guessed:
            self._blanks[name] = guessed
        case_sensitive = bool(for_column(dict.fromkeys(self._options.case_sensitive, True), name))
        column, merged = to_levels(
            spellings, blank_codes(self._options, name) + guessed, case_sensitive=case_sensitive
        )
        if merged:
            self.warnings.append(
                f"In '{name}', {merged}. If they differ, list the column under data.case_sensitive."
            )
        return column

    def _numbers(self, name: str, cells: NumberCells) -> pa.Array:
        numbers, spellings = cells.numbers, cells.spellings
        decimal = self._decimal(name, cells) if numbers.ambiguous.any() else numbers.decimal
        if decimal:
            self._decimals[name] = decimal

        values = numbers.values(decimal or ".")
        values[spellings.among(blank_codes(self._options, name))] = np.nan
        bare = np.abs(values[~numbers.percent])
        if numbers.percent.any() and (bare > 0).any() and not (bare > 1).any():
            raise InputError(
                f"Column '{name}' has both {spellings.example(numbers.percent)} "
                "with a percent sign, and fractions without one. Write them all one way."
            )
        if len(numbers.signs) > 1:
            signs = quoted(sorted(numbers.signs))
            self.warnings.append(
                f"Column '{name}' mixes the units {signs}, which are not converted."
            )
        self._report_strays(name, "number", spellings, cells.strays)
        return pa.array(values[spellings.codes])

    def _decimal(self, name: str, cells: NumberCells) -> Decimal:
        """For a column with numbers like 1.200."""
        if decided := for_column(self._options.decimal, name) or cells.numbers.decimal:
            return decided
        self.doubts.assumed.add(name)
        stored, example = (
            for_column(self._stored.decimal, name),
            cells.spellings.example(cells.numbers.ambiguous),
        )
        if stored and (isinstance(self._stored.decimal, dict) or not self._file_decimal):
            return stored  # where columns had their own signs, the others show nothing
        if self._file_decimal == "," == self._clues.delimiter:
            self.warnings.append(
                f"In '{name}', {example} was read with a decimal comma, as other columns have one. "
                "If that is wrong, set data.decimal."
            )
        if not self._file_decimal and self._clues.delimiter == ";":
            raise InputError(
                f"Column '{name}' has only numbers like {example}, whose mark may be a decimal "
                "sign or part the thousands. Set data.decimal to the decimal sign, '.' or ','."
            )
        return self._file_decimal or "."

    def _dates(self, name: str, cells: DateCells) -> pa.Array:
        by_order = {order_of(each.date_format): each for each in cells.rivals}
        reading = cells.rivals[0]
        if len(by_order) > 1:
            self.doubts.assumed.add(name)
            stored = for_column(self._stored.date_formats, name)
            order = _only(self._decided_date_orders() & set(by_order)) or (
                stored and order_of(stored)
            )
            if order not in by_order:
                raise InputError(
                    f"Column '{name}' has only dates like "
                    f"{cells.spellings.example(reading.readable)}, "
                    f"which can be read in more than one order. Set data.date_formats.{name} to "
                    f"{' or '.join(by_order)}."
                )
            reading = by_order[order]
        if reading.readable.any():
            self._date_formats[name] = reading.date_format
        self._report_strays(name, "date", cells.spellings, cells.strays)
        return pa.array(reading.values[cells.spellings.codes])

    def _decided_date_orders(self) -> set[str]:
        """Of the columns in which the order of day and month could have been in doubt."""
        decided = [
            each.rivals[0].date_format
            for each in self._surveys.values()
            if isinstance(each, DateCells) and len(each.rivals) == 1
        ]
        return {
            order_of(each)
            for each in decided
            if each[:2] in ("%d", "%m") and {"%d", "%m"} <= {each[:2], each[3:5]}
        }

    def _report_strays(self, name: str, kind: str, spellings: Spellings, strays: Flags) -> None:
        if rows := spellings.rows_with(strays):
            if len(spellings.texts) <= 2 * FEW_VALUES:
                self.doubts.with_strays.add(name)
            self.warnings.append(
                f"In '{name}', {counted(rows, 'cell')} with no {kind} became blank: "
                f"{spellings.examples(strays)}. Correct them, or list them under data.missing."
            )


def _without(cells: Any, codes: list[str]) -> Any:
    """Blanks the cells of a typed column that equal one of the codes."""
    if not codes:
        return cells
    if pa.types.is_dictionary(cells.type):
        texts = cells.cast(pa.string())
        return pc.if_else(is_among(texts, codes), None, texts).dictionary_encode()
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return pc.if_else(is_among(pc.strftime(cells, "%Y-%m-%d"), codes), None, cells)
    if not is_number(cells):
        return cells
    numbers = WrittenNumbers.of(pa.array(codes)).values(".")
    values = cells.cast(pa.float64(), safe=False)
    return pc.if_else(pc.is_in(values, pa.array(numbers)), None, cells)

"""Numbers as people write them: with either decimal sign, groups, currencies and percent signs."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyclust.base.arrays import Flags
from pyclust.table.cells.spellings import BLANKS_AMONG_NUMBERS, flags, is_among, matches
from pyclust.table.options import Decimal

_SIGN = "[-+\N{MINUS SIGN}\N{EN DASH}]?"
_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR"
    r"|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč|元|円"
)
_NUMBER = (
    rf"^(?P<open>\(?)(?P<sign>{_SIGN}) ?(?P<before>{_CURRENCY}|) ?(?P<inner>{_SIGN})"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*[\d.,])?)(?P<exponent>(?:[eE][-+]?\d+)?)"  # noqa: RUF001
    rf" ?(?P<after>{_CURRENCY}|%|)(?P<close>[)-]?)$"
)
_GROUPS = r"[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}"  # India groups by two above the thousands
_SPACED = _GROUPS.format("['’ ]")  # noqa: RUF001
_WITH_DOT = rf"^(?:\d*|{_GROUPS.format(',')}|{_SPACED})(?:\.\d*)?$"
_WITH_COMMA = rf"^(?:\d*|{_GROUPS.format('[.]')}|{_SPACED})(?:,\d*)?$"
_EITHER_WAY = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_INFINITY = r"(?i)(\binf|\binfinity|∞)$"
_HEAD = 200


@dataclass(frozen=True)
class PlainNumbers:
    """The quick way, for a column that needs nothing but a cast."""

    values: pa.ChunkedArray
    decimal: Decimal | None  # the sign that the column shows
    has_na: bool = False

    @classmethod
    def of(cls, cells: pa.ChunkedArray, codes: list[str], given: Decimal | None) -> Self | None:
        """None if the column needs a closer look. Its first cells tell which casts to try."""
        blanks = [*BLANKS_AMONG_NUMBERS, *codes]
        head = _without_blanks(cells[:_HEAD], blanks)
        decimal: Decimal = "," if _any_contains(head, ",") else "."
        if _cast(head, decimal) is None or (
            (given or decimal) != decimal and matches(head, "[.,]").any()
        ):
            return None
        shows_sign = (matches(head, "[.,]") & ~matches(head, _EITHER_WAY)).any()

        # The blanks of the first cells are mostly all that there are, and far quicker to look for.
        seen = cells[:_HEAD].filter(head.is_null()).drop_null().unique().to_pylist()
        masked = (
            pc.if_else(reduce(pc.or_, (pc.equal(cells, each) for each in seen)), None, cells)
            if seen
            else cells
        )
        values, has_na = _cast(masked, decimal, whole=not shows_sign), "NA" in seen
        if values is None:
            has_na = bool(pc.any(pc.equal(cells, "NA")).as_py())
            values = _cast(_without_blanks(cells, blanks), decimal, whole=not shows_sign)
        return None if values is None else cls(values, decimal if shows_sign else None, has_na)


def _without_blanks(cells: pa.ChunkedArray, blanks: list[str]) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(is_among(cells, blanks), None, cells)


def _any_contains(cells: pa.ChunkedArray, text: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


def _cast(
    cells: pa.ChunkedArray, decimal: Decimal, *, whole: bool = False
) -> pa.ChunkedArray | None:
    if decimal == ",":
        if whole or _any_contains(cells, "."):
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        values = cells.cast(pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return None
    # 01067 and 0x1F are codes, though they cast.
    if (
        whole
        and pc.any(
            pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
        ).as_py()
    ):
        return None
    return values


@dataclass(frozen=True)
class WrittenNumbers:
    """Distinct texts, taken apart. Arrays have an entry per text."""

    digits: pa.Array
    exponents: pa.Array
    negative: Flags
    with_dot: Flags  # whether it is a number if the decimal sign is a dot
    with_comma: Flags
    percent: Flags
    signs: set[str] = field(default_factory=set)  # currencies and percent

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), _INFINITY, "1e999")
        parts = pc.extract_regex(texts, _NUMBER)
        opening, sign, before, inner, digits, exponent, after, closing = parts.flatten()
        marks = pc.binary_join_element_wise(opening, sign, inner, closing, "")
        well_signed = matches(marks, rf"^({_SIGN}|\(\))$")
        return cls(
            digits,
            exponent,
            negative=matches(marks, r"[^+]"),
            with_dot=matches(digits, _WITH_DOT) & well_signed,
            with_comma=matches(digits, _WITH_COMMA) & well_signed,
            percent=flags(pc.equal(after, "%")),
            signs={*before.unique().to_pylist(), *after.unique().to_pylist()} - {"", None},
        )

    @property
    def readable(self) -> Flags:
        return self.with_dot | self.with_comma

    @property
    def ambiguous(self) -> Flags:
        """Such as 1.200."""
        return self.with_dot & self.with_comma & matches(self.digits, "[.,]")

    @property
    def decimal(self) -> Decimal | None:
        """The sign that most texts need."""
        dots, commas = np.count_nonzero(self.with_dot), np.count_nonzero(self.with_comma)
        return None if dots == commas else "." if dots > commas else ","

    def values(self, decimal: Decimal) -> np.ndarray:
        """NaN where a text is no number. A text that is a number only one way is read that way."""
        by_comma = self.with_comma & (~self.with_dot | (decimal == ","))
        plain = pc.if_else(
            by_comma,
            pc.replace_substring(pc.replace_substring_regex(self.digits, r"[^\d,]", ""), ",", "."),
            pc.replace_substring_regex(self.digits, r"[^\d.]", ""),
        )
        plain = pc.if_else(
            self.readable, pc.binary_join_element_wise(plain, self.exponents, ""), None
        )
        sizes = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(self.negative, -sizes, sizes)

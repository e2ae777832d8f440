"""What a rule asks of one column, as a test and in words."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from pyclust.base.records import Record
from pyclust.expression.tree import Expression, Lookup, call, column


class Range(Record):
    """From `low` to under `high`. A split has only `high`, and not even that if it parts blanks."""

    kind: Literal["range"] = "range"
    column: str
    low: float | None = None
    high: float | None = None
    numbers: bool = True  # whether any number passes
    blank: bool

    def negated(self) -> Self:
        """Of a split."""
        return self.replace(
            low=self.high, high=None, numbers=self.high is not None, blank=not self.blank
        )

    def narrowed(self, other: Self) -> Self:
        return self.replace(
            low=max((each for each in (self.low, other.low) if each is not None), default=None),
            high=min((each for each in (self.high, other.high) if each is not None), default=None),
            numbers=self.numbers and other.numbers,
            blank=self.blank and other.blank,
        )

    def test(self) -> Expression:
        value = column(self.column)
        is_blank = call("is_blank", value)
        if not self._has_numbers:
            return is_blank
        bounds = [
            *([] if self.low is None else [call("greater_equal", value, self.low)]),
            *([] if self.high is None else [call("less", value, self.high)]),
        ]
        inside = all_of(bounds or [call("not", is_blank)])
        return call("or", inside, is_blank) if self.blank else inside

    def text(self, *, names_blanks: bool) -> str:
        name, low, high = self.column, self.low, self.high
        if not self._has_numbers:
            return f"{name} is blank"
        if high is not None:
            text = f"{name} < {_number(high)}"
            text = text if low is None else f"{_number(low)} <= {text}"
        else:
            text = f"{name} is not blank" if low is None else f"{name} >= {_number(low)}"
        return _or_blank(text, self.blank and names_blanks)

    @property
    def _has_numbers(self) -> bool:
        return self.numbers and (self.low is None or self.high is None or self.low < self.high)


class Levels(Record):
    kind: Literal["levels"] = "levels"
    column: str
    passing: list[str]
    failing: list[str]
    others: bool = False  # whether a level in neither list passes
    has_others: bool  # whether training had such levels, which were too rare to list
    blank: bool

    def negated(self) -> Self:
        return self.replace(
            passing=self.failing, failing=self.passing, others=not self.others, blank=not self.blank
        )

    def narrowed(self, other: Self) -> Self:
        return self.replace(
            passing=[level for level in self.passing if level not in other.failing],
            failing=sorted({*self.failing, *other.failing}),
            others=self.others and other.others,
            blank=self.blank and other.blank,
        )

    def test(self) -> Expression:
        return Lookup(
            argument=column(self.column),
            values=dict.fromkeys(self.passing, 1.0) | dict.fromkeys(self.failing, 0.0),
            otherwise=float(self.others),
            blank=float(self.blank),
        )

    def text(self, *, names_blanks: bool) -> str:
        name, blank = self.column, self.blank and names_blanks
        if self.others and (self.has_others or len(self.failing) < len(self.passing)):
            if not self.failing:
                return _or_blank(f"{name} is not blank", blank)
            return _or_blank(f"{name} {_among(self.failing, 'is not', 'not in')}", blank)
        if not self.passing:
            return f"{name} is blank"
        return _or_blank(f"{name} {_among(self.passing, 'is', 'in')}", blank)


Condition = Annotated[Range | Levels, Field(discriminator="kind")]


def all_of(tests: Sequence[Expression]) -> Expression:
    return tests[0] if len(tests) == 1 else call("and", *tests)


def _number(value: float) -> str:
    if value and not -6 <= math.log10(abs(value)) < 15:
        return repr(value)
    return np.format_float_positional(value, trim="-")


def _among(levels: list[str], for_one: str, for_several: str) -> str:
    names = [
        level if re.fullmatch(r"(?!blank$)[\w.+/-]+", level) else f'"{level}"' for level in levels
    ]
    return f"{for_one} {names[0]}" if len(names) == 1 else f"{for_several} {{{', '.join(names)}}}"


def _or_blank(text: str, blank: bool) -> str:
    return f"({text} or blank)" if blank else text

"""A piece of SQL with what is known about its values, which shows what guards it needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from pyclust.expression.sql_syntax import Node
from pyclust.table.batches import LARGEST_NUMBER

TINIEST = math.ulp(0)


@dataclass(frozen=True)
class Span:
    """Where numbers can lie. The default is that of a table's column."""

    low: float = -LARGEST_NUMBER
    high: float = LARGEST_NUMBER
    least: float = TINIEST  # no number but 0 is nearer to 0

    @classmethod
    def of(cls, numbers: Sequence[float]) -> Self:
        sizes = [abs(each) for each in numbers if each]
        return cls(min(numbers, default=0), max(numbers, default=0), min(sizes, default=1))

    @classmethod
    def covering(cls, spans: Sequence[Self]) -> Self:
        return cls(
            min(each.low for each in spans),
            max(each.high for each in spans),
            min(each.least for each in spans),
        )

    @property
    def most(self) -> float:
        return max(-self.low, self.high)

    @property
    def has_zero(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def nearest(self) -> float:
        """How near to 0 a number other than 0 can be."""
        return max(self.least, self.low, -self.high, TINIEST)

    def __neg__(self) -> Span:
        return Span(-self.high, -self.low, self.least)


@dataclass(frozen=True)
class Value:
    """A "double" is a double in the database too. A "number" may have any numeric type, and "text"
    any type at all. Numbers that serve as levels stay numbers, and dates are numbers of days."""

    sql: Node
    form: Literal["double", "number", "integer", "truth", "text"]
    span: Span = Span()
    nullable: bool = True
    is_date: bool = False
    constant: float | str | None = None
    levels: tuple[str, ...] | None = None  # all that a text can be, if the query itself wrote it
    case_sensitive: bool = False

    def but(self, sql: Node) -> Value:
        return replace(self, sql=sql, constant=None)


def truth(sql: Node, *, nullable: bool = True) -> Value:
    return Value(sql, "truth", Span(0, 1, 1), nullable)


def any_nullable(values: Sequence[Value]) -> bool:
    return any(each.nullable for each in values)

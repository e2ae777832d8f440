"""The nodes of an expression. Blanks behave as NULL does in SQL."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from pyclust.base.records import Record

# fmt: off
Function = Literal[
    "add", "subtract", "multiply", "divide", "floor_divide", "modulo", "power", "negate", "abs",
    "sqrt", "log", "exp", "floor", "ceil", "min", "max", "less", "less_equal", "greater",
    "greater_equal", "equal", "not_equal", "in", "and", "or", "not", "if", "is_blank", "coalesce",
    "category", "arg_max",
]
# fmt: on


class Column(Record):
    node: Literal["column"] = "column"
    name: str


class Constant(Record):
    node: Literal["constant"] = "constant"
    value: float | str


class Call(Record):
    """`add` and `multiply` take any number of arguments. `category` turns a number into a level.

    `if` takes a test and a value any number of times, and last the value for when none holds.
    `arg_max` gives the place, from 0, of the first of its highest arguments.
    """

    node: Literal["call"] = "call"
    function: Function
    arguments: list[Expression]


class Lookup(Record):
    """A number or a text for each level."""

    node: Literal["lookup"] = "lookup"
    argument: Expression
    values: dict[str, float] | dict[str, str]
    otherwise: float | str | None = None  # for any other level
    blank: float | str | None = None


class Bins(Record):
    """The label of the interval that a number lies in. An edge belongs to the interval above it."""

    node: Literal["bins"] = "bins"
    argument: Expression
    edges: list[float]
    labels: list[str]


Expression = Annotated[Column | Constant | Call | Lookup | Bins, Field(discriminator="node")]


def column(name: str) -> Column:
    return Column(name=name)


def call(function: Function, *arguments: Expression | float | str) -> Call:
    nodes = [
        Constant(value=each) if isinstance(each, float | int | str) else each for each in arguments
    ]
    return Call(function=function, arguments=nodes)


def columns_in(expression: Expression) -> Iterator[str]:
    match expression:
        case Column():
            yield expression.name
        case Call():
            for argument in expression.arguments:
                yield from columns_in(argument)
        case Lookup() | Bins():
            yield from columns_in(expression.argument)

"""Small builders of sqlglot's nodes. They copy nothing, so a node may have several parents."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from sqlglot import exp

from pyclust.base.errors import InputError
from pyclust.expression.sql_dialects import Dialect

Node = Any  # sqlglot's base class has had several names

# SQLite limits an expression's depth and a function's arguments. The core also adds 48 at a time.
MOST_TERMS = 48


def function(name: str, *arguments: Node) -> Node:
    """As it is written. sqlglot would adapt the functions that it knows, and their NULLs."""
    return exp.Anonymous(this=name, expressions=list(arguments))


def enclosed(node: Node) -> Node:
    is_operation = isinstance(node, exp.Binary | exp.In | exp.Not | exp.Neg)
    return exp.Paren(this=node) if is_operation else node


def binary(operator: type[Node], left: Node, right: Node) -> Node:
    return chain(operator, [left, right])


def chain(operator: type[Node], terms: Sequence[Node]) -> Node:
    """Such as a + b + c. A long chain is cut into groups."""
    if len(terms) > MOST_TERMS:
        return chain(operator, [chain(operator, group) for group in groups(terms)])

    def operand(term: Node) -> Node:
        if operator in (exp.And, exp.Or):
            return enclosed(term) if isinstance(term, exp.Connector) else term
        is_product = operator in (exp.Add, exp.Sub) and isinstance(term, exp.Mul | exp.Div)
        return term if is_product else enclosed(term)

    options = {"typed": True} if operator is exp.Div else {}  # or sqlglot would add casts
    operands = map(operand, terms) if len(terms) > 1 else terms
    return reduce(lambda left, right: operator(this=left, expression=right, **options), operands)


def all_of(tests: Sequence[Node]) -> Node:
    return chain(exp.And, tests)


def groups(terms: Sequence[Any]) -> list[Sequence[Any]]:
    return [terms[start : start + MOST_TERMS] for start in range(0, len(terms), MOST_TERMS)]


def case(
    branches: Iterable[tuple[Node, Node]], otherwise: Node = None, *, subject: Node = None
) -> Node:
    if not (choices := [exp.If(this=test, true=value) for test, value in branches]):
        return otherwise or exp.Null()
    return exp.Case(this=subject and enclosed(subject), ifs=choices, default=otherwise)


def cast(node: Node, type_name: str) -> Node:
    return exp.Cast(this=node, to=exp.DataType.build(type_name))


def negation(test: Node) -> Node:
    return exp.Not(this=test if isinstance(test, exp.In | exp.Is) else enclosed(test))


def is_null(node: Node) -> Node:
    return exp.Is(this=enclosed(node), expression=exp.Null())


def among(node: Node, choices: Sequence[Node]) -> Node:
    """NULL for a NULL, even without choices."""
    if not choices:
        return binary(exp.NEQ, node, node)
    return exp.In(this=enclosed(node), expressions=list(choices))


def identifier(name: str) -> Node:
    return exp.Identifier(this=_writable(name), quoted=True)


def string(text: str) -> Node:
    return exp.Literal(this=_writable(text), is_string=True)


def _writable(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}. Remove it and fit again.")
    return text


def whole(number: float) -> Node:
    return exp.Literal(this=str(int(number)), is_string=False)


def decimal(number: float, dialect: Dialect) -> Node:
    """A literal that the database reads as exactly this double."""
    digits = repr(float(number))
    if dialect == "sqlite" and not (abs(number) < 1e11 and round(number, 4) == number):
        # SQLite rounds twice, and so misreads a few numbers in their shortest spelling.
        digits = f"{number:#.17g}"
    if dialect in ("duckdb", "spark") and "e" not in digits:
        digits = f"{digits.removesuffix('.0')}e0"  # or it would be a DECIMAL
    return exp.Literal(this=digits, is_string=False)


def plain(number: float, dialect: Dialect) -> Node:
    """A literal to compare with a column of any numeric type, as short as is exact."""
    if abs(number) < 2**24 and float(np.float32(number)) == number == round(number, 4):
        return exp.Literal(this=repr(float(number)).removesuffix(".0"), is_string=False)
    return decimal(number, dialect)

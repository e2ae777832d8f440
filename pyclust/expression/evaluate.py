"""Expressions on whole columns. Truth is 1, 0 or blank, and an infinite result is blank."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.execution import workers
from pyclust.expression import tree
from pyclust.expression.tree import Bins, Call, Constant, Expression, Lookup, columns_in
from pyclust.table.columns import Categories, Column, Dates, Numbers, Table, stack_columns
from pyclust.table.convert import as_categories, level_name
from pyclust.table.names import find_levels, level_key, unpadded_key

_UNARY: dict[str, Any] = {
    "negate": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
    "floor": np.floor,
    "ceil": np.ceil,
    "not": lambda values: 1 - _truth(values),
}
_FOLDED: dict[str, Any] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "floor_divide": np.floor_divide,
    "modulo": np.mod,
    "power": lambda a, b: np.where(np.isnan(a + b), np.nan, a**b),  # NumPy has NaN^0 = 1
    "min": np.minimum,
    "max": np.maximum,
    "and": lambda a, b: np.where((a == 0) | (b == 0), 0, _truth(a) * _truth(b)),
    "or": lambda a, b: np.where((_truth(a) == 1) | (_truth(b) == 1), 1, a + b),
}
_COMPARISONS: dict[str, Any] = {
    name: getattr(np, name)
    for name in ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
}


def evaluate(expression: Expression, table: Table) -> Column:
    with np.errstate(all="ignore"):
        return _evaluate(expression, table)


def holds(test: Expression, table: Table) -> Flags:
    """Where a test is true, and neither false nor blank."""
    with np.errstate(all="ignore"):
        return _truth(_numbers(test, table)) == 1


def _evaluate(expression: Expression, table: Table) -> Column:
    match expression:
        case tree.Column():
            return table.columns[expression.name]
        case Constant(value=str() as text):
            return Categories(np.zeros(table.rows, np.int8), [text])
        case Constant():
            return Numbers(np.broadcast_to(expression.value, table.rows))
        case Lookup():
            return _look_up(expression, as_categories(_evaluate(expression.argument, table)))
        case Bins():
            values = _numbers(expression.argument, table)
            codes = _core.bin_numbers(values, expression.edges, workers("Binning numbers"))
            return Categories(codes, expression.labels)
    return _call(expression, table)


def _call(expression: Call, table: Table) -> Column:
    function, arguments = expression.function, expression.arguments
    if function in _UNARY:
        return _finite(_UNARY[function](_numbers(arguments[0], table)))
    if function in _FOLDED:
        return _finite(reduce(_FOLDED[function], (_numbers(each, table) for each in arguments)))
    if function in _COMPARISONS:
        return Numbers(_compare(function, *arguments, table=table))
    if function == "in":
        tests = (_compare("equal", arguments[0], each, table=table) for each in arguments[1:])
        return Numbers(reduce(_FOLDED["or"], tests))
    if function == "if":
        *values, result = _alike([*arguments[1::2], arguments[-1]], table)
        for test, value in reversed(list(zip(arguments[:-1:2], values, strict=True))):
            result = _choose(holds(test, table), value, result)
        return result
    if function == "arg_max":
        scores = np.array([_numbers(each, table) for each in arguments])
        return Numbers(np.where(np.isnan(scores).any(axis=0), np.nan, scores.argmax(axis=0)))

    first, *others = _alike(arguments, table)
    if function == "coalesce":
        return reduce(lambda kept, spare: _choose(kept.blanks, spare, kept), others, first)
    return as_categories(first) if function == "category" else Numbers(first.blanks.astype(float))


def _truth(values: Floats) -> Floats:
    return np.sign(np.abs(values))


def _finite(values: Floats) -> Numbers:
    infinite = np.isinf(values)
    return Numbers(np.where(infinite, np.nan, values) if infinite.any() else values)


def _numbers(expression: Expression, table: Table) -> Floats:
    return _as_numbers(_evaluate(expression, table), expression)


def _as_numbers(column: Column, expression: Expression) -> Floats:
    """Flags, and levels that are all numbers, count as numbers."""
    if isinstance(column, Numbers):
        return column.values.astype(np.float64, copy=False)
    keys = pd.Series([level_key(level) for level in column.levels], dtype=object)
    values = pd.to_numeric(keys, errors="coerce").to_numpy(np.float64)
    if np.isnan(values).any():
        source = next((f"'{name}' holds" for name in columns_in(expression)), "this is")
        example = column.levels[int(np.argmax(np.isnan(values)))]
        raise InputError(f"Arithmetic needs numbers, but {source} text such as '{example}'.")
    return np.r_[values, np.nan][column.codes]


def _compare(function: str, *sides: Expression, table: Table) -> Floats:
    columns = _alike(sides, table)
    blank = columns[0].blanks | columns[1].blanks
    if function in ("equal", "not_equal") and any(isinstance(each, Categories) for each in columns):
        codes: dict[str, int] = {}
        values: list[Floats | Integers] = [
            np.array(
                [*(codes.setdefault(unpadded_key(level), len(codes)) for level in each.levels), -1]
            )[each.codes]
            for each in map(as_categories, columns)
        ]
    else:
        values = [_as_numbers(*each) for each in zip(columns, sides, strict=True)]
    return np.where(blank, np.nan, _COMPARISONS[function](*values))


def _alike(expressions: Sequence[Expression], table: Table) -> list[Column]:
    """Values that are compared or stand in for each other. Beside a date, a constant is a date."""
    columns = [_evaluate(each, table) for each in expressions]
    if not any(isinstance(each, Dates) for each in columns):
        return columns
    pairs = zip(expressions, columns, strict=True)
    return [
        Dates(np.broadcast_to(days_of(each), table.rows)) if isinstance(each, Constant) else column
        for each, column in pairs
    ]


def days_of(constant: Constant) -> float:
    """Of a constant that stands beside a date."""
    text = constant.value if isinstance(constant.value, str) else ""
    date = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if pd.isna(date):
        raise InputError(
            f"{level_name(constant.value)} stands beside a date, "
            "so write it like '2024-01-31', with quotes."
        )
    return date.timestamp() / 86400


def _choose(condition: Flags, then: Column, otherwise: Column) -> Column:
    if isinstance(then, Numbers) and isinstance(otherwise, Numbers):
        values = np.where(condition, then.values.astype(np.float64), otherwise.values)
        return replace(then, values=values) if then.kind == otherwise.kind else Numbers(values)
    both = stack_columns([as_categories(otherwise), as_categories(then)])
    return both.take(np.arange(len(condition)) + len(condition) * condition)


def _look_up(lookup: Lookup, column: Categories) -> Column:
    known: Sequence[Any] = list(lookup.values.values())
    places = find_levels(column.levels, list(lookup.values))
    results: list[Any] = [
        *(lookup.otherwise if place is None else known[place] for place in places),
        lookup.blank,
    ]
    if any(isinstance(each, str) for each in (*known, lookup.otherwise)):
        return Categories.named(
            np.where(column.blanks, np.int32(len(places)), column.codes), results
        )
    return Numbers(np.array(results, dtype=np.float64)[column.codes])

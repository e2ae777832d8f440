"""Expressions as SQL that gives what `evaluate` gives."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from pyclust.base.errors import InputError
from pyclust.expression import sql_syntax as syntax
from pyclust.expression.evaluate import days_of, evaluate
from pyclust.expression.sql_arithmetic import Arithmetic
from pyclust.expression.sql_levels import Spellings, as_text, folded, key, number_in
from pyclust.expression.sql_query import Query
from pyclust.expression.sql_syntax import Node, binary, case, cast, is_null, negation, whole
from pyclust.expression.sql_values import Span, Value, any_nullable, truth
from pyclust.expression.tree import Bins, Call, Column, Constant, Expression, Lookup, columns_in
from pyclust.table.columns import Categories, Table
from pyclust.table.convert import level_name
from pyclust.table.names import find_levels

_COMPARISONS: dict[str, type[Node]] = {
    "less": exp.LT,
    "less_equal": exp.LTE,
    "greater": exp.GT,
    "greater_equal": exp.GTE,
    "equal": exp.EQ,
    "not_equal": exp.NEQ,
}
_CONNECTORS: dict[str, type[Node]] = {"and": exp.And, "or": exp.Or}
_EXACT_INTEGERS = 2**53


class Renderer:
    def __init__(self, query: Query, columns: Mapping[str, Value]) -> None:
        self._query, self._dialect, self._columns = query, query.dialect, dict(columns)
        self._arithmetic = Arithmetic(query)

    def define(self, columns: Mapping[str, Expression]) -> None:
        """Adds or replaces columns. All of the expressions read the columns as they were."""
        self._columns |= {
            name: self._query.shared(self._value(each)) for name, each in columns.items()
        }

    def condition(self, test: Expression) -> Node:
        """True where the test holds. Elsewhere it is false or NULL, whichever is shorter."""
        match test:
            case Call(function="and" | "or"):
                parts = [self._query.shallow(truth(self.condition(it))) for it in test.arguments]
                return syntax.chain(_CONNECTORS[test.function], [each.sql for each in parts])
            case Lookup() if _is_test(test):
                return self._membership(test, blank_is_false=False).sql
        return self._truth(self._value(test)).sql

    def number(self, expression: Expression) -> Node:
        return self._double(self._value(expression)).sql

    def label(self, expression: Expression) -> Node:
        """A whole number, or a text."""
        value = self._render(expression)
        if value.form in ("integer", "text"):
            return value.sql
        return cast(value.sql if value.form == "truth" else self._double(value).sql, "int")

    def _value(self, expression: Expression) -> Value:
        return self._query.shallow(self._render(expression))

    def _render(self, expression: Expression) -> Value:
        match expression:
            case Column():
                return self._columns[expression.name]
            case Constant():
                return self._constant(expression.value)
            case _ if next(columns_in(expression), None) is None:
                # A database computes such parts ahead, even those behind a guard.
                result = evaluate(expression, Table({}, 1))
                if isinstance(result, Categories):
                    return self._constant([*result.levels, None][result.codes[0]])
                return self._constant(float(result.values[0]))
            case Lookup():
                return self._lookup(expression)
            case Bins():
                return self._bins(expression)
        return self._call(expression)

    def _constant(self, value: float | str | None) -> Value:
        if isinstance(value, str):
            return Value(syntax.string(value), "text", Span(), False, False, value, (value,))
        if value is None or not math.isfinite(value):
            return Value(cast(exp.Null(), "double"), "double", Span.of([]))
        number = self._arithmetic.constant(float(value))
        if abs(value) < 2**31 and value == int(value):
            return replace(number, sql=whole(value), form="integer")
        return number

    def _call(self, expression: Call) -> Value:
        function, arguments = expression.function, expression.arguments
        if function in _COMPARISONS:
            return self._compare(function, *self._alike(arguments))
        if function == "if":
            tests = [self._query.shallow(truth(self.condition(it))) for it in arguments[:-1:2]]
            values = self._alike([*arguments[1::2], arguments[-1]])
            return self._choose([each.sql for each in tests], values)
        if function == "coalesce":
            return self._coalesce(self._common(self._alike(arguments)))

        values = [self._value(each) for each in arguments]
        match function:
            case "category":
                return values[0]
            case "is_blank":
                return truth(is_null(values[0].sql), nullable=False)
            case "not":
                test = self._truth(values[0])
                return test.but(negation(test.sql))
            case "and" | "or":
                return _connected(function, [self._truth(each) for each in values])
            case "in":
                values[0] = self._query.shared(values[0])
                pairs = (
                    self._dated([arguments[0], other], [values[0], value])
                    for other, value in zip(arguments[1:], values[1:], strict=True)
                )
                return _connected("or", [self._compare("equal", *pair) for pair in pairs])
        doubles = [self._double(each) for each in values]
        if all(each.constant is not None for each in doubles):  # columns that are constants
            constants: list[Expression] = [Constant(value=each.span.low) for each in doubles]
            return self._render(expression.replace(arguments=constants))
        return getattr(self._arithmetic, function)(*doubles)

    def _alike(self, expressions: Sequence[Expression]) -> list[Value]:
        return self._dated(expressions, [self._value(each) for each in expressions])

    def _dated(self, expressions: Sequence[Expression], values: list[Value]) -> list[Value]:
        """Beside a date, a constant is a date."""
        if not any(each.is_date for each in values):
            return values
        return [
            replace(self._constant(days_of(each)), is_date=True)
            if isinstance(each, Constant)
            else value
            for each, value in zip(expressions, values, strict=True)
        ]

    def _double(self, value: Value) -> Value:
        if value.form == "text":
            return self._double(self._parsed(value))
        if isinstance(value.constant, float):
            return replace(self._arithmetic.constant(value.constant), is_date=value.is_date)
        if value.form == "double":
            return value
        sql = cast(value.sql, "int") if value.form == "truth" else value.sql
        return replace(value, sql=cast(sql, "double"), form="double")

    def _parsed(self, value: Value) -> Value:
        """Flags, and levels that are numbers, as numbers."""
        if value.levels is None:
            text = self._query.shared(value.but(folded(value))).sql
            return Value(cast(key(text), "double"), "double")
        numbers = [self._constant(number_in(level)) for level in value.levels]
        subject = self._query.shared(value).sql
        tests = [binary(exp.EQ, subject, syntax.string(level)) for level in value.levels]
        return self._choose(tests, [*numbers, self._constant(None)])

    def _truth(self, value: Value) -> Value:
        if value.form == "truth":
            return value
        number = self._double(value) if value.form == "text" else value
        return truth(binary(exp.NEQ, number.sql, whole(0)), nullable=number.nullable)

    def _compare(self, function: str, left: Value, right: Value) -> Value:
        if function in ("equal", "not_equal") and "text" in (left.form, right.form):
            same = self._same_level(left, right)
            sql = same if function == "equal" else negation(same)
        else:
            sides = self._comparable(left, right), self._comparable(right, left)
            sql = binary(_COMPARISONS[function], *sides)
        return truth(sql, nullable=any_nullable([left, right]))

    def _comparable(self, value: Value, other: Value) -> Node:
        """A number of any type needs no cast beside a constant."""
        if isinstance(value.constant, float):
            return syntax.plain(value.constant, self._dialect)
        is_plain = isinstance(other.constant, float) and abs(other.constant) < _EXACT_INTEGERS
        return (value if is_plain and value.form == "number" else self._double(value)).sql

    def _same_level(self, left: Value, right: Value) -> Node:
        if left.constant is not None:
            left, right = right, left
        if right.constant is None:
            texts = [self._text(each) for each in (left, right)]
            if left.case_sensitive or right.case_sensitive:
                return binary(exp.EQ, *map(as_text, texts))
            keys = [key(self._query.shared(each.but(folded(each))).sql) for each in texts]
            return binary(exp.EQ, *keys)
        level = level_name(right.constant)
        if left.levels is not None:
            [place] = find_levels([level], left.levels)
            found = [] if place is None else [syntax.string(left.levels[place])]
            return syntax.among(self._query.shared(left).sql, found)
        if left.case_sensitive:
            return binary(exp.EQ, as_text(left), syntax.string(level))
        spellings, *subjects = self._matching(self._query.shared(left), [level])
        return spellings.test([0], *subjects)

    def _matching(self, value: Value, known: Sequence[str]) -> tuple[Spellings, Node, Node]:
        """The spellings of the levels, and the value as it is and folded, to look for in them."""
        spellings = Spellings.of(value, known, self._dialect)
        if value.form == "text":
            return spellings, as_text(value), folded(value)
        return spellings, cast(value.sql, "int") if value.form == "truth" else value.sql, None

    def _text(self, value: Value) -> Value:
        if value.is_date:
            raise InputError("SQL cannot mix dates with text in one formula. Change the formula.")
        if value.constant is not None:
            return self._constant(level_name(value.constant))
        return replace(value.but(as_text(value)), form="text")

    def _common(self, values: Sequence[Value]) -> list[Value]:
        """In one form, so that they can stand in for each other."""
        forms = {each.form for each in values}
        if "text" in forms:
            return [self._text(each) for each in values]
        if forms == {"integer"}:
            return list(values)
        first, *others = map(self._double, values)
        if self._dialect in ("postgres", "snowflake") and first.constant is not None:
            first = first.but(cast(first.sql, "double"))  # literals alone would be decimals
        return [first, *others]

    def _choose(
        self, tests: Sequence[Node], values: Sequence[Value], subject: Node = None
    ) -> Value:
        """The value of the first test that holds, or equals the subject, or else the last value."""
        values = self._common(values)
        branches = zip(tests, (each.sql for each in values), strict=False)
        return _one_of(values, case(branches, values[-1].sql, subject=subject))

    def _coalesce(self, values: Sequence[Value]) -> Value:
        if len(values) > syntax.MOST_TERMS:
            return self._coalesce([self._coalesce(group) for group in syntax.groups(values)])
        if len(values) == 1:
            return values[0]
        result = _one_of(values, syntax.function("COALESCE", *(each.sql for each in values)))
        return replace(result, nullable=all(each.nullable for each in values))

    def _bins(self, bins: Bins) -> Value:
        value = self._value(bins.argument)
        value = self._query.shared(value if value.form == "number" else self._double(value))
        below = [self._compare("less", value, self._constant(edge)).sql for edge in bins.edges]
        tests = [*below, negation(is_null(value.sql))]
        sql = case(zip(tests, map(syntax.string, bins.labels), strict=True))
        return Value(sql, "text", nullable=value.nullable, levels=tuple(bins.labels))

    def _membership(self, lookup: Lookup, *, blank_is_false: bool = True) -> Value:
        """A lookup that gives only 0 and 1. Without `blank_is_false`, a blank's 0 may be NULL."""
        value = self._query.shared(self._value(lookup.argument))
        spellings, *subjects = self._matching(value, list(lookup.values))
        results = lookup.values.values()
        test = spellings.test(
            [place for place, each in enumerate(results) if each != lookup.otherwise], *subjects
        )
        test = negation(test) if lookup.otherwise else test
        if value.nullable and lookup.blank:
            test = binary(exp.Or, is_null(value.sql), test)
        elif value.nullable and blank_is_false:
            test = binary(exp.And, negation(is_null(value.sql)), test)
        return truth(test, nullable=False)

    def _lookup(self, lookup: Lookup) -> Value:
        if _is_test(lookup):
            return self._membership(lookup)
        value = self._query.shared(self._value(lookup.argument))
        spellings, as_it_is, as_folded = self._matching(value, list(lookup.values))
        places: defaultdict[float | str, list[int]] = defaultdict(list)
        known: list[float | str] = [*lookup.values.values()]
        for place, result in enumerate(known):
            if result != lookup.otherwise and (spellings.exact[place] or spellings.loose[place]):
                places[result].append(place)
        has_own_blank = value.nullable and lookup.blank != lookup.otherwise

        subject = None
        branches: list[tuple[Node, float | str | None]]
        if any(spellings.loose) or has_own_blank:
            if len(places) > 1 and any(spellings.loose):
                as_folded = self._query.stored(value.but(as_folded)).sql
            branches = [(is_null(value.sql), lookup.blank)] if has_own_blank else []
            branches += [
                (spellings.test(each, as_it_is, as_folded), result)
                for result, each in places.items()
            ]
        else:  # the short form, as most of a model's SQL is such lookups
            subject = as_it_is
            branches = [
                (literal, result)
                for result, each in places.items()
                for place in each
                for literal in spellings.exact[place]
            ]
        results = [*(result for _, result in branches), lookup.otherwise]
        values = [self._constant(each) for each in results]
        if any(isinstance(each, str) for each in (*known, lookup.otherwise)):
            blank = Value(cast(exp.Null(), "text"), "text", levels=())
            values = [blank if each.constant is None else each for each in values]
        return self._choose([test for test, _ in branches], values, subject)


def _is_test(lookup: Lookup) -> bool:
    return all(each in (0, 1) for each in (*lookup.values.values(), lookup.otherwise, lookup.blank))


def _connected(function: str, tests: Sequence[Value]) -> Value:
    sql = syntax.chain(_CONNECTORS[function], [each.sql for each in tests])
    return truth(sql, nullable=any_nullable(tests))


def _one_of(values: Sequence[Value], sql: Node) -> Value:
    levels = None
    if all(each.levels is not None for each in values):
        levels = tuple(dict.fromkeys(level for each in values for level in each.levels or ()))
    return Value(
        sql,
        values[0].form,
        Span.covering([each.span for each in values]),
        any_nullable(values),
        is_date=all(each.is_date for each in values),
        levels=levels,
        case_sensitive=any(each.case_sensitive for each in values),
    )

"""Arithmetic in doubles that gives NULL where a database would stop with an error.

A guard is written only where the spans of the arguments leave room for the error.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np
from sqlglot import exp

from pyclust.expression import sql_syntax as syntax
from pyclust.expression.sql_query import Query
from pyclust.expression.sql_syntax import Node, binary, case, cast, function, is_null, whole
from pyclust.expression.sql_values import TINIEST, Span, Value, any_nullable

# Just inside the range of doubles, so that rounding cannot carry a result past a guard.
_LARGEST, _SMALLEST = 1.797e308, 1e-323
_ANYWHERE = Span(-_LARGEST, _LARGEST)
_ROUNDING = 2.0**-54  # a sum other than 0 is at least this share of its least term


class Arithmetic:
    """All arguments are doubles."""

    def __init__(self, query: Query) -> None:
        self._query, self._dialect = query, query.dialect

    def constant(self, number: float) -> Value:
        return Value(self._literal(number), "double", Span.of([number]), False, constant=number)

    def negate(self, value: Value) -> Value:
        return _double(exp.Neg(this=exp.Paren(this=value.sql)), -value.span, value)

    def abs(self, value: Value) -> Value:
        span = replace(value.span, low=0, high=value.span.most)
        return _double(function("ABS", value.sql), span, value)

    def floor(self, value: Value) -> Value:
        return self._rounded("FLOOR", value)

    def ceil(self, value: Value) -> Value:
        return self._rounded("CEIL", value)

    def sqrt(self, value: Value) -> Value:
        value = value if value.span.low >= 0 else self._where(value, exp.GTE, 0)
        span = Span(0, math.sqrt(value.span.most), math.sqrt(value.span.nearest))
        return _double(function("SQRT", value.sql), span, value)

    def log(self, value: Value) -> Value:
        value = value if value.span.low > 0 else self._where(value, exp.GT, 0)
        span = Span(math.log(TINIEST), math.log(_LARGEST) + 1, _ROUNDING)
        return _double(function("LN", value.sql), span, value)

    def exp(self, value: Value) -> Value:
        low, high = _powers([math.e], [value.span.low, value.span.high])
        if not self._is_safe(span := Span(0, high, low)):
            value = self._query.shared(value)
        return self._guarded(_double(function("EXP", value.sql), span, value), value.sql)

    def add(self, *terms: Value) -> Value:
        if len(terms) == 1:
            return terms[0]
        span = _sum_span([each.span for each in terms])
        if span.most > _LARGEST:
            return reduce(self._add_large, terms)
        return _double(syntax.chain(exp.Add, [each.sql for each in terms]), span, *terms)

    def subtract(self, left: Value, right: Value) -> Value:
        span = _sum_span([left.span, -right.span])
        if span.most > _LARGEST:
            return self._add_large(left, self.negate(right))
        return _double(binary(exp.Sub, left.sql, right.sql), span, left, right)

    def multiply(self, *factors: Value) -> Value:
        return reduce(self._multiply, factors)

    def divide(self, left: Value, right: Value) -> Value:
        span = Span(
            -left.span.most / right.span.nearest,
            left.span.most / right.span.nearest,
            left.span.nearest / max(right.span.most, TINIEST),
        )
        if not self._is_safe(span):
            left, right = self._query.shared(left), self._query.shared(right)
        divisor = self._nonzero(right)
        result = _double(binary(exp.Div, left.sql, divisor.sql), span, left, divisor)
        return self._guarded(result, binary(exp.Sub, self._log_size(left), self._log_size(right)))

    def power(self, base: Value, exponent: Value) -> Value:
        sizes = _powers(
            [base.span.nearest, base.span.most or 1], [exponent.span.low, exponent.span.high]
        )
        is_whole = isinstance(exponent.constant, float) and exponent.constant.is_integer()
        is_even = is_whole and exponent.span.low % 2 == 0
        most = max(1, *sizes)
        span = Span(0 if is_even or base.span.low >= 0 else -most, most, min(1, *sizes))
        has_root = base.span.low < 0 and not is_whole
        has_pole = base.span.has_zero and exponent.span.low < 0
        if has_root or has_pole or not self._is_safe(span):
            base, exponent = self._query.shared(base), self._query.shared(exponent)

        result = _double(function("POWER", base.sql, exponent.sql), span, base, exponent)
        size = binary(exp.Mul, self._moderate(exponent), self._log_size(base))
        undefined = []
        if has_root:
            is_fraction = binary(exp.NEQ, exponent.sql, function("FLOOR", exponent.sql))
            undefined.append(binary(exp.And, binary(exp.LT, base.sql, whole(0)), is_fraction))
        if has_pole:
            is_negative = binary(exp.LT, exponent.sql, whole(0))
            undefined.append(binary(exp.And, binary(exp.EQ, base.sql, whole(0)), is_negative))
        return self._guarded(result, size, undefined)

    def modulo(self, left: Value, right: Value) -> Value:
        left, right = self._query.shared(left), self._query.shared(right)
        rest = self._remainder(left, right)
        moved = binary(exp.Add, rest.sql, right.sql)
        return rest.but(case([(_signs_differ(rest, right), moved)], rest.sql))

    def floor_divide(self, left: Value, right: Value) -> Value:
        """As Python does it, for which 1 // 0.1 is 9."""
        left, right = self._query.shared(left), self._query.shared(right)
        rest = self._remainder(left, right)
        # Taking off the rest moves a number towards 0, so this cannot overflow.
        multiple = _double(binary(exp.Sub, left.sql, rest.sql), rest.span, rest)
        multiple = replace(multiple, span=Span(-left.span.most, left.span.most))
        step = case([(_signs_differ(rest, right), whole(1))], whole(0))
        quotient = self.divide(multiple, right)
        quotient = self._query.shared(quotient.but(binary(exp.Sub, quotient.sql, step)))
        floor = self.floor(quotient)
        is_nearer_above = binary(
            exp.GT, binary(exp.Sub, quotient.sql, floor.sql), self._literal(0.5)
        )
        return floor.but(case([(is_nearer_above, self.ceil(quotient).sql)], floor.sql))

    def min(self, *values: Value) -> Value:
        return self._extreme("MIN" if self._dialect == "sqlite" else "LEAST", values)

    def max(self, *values: Value) -> Value:
        return self._extreme("MAX" if self._dialect == "sqlite" else "GREATEST", values)

    def arg_max(self, *values: Value) -> Value:
        stored = [self._query.stored(each) for each in values]
        places = [(each.sql, whole(place)) for place, each in enumerate(stored)]
        # Some databases compute the subject of a CASE once per branch.
        sql = case(places, subject=self._query.stored(self.max(*stored)).sql)
        return Value(sql, "integer", Span(0, len(values), 1), any_nullable(values))

    def _extreme(self, name: str, values: Sequence[Value]) -> Value:
        if len(values) == 1:
            return values[0]
        if len(values) > syntax.MOST_TERMS:
            parts = [self._extreme(name, group) for group in syntax.groups(values)]
            return self._extreme(name, parts)
        blanks = []
        if self._dialect in ("duckdb", "postgres", "spark"):  # which would skip a NULL
            values = [self._query.shared(each) if each.nullable else each for each in values]
            blanks = [is_null(each.sql) for each in values if each.nullable]
        sql = function(name, *(each.sql for each in values))
        if blanks:
            sql = case([(syntax.chain(exp.Or, blanks), exp.Null())], sql)
        pick = min if name in ("MIN", "LEAST") else max
        spans = [each.span for each in values]
        low, high = pick(each.low for each in spans), pick(each.high for each in spans)
        return _double(sql, Span(low, high, Span.covering(spans).least), *values)

    def _multiply(self, left: Value, right: Value) -> Value:
        ends = product((left.span.low, left.span.high), (right.span.low, right.span.high))
        corners = [first * second for first, second in ends]
        span = Span(min(corners), max(corners), left.span.nearest * right.span.nearest)
        left = self._query.shallow(left)
        if not self._is_safe(span):
            left, right = self._query.shared(left), self._query.shared(right)
        result = _double(binary(exp.Mul, left.sql, right.sql), span, left, right)
        return self._guarded(result, binary(exp.Add, self._log_size(left), self._log_size(right)))

    def _add_large(self, left: Value, right: Value) -> Value:
        left, right = self._query.shared(left), self._query.shared(right)
        room = binary(exp.Sub, self._literal(_LARGEST), function("ABS", right.sql))
        overflows = binary(
            exp.And,
            binary(exp.EQ, function("SIGN", left.sql), function("SIGN", right.sql)),
            binary(exp.GT, function("ABS", left.sql), room),
        )
        sql = case([(overflows, exp.Null())], binary(exp.Add, left.sql, right.sql))
        return Value(sql, "double", _ANYWHERE)

    def _remainder(self, left: Value, right: Value) -> Value:
        """C's fmod, which has the sign of `left`."""
        divisor = self._nonzero(right)
        if self._dialect == "postgres":
            sql = self._remainder_of_mantissas(left, divisor)
        elif self._dialect == "bigquery":  # has none for doubles, and this one is rounded
            times = function("TRUNC", self.divide(left, right).sql)
            sql = binary(exp.Sub, left.sql, binary(exp.Mul, times, right.sql))
        elif self._dialect == "duckdb":
            sql = binary(exp.Mod, left.sql, divisor.sql)
        else:
            sql = function("MOD", left.sql, divisor.sql)
        return self._query.stored(Value(sql, "double", Span(-right.span.most, right.span.most)))

    def _remainder_of_mantissas(self, left: Value, divisor: Value) -> Node:
        """PostgreSQL's MOD takes no doubles, and its cast to NUMERIC keeps only 15 digits. But each
        double is a BIGINT times a power of two, and with those it is exact."""
        two = cast(whole(2), "double")

        def split(value: Value) -> tuple[Node, Node]:
            bits = function("FLOOR", binary(exp.Div, self._log_size(value), function("LN", two)))
            shift = function("GREATEST", binary(exp.Sub, bits, whole(54)), whole(-1074))
            shift = self._query.stored(Value(cast(shift, "int"), "integer")).sql
            return cast(binary(exp.Div, value.sql, function("POWER", two, shift)), "bigint"), shift

        (mantissa, shift), (unit_mantissa, unit_shift) = split(left), split(divisor)
        factor = function("POWER", cast(whole(2), "decimal"), binary(exp.Sub, shift, unit_shift))
        units = function("MOD", binary(exp.Mul, mantissa, factor), unit_mantissa)
        is_smaller = binary(exp.LT, function("ABS", left.sql), function("ABS", divisor.sql))
        rest = binary(exp.Mul, cast(units, "double"), function("POWER", two, unit_shift))
        return case([(is_smaller, left.sql)], rest)

    def _is_safe(self, span: Span) -> bool:
        return span.most <= _LARGEST and not self._underflows(span)

    def _underflows(self, span: Span) -> bool:
        """Only PostgreSQL takes it for an error when a result is rounded to 0."""
        return self._dialect == "postgres" and span.least < _SMALLEST

    def _guarded(self, result: Value, log_size: Node, undefined: Sequence[Node] = ()) -> Value:
        """`log_size` is the logarithm of the result's size, or NULL where an argument is 0."""
        span, branches = result.span, [(test, exp.Null()) for test in undefined]
        if span.most > _LARGEST:
            is_huge = binary(exp.GT, log_size, self._literal(math.log(_LARGEST)))
            branches.append((is_huge, exp.Null()))
        nullable = result.nullable or bool(branches)
        if self._underflows(span):
            is_tiny = binary(exp.LT, log_size, self._literal(math.log(_SMALLEST)))
            branches.append((is_tiny, whole(0)))
        low, high = (min(max(end, -_LARGEST), _LARGEST) for end in (span.low, span.high))
        return Value(case(branches, result.sql), "double", Span(low, high, span.least), nullable)

    def _log_size(self, value: Value) -> Node:
        if isinstance(value.constant, float) and value.constant:
            return self._literal(math.log(abs(value.constant)))
        return function("LN", function("ABS", self._nonzero(value).sql))

    def _moderate(self, exponent: Value) -> Node:
        """An exponent that has the same effect, but can be multiplied by a logarithm."""
        if exponent.span.nearest > 1e-200 and exponent.span.most < 1e200:
            return exponent.sql
        size = function("ABS", exponent.sql)
        huge = binary(exp.Mul, function("SIGN", exponent.sql), self._literal(1e200))
        limits = [
            (binary(exp.LT, size, self._literal(1e-200)), whole(0)),
            (binary(exp.GT, size, self._literal(1e200)), huge),
        ]
        return case(limits, exponent.sql)

    def _nonzero(self, value: Value) -> Value:
        if not value.span.has_zero:
            return value
        zero = self._literal(0)
        return Value(function("NULLIF", value.sql, zero), "double", value.span)

    def _where(self, value: Value, comparison: type[Node], limit: int) -> Value:
        sql = self._query.shared(value).sql
        return Value(case([(binary(comparison, sql, whole(limit)), sql)]), "double", value.span)

    def _rounded(self, name: str, value: Value) -> Value:
        span = Span(value.span.low - 1, value.span.high + 1, 1)
        if self._dialect != "spark":
            return _double(function(name, value.sql), span, value)
        # Spark rounds to a BIGINT. Doubles too large for that are whole already.
        sql = self._query.shared(value).sql
        fits = binary(exp.LT, function("ABS", sql), self._literal(2.0**53))
        return _double(case([(fits, function(name, sql))], sql), span, value)

    def _literal(self, number: float) -> Node:
        return syntax.decimal(number, self._dialect)


def _double(sql: Node, span: Span, *arguments: Value) -> Value:
    return Value(sql, "double", span, any_nullable(arguments))


def _signs_differ(left: Value, right: Value) -> Node:
    signs = binary(exp.Mul, function("SIGN", left.sql), function("SIGN", right.sql))
    return binary(exp.LT, signs, whole(0))


def _powers(bases: Sequence[float], exponents: Sequence[float]) -> list[float]:
    with np.errstate(all="ignore"):
        return np.power.outer(np.array(bases, float), np.array(exponents, float)).ravel().tolist()


def _sum_span(spans: Sequence[Span]) -> Span:
    least = min(each.nearest for each in spans)
    if len(spans) == 2:  # a term that is never 0 can only be cancelled by one of its own size
        least = max([least, *(each.nearest for each in spans if not each.has_zero)])
    low, high = sum(each.low for each in spans), sum(each.high for each in spans)
    return Span(low, high, least * _ROUNDING)

"""A table's typed columns as values in SQL."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
from sqlglot import exp

from pyclust.expression import sql_syntax as syntax
from pyclust.expression.sql_dialects import Dialect
from pyclust.expression.sql_levels import folded
from pyclust.expression.sql_query import Query
from pyclust.expression.sql_syntax import Node, among, binary, case, cast, function, whole
from pyclust.expression.sql_values import Span, Value
from pyclust.table.cells.numbers import WrittenNumbers
from pyclust.table.cells.spellings import BLANKS
from pyclust.table.columns import Kind
from pyclust.table.convert import level_name
from pyclust.table.options import CellOptions, for_column

_MICROSECONDS_PER_DAY = 86_400e6
_DAYS = Span(-1e9, 1e9, 1 / _MICROSECONDS_PER_DAY)
_JULIAN_DAY_OF_1970 = 2440587.5


def source_value(query: Query, name: str, kind: Kind, reading: CellOptions) -> Value:
    """NULL where the column has one of the codes that mean blank."""
    column, dialect = query.source(name), query.dialect
    codes = [level_name(code) for code in for_column(reading.missing, name) or []]
    if kind == "category":
        case_sensitive = bool(for_column(dict.fromkeys(reading.case_sensitive, True), name))
        value = Value(column, "text", case_sensitive=case_sensitive)
        subject = folded(value)
        # As in `conform`, a column with codes is read again, which finds the usual blanks too.
        texts = [*codes, *(f"{code}.0" for code in codes if code.removeprefix("-").isdecimal())]
        blanks = [syntax.string(text.lower()) for text in (*texts, *BLANKS) if codes]
    elif kind == "date":
        value = query.shared(Value(_days(column, dialect), "double", _DAYS, is_date=True))
        subject = function("FLOOR", value.sql)
        dates = pd.to_datetime(codes, format="%Y-%m-%d", errors="coerce").dropna()
        blanks = [whole(each.timestamp() / 86400) for each in dates]
    else:
        value, subject = Value(column, "number"), column
        numbers = WrittenNumbers.of(pa.array(codes, pa.string())).values(".").tolist()
        blanks = [syntax.plain(each, dialect) for each in numbers if not pd.isna(each)]
    if not blanks:
        return value
    return query.shared(replace(value, sql=case([(among(subject, blanks), exp.Null())], value.sql)))


def _days(column: Node, dialect: Dialect) -> Node:
    """Since 1970. Whole microseconds are divided once, so the rounding is that of `predict`."""
    match dialect:
        case "duckdb":
            microseconds = function("EPOCH_US", column)
        case "postgres":
            seconds = exp.Extract(this=exp.var("EPOCH"), expression=column)
            microseconds = binary(exp.Mul, seconds, whole(10**6))
        case "sqlite":  # which keeps milliseconds
            start = syntax.decimal(_JULIAN_DAY_OF_1970, dialect)
            days = binary(exp.Sub, function("JULIANDAY", column), start)
            milliseconds = function("ROUND", binary(exp.Mul, days, whole(86_400_000)))
            microseconds = binary(exp.Mul, milliseconds, whole(1000))
        case "snowflake":
            microseconds = function("DATE_PART", exp.var("EPOCH_MICROSECOND"), column)
        case "bigquery" | "spark":
            microseconds = function("UNIX_MICROS", cast(column, "timestamptz"))
    per_day = syntax.decimal(_MICROSECONDS_PER_DAY, dialect)
    return binary(exp.Div, cast(microseconds, "double"), per_day)

"""The databases that SQL can be written for."""

from typing import Literal, get_args

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted

Dialect = Literal["duckdb", "sqlite", "postgres", "bigquery", "snowflake", "spark"]
DIALECTS: tuple[Dialect, ...] = get_args(Dialect)

_NAMES: dict[str, Dialect] = {**{name: name for name in DIALECTS}, "postgresql": "postgres"}


def dialect_named(name: str) -> Dialect:
    if (dialect := _NAMES.get(str(name).lower())) is None:
        raise InputError(
            f"There is no SQL dialect '{name}'. The choices are {quoted(DIALECTS, len(DIALECTS))}."
        )
    return dialect

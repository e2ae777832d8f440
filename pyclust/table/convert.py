"""From DataFrames and arrays to the typed table, without copies where the layout allows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api import types

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted
from pyclust.table.columns import Categories, Column, Dates, Kind, Numbers, Table

_CORE_TYPES = {np.dtype(name) for name in ("f8", "f4", "i8", "i4", "i2", "i1")}
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_OBJECTS = {"datetime", "datetime64", "date"}


def is_frame(data: object) -> bool:
    return isinstance(data, pd.DataFrame) or (
        hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series)
    )


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas DataFrame with distinct text names, from anything with an Arrow stream."""
    frame = data if isinstance(data, pd.DataFrame) else pa.table(data).to_pandas()
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        repeated = quoted(names[names.duplicated()].unique())
        raise InputError(f"More than one column is called {repeated}. Give each its own name.")
    return frame if names.equals(frame.columns) else frame.set_axis(names, axis="columns")


def from_frame(frame: pd.DataFrame) -> Table:
    return Table({name: to_column(series) for name, series in frame.items()}, len(frame))


def from_array(array: NDArray[Any], names: Sequence[str]) -> Table:
    if array.dtype.kind in "fiub":
        columns = [_numbers(values) for values in array.T]
        return Table(dict(zip(names, columns, strict=True)), len(array))
    return from_frame(pd.DataFrame(array, columns=names))


def to_column(series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(series.array.codes, dtype.categories)
    content = types.infer_dtype(series) if types.is_object_dtype(dtype) else None
    if dtype.kind == "c" or content == "complex":
        raise InputError(f"Column '{series.name}': Complex data not supported.")
    if dtype.kind == "M" or content in _DATE_OBJECTS:
        return Dates(_days(pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC")))
    if dtype.kind == "m":
        return Numbers(_days(series))
    if dtype.kind in "fiu" and isinstance(dtype, np.dtype):
        return _numbers(series.to_numpy())
    if dtype.kind in "fiu" or content in _NUMBER_OBJECTS:
        return Numbers(series.to_numpy(dtype=np.float64, na_value=np.nan))
    if content is not None and content.startswith("mixed"):
        series = series.map(level_name, na_action="ignore")  # lists and dicts have no hash
    return _categories(*pd.factorize(series))


def level_name(value: object) -> str:
    """The same name for 1, 1.0 and "1": one blank is enough to turn integers into floats."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def as_categories(column: Column) -> Categories:
    if isinstance(column, Categories):
        return column
    if isinstance(column, Dates):
        return _categories(*pd.factorize(pd.to_datetime(column.values, unit="D")))
    return _categories(*pd.factorize(column.values))


def as_numbers(column: Column, name: str) -> Numbers:
    if isinstance(column, Numbers):
        return Numbers(column.values)
    levels = pd.Series([*column.levels, None], dtype=object)
    values = pd.to_numeric(levels, errors="coerce").to_numpy(dtype=np.float64)[column.codes]
    unreadable = np.flatnonzero(np.isnan(values) & ~column.blanks)
    if unreadable.size:
        row = unreadable[0]
        raise InputError(
            f"Column '{name}' should hold numbers, but row {row + 1} holds "
            f"'{column.levels[column.codes[row]]}'. Correct it or leave the cell blank."
        )
    return Numbers(values)


def conform(table: Table, kinds: Mapping[str, Kind]) -> Table:
    """Just the named columns, each as the given kind."""
    require_columns(kinds, table.columns)
    columns: dict[str, Column] = {}
    for name, kind in kinds.items():
        column = table.columns[name]
        if column.kind != kind:
            column = as_categories(column) if kind == "category" else as_numbers(column, name)
        columns[name] = column
    return Table(columns, table.rows)


def require_columns(wanted: Mapping[str, Kind], present: Any) -> None:
    if missing := [name for name in wanted if name not in present]:
        raise InputError(f"The model needs {quoted(missing)}, which the table does not have.")


def _numbers(values: NDArray[Any]) -> Numbers:
    return Numbers(values if values.dtype in _CORE_TYPES else values.astype(np.float64))


def _days(durations: pd.Series) -> NDArray[np.float64]:
    return (durations / pd.Timedelta(days=1)).to_numpy(dtype=np.float64, na_value=np.nan)


def _categories(codes: NDArray[Any], levels: Any) -> Categories:
    names = levels.tolist()
    if types.infer_dtype(levels) != "string":
        names = [level_name(level) for level in names]
    return Categories.named(codes.astype(np.min_scalar_type(-len(names) - 1), copy=False), names)

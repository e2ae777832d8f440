"""From DataFrames and arrays to the typed table, without copies where the layout allows."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api import types

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted
from pyclust.table.columns import Categories, Column, Dates, Numbers, Table
from pyclust.table.names import respellings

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


def named_columns(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Those of the names that the frame has, in any letter case."""
    return frame.rename(columns=respellings(list(frame.columns), names)).filter(list(names))


def from_frame(frame: pd.DataFrame) -> Table:
    return Table({name: to_column(series) for name, series in frame.items()}, len(frame))


def to_frame(table: Table) -> pd.DataFrame:
    def cells(column: Column) -> Any:
        if isinstance(column, Categories):
            return pd.Categorical.from_codes(column.codes, pd.Index(column.levels, dtype="str"))
        return column.datetimes if isinstance(column, Dates) else column.values

    columns = {name: cells(column) for name, column in table.columns.items()}
    return pd.DataFrame(columns, pd.RangeIndex(table.rows), copy=False)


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
        return Dates(
            _days(pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s"))
        )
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
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def as_categories(column: Column) -> Categories:
    if isinstance(column, Categories):
        return column
    if isinstance(column, Dates):
        return _categories(*pd.factorize(pd.DatetimeIndex(column.datetimes)))
    return _categories(*pd.factorize(column.values))


def _numbers(values: NDArray[Any]) -> Numbers:
    return Numbers(values if values.dtype in _CORE_TYPES else values.astype(np.float64))


def _days(durations: pd.Series) -> NDArray[np.float64]:
    return (durations.dt.as_unit("us") / pd.Timedelta(days=1)).to_numpy(
        dtype=np.float64, na_value=np.nan
    )


def _categories(codes: NDArray[Any], levels: Any) -> Categories:
    names = levels.tolist()
    if types.infer_dtype(levels) != "string":
        names = [level_name(level) for level in names]
    return Categories.named(codes.astype(np.min_scalar_type(-len(names) - 1), copy=False), names)

"""Writing tables as Parquet, or as CSV that a spreadsheet opens safely."""

from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from pyclust.base.per_batch import PerBatch

_ROWS_OF_A_SHEET = 2**20
# What a spreadsheet would run as a formula. A signed number is no formula.
_FORMULA = r"^(\s*[=@]|[\t\r]|\s*[-+](.*[^\d\s.,()%-]|\d.*[-+]))"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that looks like a formula gets a leading apostrophe, which keeps it text."""
    pyarrow.csv.write_csv(_for_csv(frame), path)


def write_rows(frames: PerBatch[pd.DataFrame], path: Path, suffix: str) -> None:
    """One batch after another, as .csv or .parquet."""
    is_csv = suffix == ".csv"
    tables = iter(frames.derive(_for_csv if is_csv else _as_arrow))
    first = next(tables)
    with (pyarrow.csv.CSVWriter if is_csv else _parquet_writer)(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _parquet_writer(path: Path, schema: pa.Schema) -> Any:
    """An id, which comes first, never repeats, but often counts up."""
    ids, *others = schema.names
    counts_up = pa.types.is_integer(schema.types[0])
    return pyarrow.parquet.ParquetWriter(
        path,
        schema,
        use_dictionary=others,
        column_encoding={ids: "DELTA_BINARY_PACKED"} if counts_up else None,
        write_statistics=schema.names[:2],
        write_batch_size=2**16,
    )


def suffix_for(rows: int) -> str:
    """A table is CSV for as long as a spreadsheet can open it."""
    return ".csv" if rows < _ROWS_OF_A_SHEET else ".parquet"


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    """Batches have levels of their own, and so may need codes of different widths."""
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    types = [
        pa.dictionary(pa.int32(), it.value_type) if pa.types.is_dictionary(it) else it
        for it in table.schema.types
    ]
    return table.cast(pa.schema(zip(table.column_names, types, strict=True)))


def _for_csv(frame: pd.DataFrame) -> pa.Table:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    names = _defused(pa.array(table.column_names)).to_pylist()
    return pa.table([_defused(each) for each in table.columns], names=names)


def as_written(ids: pd.Series) -> pd.Series:
    """The text that a CSV file has for each."""
    cells = _defused(pa.array(ids, from_pandas=True)).cast(pa.string())
    return cells.fill_null("").to_pandas()


def led_by(ids: pd.Series, table: pd.DataFrame) -> pd.DataFrame:
    """With the ids as its first column, under a name that the table does not have."""
    name = "id" if ids.name in table else ids.name
    return pd.concat([ids.reset_index(drop=True).rename(name), table], axis="columns")


def _defused(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        codes = cells.combine_chunks()
        return _defused(codes.dictionary).take(codes.indices)
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return pc.replace_substring_regex(cells, f"(?s){_FORMULA}", r"'\1", max_replacements=1)
    return cells

"""Reading Parquet and UTF-8 CSV files."""

import csv
import io
from collections.abc import Collection
from os import PathLike
from pathlib import Path

import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from pyclust.base.errors import InputError
from pyclust.table.convert import as_frame

_HEAD_BYTES = 32 * 1024
_BLANK_NUMBERS = pa.array(["NA", "N/A", "NaN", "nan", "NULL", "null"])


def read_table(path: str | PathLike[str], *, text: Collection[str] = ()) -> pd.DataFrame:
    """A Parquet or CSV file as a DataFrame of numbers and categories.

    Columns named in `text` keep their spelling, whatever they look like.
    """
    path = Path(path)
    require_file(path)
    try:
        is_parquet = path.suffix.lower() in (".parquet", ".pq")
        table = pyarrow.parquet.read_table(path) if is_parquet else _read_csv(path, text)
    except (pa.ArrowException, UnicodeError, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet or UTF-8 CSV: {error}") from None
    if table.num_rows == 0:
        raise InputError(f"{path} has no rows.")
    frame = as_frame(table)
    return frame if frame.index.names == [None] else frame.reset_index()


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")


def _read_csv(path: Path, text: Collection[str]) -> pa.Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = file.read(_HEAD_BYTES).lstrip("\r\n")
    if not head.strip():
        raise InputError(f"{path} is empty.")
    dialect = clevercsv.Sniffer().sniff(head, delimiters=[",", ";", "\t"])
    delimiter = (dialect and dialect.delimiter) or ","
    names = next(csv.reader(io.StringIO(head, newline=""), delimiter=delimiter))
    cells = pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    columns = [
        _blank_to_null(column) if name in text else _typed(_blank_to_null(column))
        for name, column in zip(cells.column_names, cells.columns, strict=True)
    ]
    return pa.table(columns, names=cells.column_names)


def _blank_to_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _typed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    numbers = pc.if_else(pc.is_in(cells, _BLANK_NUMBERS), None, cells)
    for number_type in (pa.int64(), pa.float64()):
        try:
            return numbers.cast(number_type)
        except pa.ArrowInvalid:
            continue
    return cells.dictionary_encode()

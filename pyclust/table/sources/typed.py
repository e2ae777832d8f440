"""Files that carry their own types: Parquet, JSON Lines and SPSS."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from pyclust.base.errors import InputError
from pyclust.table.cells.survey import Wanted
from pyclust.table.convert import level_name
from pyclust.table.names import respellings
from pyclust.table.options import ReadOptions, for_column
from pyclust.table.sources.cells import Cells, column_of
from pyclust.table.sources.text import Text


def read_parquet(path: Path) -> Cells:
    with pyarrow.parquet.ParquetFile(path, page_checksum_verification=True) as file:
        return Cells(without_index(file.read()))


def without_index(table: pa.Table) -> pa.Table:
    """pandas saves a nameless index under such a name."""
    return table.drop_columns([it for it in table.column_names if it.startswith("__index_level_")])


def read_json_lines(data: Text) -> Cells:
    """An object per line, or one array of objects."""
    if re.match(rb"\s*\[", data):
        records = json.loads(data[:])
    else:
        try:
            return Cells(_as_rows(pyarrow.json.read_json(pa.BufferReader(pa.py_buffer(data)))))
        except pa.ArrowInvalid:  # a faulty line, or a field whose type changes
            lines = enumerate(data[:].splitlines(), 1)
            records = [_record(line, number) for number, line in lines if line.strip()]
    rows = [dict(_fields(record)) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    return Cells(pa.table({name: column_of([row.get(name) for row in rows]) for name in names}))


def _as_rows(table: pa.Table) -> pa.Table:
    if table.num_rows == 1 and all(map(pa.types.is_nested, table.schema.types)):
        raise InputError(
            "It holds one nested object, not an object per row. Save it as JSON Lines."
        )
    return table


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _record(line: bytes, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise InputError(
            f"Line {number} is not one JSON object, as each line of JSON Lines must be."
        )
    return record


def read_spss(path: Path, options: ReadOptions, wanted: Mapping[str, Wanted]) -> Cells:
    """Nominal and ordinal variables become labelled categories. Missing codes are blank."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "SPSS files need pyreadstat. Install it with `pip install pyreadstat`, or with "
            "`pip install '.[spss]'` in pyclust's folder."
        ) from None
    frame, description = pyreadstat.read_sav(str(path))
    spelling = respellings(list(frame), wanted)
    for name, values in frame.items():
        labels = description.variable_value_labels.get(name, {})
        measure = description.variable_measure.get(name)
        labelled = bool(labels) and values.dropna().isin(list(labels)).all()
        is_category = measure in ("nominal", "ordinal") or (measure != "scale" and labelled)
        is_coded = bool(labels) or values.dtype.kind in "fi"
        if is_category and is_coded and wanted.get(spelling.get(name, name)) in (None, "category"):
            values = values.mask(values.isin(for_column(options.missing, name) or []))
            levels = {
                code: labels.get(code) or level_name(code)
                for code in sorted(values.dropna().unique())
            }
            frame[name] = pd.Categorical(
                values.map(levels),
                list(dict.fromkeys(levels.values())),
                ordered=measure == "ordinal",
            )
    return Cells(pa.Table.from_pandas(frame, preserve_index=False))

"""Writing tables as CSV that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# What a spreadsheet would run as a formula. A signed number is no formula.
_FORMULA = r"^(\s*[=@]|[\t\r]|\s*[-+](.*[^\d\s.,()%-]|\d.*[-+]))"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that looks like a formula gets a leading apostrophe, which keeps it text."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    names = _defused(pa.array(table.column_names)).to_pylist()
    pyarrow.csv.write_csv(pa.table([_defused(each) for each in table.columns], names=names), path)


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

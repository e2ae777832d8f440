"""What every source gives: named columns, of text or already typed."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pyclust.base.errors import InputError
from pyclust.base.wording import listed
from pyclust.table.cells.interpret import Clues, is_text
from pyclust.table.convert import level_name


class NoRowsError(InputError):
    def __init__(self, message: str = "It has no rows.") -> None:
        super().__init__(message)


@dataclass
class Cells:
    table: pa.Table
    guesses: dict[str, Any] = field(default_factory=dict)  # fields of ReadOptions
    notes: list[str] = field(default_factory=list)  # rows that were skipped, and the like
    clues: Clues = field(default_factory=Clues)


def tidied(table: pa.Table) -> pa.Table:
    """Trims the names, drops the nameless columns that are empty, and names the others."""
    names = [" ".join(name.replace("\ufeff", "").split()) for name in table.column_names]
    kept = [i for i, name in enumerate(names) if name or not pc.all(_is_empty(table[i])).as_py()]
    names = [name or f"column_{i + 1}" for i, name in enumerate(names)]
    for name, uses in Counter(names).items():
        if uses > 1:
            places = listed([str(i + 1) for i, each in enumerate(names) if each == name])
            raise InputError(f"Columns {places} are all called '{name}'. Give each its own name.")
    return table.rename_columns(names).select(kept)


def without_empty_rows(table: pa.Table) -> pa.Table:
    if not table.num_columns or not pc.any(_is_empty(table[0])).as_py():
        return table
    return table.filter(pc.invert(reduce(pc.and_, map(_is_empty, table.columns))))


def _is_empty(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_text(cells):
        return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True)
    return cells.is_null()


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python's values as one type or, if they have several, as text for a closer look."""
    try:
        column = pa.array(values)
        if not pa.types.is_nested(column.type) and not (
            pa.types.is_temporal(column.type)
            and len({type(each) for each in values} - {type(None)}) > 1
        ):
            return column
    except pa.ArrowException, OverflowError, TypeError:
        pass
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())


def cell_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    text = level_name(value)
    # This is known to be a decimal point, so it must not look like one that parts thousands.
    return f"{text}0" if isinstance(value, float) and text[-4:-3] == "." else text


def flattened(table: pa.Table) -> pa.Table:
    """A column per field of each struct, decimals as floats, and lists as text."""
    while any(pa.types.is_struct(each) for each in table.schema.types):
        table = table.flatten()

    def plain(cells: pa.ChunkedArray) -> Any:
        if pa.types.is_decimal(cells.type) and cells.type.scale == 0:
            return cells.cast(pa.string())  # perhaps ids, with more digits than a float has
        if pa.types.is_decimal(cells.type):
            return cells.cast(pa.string()).cast(pa.float64())  # the nearest float, as in a CSV file
        if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type):
            return pa.array(
                [(each and cell_text(each)) or None for each in cells.to_pylist()], pa.string()
            )
        return cells

    return pa.table([plain(each) for each in table.columns], names=table.column_names)

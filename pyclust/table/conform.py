"""Brings a table in memory to the kinds that a fit or a model needs."""

import re
from collections.abc import Iterable, Mapping

import pyarrow as pa

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted
from pyclust.table.batches import Batches
from pyclust.table.cells.dates import DATE_SHAPE
from pyclust.table.cells.interpret import Interpretation, blank_codes, interpret
from pyclust.table.cells.levels import to_levels
from pyclust.table.cells.spellings import Spellings
from pyclust.table.columns import Categories, Column, Dates, Kind, Numbers, Table
from pyclust.table.convert import as_categories, from_frame
from pyclust.table.options import CellOptions, for_column

_MOST_PLAIN_LEVELS = 50


def require_columns(wanted: Iterable[str], present: Iterable[str]) -> None:
    known = set(present)
    if missing := [name for name in wanted if name not in known]:
        raise InputError(f"The model needs {quoted(missing)}, which the table does not have.")


def conform(
    table: Table, kinds: Mapping[str, Kind], stored: CellOptions | None = None
) -> tuple[Table, list[str]]:
    """Just the named columns, each as the given kind, and warnings about their cells.

    `stored` says how the training table was read.
    """
    require_columns(kinds, table.columns)
    table, stored = table.select(kinds), stored or CellOptions()
    unsettled = [
        name
        for name, kind in kinds.items()
        if kind not in ("category", table.columns[name].kind) or for_column(stored.missing, name)
    ]
    options = CellOptions(missing=stored.missing, case_sensitive=unsettled)
    staying = {name for name in unsettled if kinds[name] == table.columns[name].kind == "category"}
    retyped = [name for name in unsettled if name not in staying]
    typed = interpret(_as_arrow(table, retyped), options, kinds, stored=stored)
    table = table.with_columns(_columns_of(typed)).with_columns(
        {
            name: _without_blank_levels(table.categories[name], blank_codes(stored, name))
            for name in staying
        }
    )
    table = Table(
        {name: _as_kind(table.columns[name], kinds[name], name) for name in kinds}, table.rows
    )
    Batches([table.select(table.numbers)]).require_finite()
    return table, typed.warnings


def with_kinds(
    batches: Batches, kinds: Mapping[str, Kind], stored: CellOptions | None = None
) -> Batches:
    """As `conform`, for a table that the reader has typed with these kinds in mind."""
    require_columns(kinds, batches.kinds)
    batches = batches.select(list(kinds))
    batches.require_finite()
    if batches.kinds == kinds and not (stored and stored.missing):
        return batches
    return batches.map_columns(lambda table: conform(table, kinds, stored)[0])


def reveal_text(table: Table, names: Iterable[str]) -> tuple[Table, CellOptions, list[str]]:
    """Finds dates, and numbers with many values, among the named text columns of a DataFrame.

    Returns the table, how it was read, and warnings.
    """
    suspects = [
        name for name in names if name in table.categories and _may_be_more(table.categories[name])
    ]
    try:
        typed = interpret(_as_arrow(table, suspects), CellOptions(), {})
    except InputError as error:
        raise InputError(
            f"{str(error).partition(' Set data.')[0]} Convert it before the fit."
        ) from None
    found = {name: each for name, each in _columns_of(typed).items() if isinstance(each, Numbers)}
    notes = [
        f"Column '{name}' is text, but was taken as {each.kind}s." for name, each in found.items()
    ]
    warnings = [each for each in typed.warnings if any(f"'{name}'" in each for name in found)]
    formats = CellOptions(decimal=typed.options.decimal, date_formats=typed.options.date_formats)
    return table.with_columns(found), formats, [*notes, *warnings]


def _without_blank_levels(column: Categories, codes: list[str]) -> Categories:
    """Each level is looked at once, however many rows have it."""
    spellings = Spellings.of(pa.chunked_array([column.levels], pa.string()))
    names, _ = to_levels(spellings, codes, case_sensitive=True)
    return Categories.named(column.codes, names.to_pylist())


def _may_be_more(column: Categories) -> bool:
    # Nothing but digits would have been read as numbers, had the user not made them text.
    if len(column.levels) > _MOST_PLAIN_LEVELS:
        return not all(map(str.isdecimal, column.levels))
    return any(re.match(DATE_SHAPE, level) for level in column.levels)


def _as_arrow(table: Table, names: list[str]) -> pa.Table:
    def cells(column: Column) -> pa.Array:
        if isinstance(column, Categories):
            return pa.array(column.levels, pa.string()).take(
                pa.array(column.codes, mask=column.blanks)
            )
        return pa.array(
            column.datetimes if isinstance(column, Dates) else column.values, from_pandas=True
        )

    return pa.table({name: cells(table.columns[name]) for name in names})


def _columns_of(typed: Interpretation) -> Mapping[str, Column]:
    return from_frame(typed.table.to_pandas()).columns if typed.table.num_columns else {}


def _as_kind(column: Column, kind: Kind, name: str) -> Column:
    if kind == "category":
        return as_categories(column)
    if column.kind != kind:
        raise InputError(f"Column '{name}' should hold {kind}s, but holds {column.kind}s.")
    return column

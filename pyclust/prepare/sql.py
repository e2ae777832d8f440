"""A model and its preprocessing as one query."""

from collections.abc import Sequence

from pyclust.base.errors import InputError
from pyclust.base.wording import printable
from pyclust.expression.sql_dialects import dialect_named
from pyclust.expression.tree import columns_in
from pyclust.prepare.preparation import Preparation
from pyclust.prepare.step import Scoring, pruned
from pyclust.table.options import CellOptions


def to_sql(
    preparation: Preparation,
    scoring: Scoring,
    *,
    table: str,
    dialect: str,
    comments: Sequence[str] = (),
    column: str | None = None,
    reading: CellOptions | None = None,
) -> str:
    """A query for the table's own columns and the label, which is -1 where a filter drops the row.

    The label is called `column`: by default `cluster`, with underscores after it if the model reads
    a column of that name. `reading` has the codes that mean blank, and the case-sensitive columns.
    """
    # These import sqlglot, which only those who ask for SQL should wait for.
    from pyclust.expression import sql_syntax as syntax
    from pyclust.expression.sql import Renderer
    from pyclust.expression.sql_query import Query
    from pyclust.expression.sql_sources import source_value

    column = _label_name(column, list(preparation.sources))
    transforms, needed = pruned(
        [*preparation.transforms, *scoring.transforms], columns_in(scoring.label)
    )
    query = Query(table, dialect_named(dialect), [*preparation.sources, column])
    sources = {
        name: source_value(query, name, kind, reading or CellOptions())
        for name, kind in preparation.sources.items()
        if name in needed
    }
    if any(preparation.sources[name] == "date" for name in sources):
        comments = [*comments, f"Days since a date are counted to {preparation.reference_date}."]
    renderer, filters = Renderer(query, sources), []
    for transform in transforms:
        if transform.keep is not None:
            filters.append(renderer.condition(transform.keep))
        renderer.define(transform.columns)
    label = renderer.label(scoring.label)
    if filters:
        label = syntax.case([(syntax.all_of(filters), label)], syntax.whole(-1))
    return "".join(map(_comment, comments)) + query.select(label, column) + "\n"


def _label_name(wanted: str | None, sources: Sequence[str]) -> str:
    taken = {name.lower() for name in sources}
    if wanted is not None and (not wanted or wanted.lower() in taken):
        raise InputError(
            f"The label cannot be called '{wanted}'. Choose a name that is not in use."
        )
    name = wanted or "cluster"
    while name.lower() in taken:
        name += "_"
    return name


def _comment(text: str) -> str:
    # In Spark, a backslash at the end would carry the comment on into the next line.
    return f"-- {printable(text)}".rstrip("\\ ") + "\n"

"""A query that adds one column to a table, and the helper columns that it computes on the way.

Helpers keep the query small, as a result that is used twice is written once. They come in stages,
each of which reads only the table and earlier stages.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from sqlglot import exp

from pyclust.base.errors import InputError
from pyclust.expression.sql_dialects import Dialect
from pyclust.expression.sql_syntax import Node, identifier, whole
from pyclust.expression.sql_values import Value

_MOST_REPEATED_NODES = 12
_MOST_NESTING = 8  # the parser of SQLite before 3.46 has a stack of only 100 tokens
_MOST_COLUMNS: dict[Dialect, int] = {"postgres": 1664, "sqlite": 2000, "bigquery": 10_000}


@dataclass(frozen=True)
class _Helper:
    sql: Node
    reads: set[str]
    stage: int


class Query:
    def __init__(self, table: str, dialect: Dialect, names: Collection[str]) -> None:
        """`names` are the table's columns, as far as they are known."""
        parts = table.split(".")
        if len(parts) > 3 or not all(parts):
            raise InputError(
                f"'{table}' is not a table's name. Write it as table, schema.table or "
                "catalog.schema.table, without quotes."
            )
        self.dialect = dialect
        self._table = dict(zip(("this", "db", "catalog"), reversed(parts), strict=False))
        self._prefix = "pyclust_"
        while any(name.lower().startswith(self._prefix) for name in (*names, *parts)):
            self._prefix += "_"
        self._helpers: dict[str, _Helper] = {}
        self._nestings: dict[int, tuple[Node, int]] = {}  # by id; the node keeps that id in use

    def source(self, name: str) -> Node:
        # SQLite would take the bare name of a missing column for a string, and score that.
        table = identifier(self._table["this"]) if self.dialect == "sqlite" else None
        return exp.Column(this=identifier(name), table=table)

    def stored(self, value: Value) -> Value:
        """As a helper column."""
        if value.constant is not None or isinstance(value.sql, exp.Column):
            return value
        name, reads = f"{self._prefix}{len(self._helpers) + 1}", self._reads(value.sql)
        stage = 1 + max((self._helpers[each].stage for each in reads), default=0)
        self._helpers[name] = _Helper(value.sql, reads, stage)
        return value.but(exp.column(name))

    def shared(self, value: Value) -> Value:
        """Fit to be written several times."""
        is_long = any(True for _ in islice(value.sql.walk(), _MOST_REPEATED_NODES, None))
        return self.stored(value) if is_long else value

    def shallow(self, value: Value) -> Value:
        """Fit to be nested further."""
        return self.stored(value) if self._nesting(value.sql) > _MOST_NESTING else value

    def select(self, result: Node, name: str) -> str:
        stages = self._stages(result)
        if not stages:
            query = self._from_table(exp.Star(), _named(result, identifier(name)))
        elif self.dialect in ("postgres", "sqlite"):
            subquery = exp.Subquery(this=self._per_row(stages, result))
            query = self._from_table(exp.Star(), _named(subquery, identifier(name)))
        else:
            query = self._widening(stages, _named(result, identifier(name)))
        return query.sql(self.dialect, pretty=True, max_text_width=100)

    def _widening(self, stages: list[list[str]], result: Node) -> Node:
        """Each stage adds its helpers to the table, and the last SELECT leaves them out again."""
        names = [name for stage in stages for name in stage]
        self._require_room(len(names))
        selects = [
            exp.Select(expressions=[exp.Star(), *map(self._definition, stage)]) for stage in stages
        ]
        selects[0] = self._from_table(*selects[0].expressions)
        star = exp.Star(except_=[exp.column(name) for name in names])
        return self._chained(selects, exp.Select(expressions=[star, result]))

    def _per_row(self, stages: list[list[str]], result: Node) -> Node:
        """A subquery on the outer row, for databases whose * cannot leave columns out."""
        needed, selects = self._reads(result), []
        for stage in reversed(stages):
            self._require_room(len(needed))
            needed -= set(stage)
            columns = [*map(exp.column, sorted(needed)), *map(self._definition, stage)]
            select = exp.Select(expressions=columns)
            # Without an offset, the planner would write each helper out wherever it is used.
            selects.append(select.offset(whole(0), copy=False))
            needed = needed.union(*(self._helpers[name].reads for name in stage))
        return self._chained(selects[::-1], exp.Select(expressions=[result]))

    def _chained(self, selects: list[Node], last: Node) -> Node:
        for number, (select, reader) in enumerate(zip(selects, [*selects[1:], last], strict=True)):
            name = f"{self._prefix}stage_{number + 1}"
            reader.from_(name, copy=False)
            last.with_(name, as_=select, copy=False)
        return last

    def _stages(self, result: Node) -> list[list[str]]:
        """The helpers that the result depends on."""
        needed, stages = self._reads(result), defaultdict(list)
        for name, helper in reversed(self._helpers.items()):
            if name in needed:
                needed |= helper.reads
                stages[helper.stage].append(name)
        return [stages[stage][::-1] for stage in sorted(stages)]

    def _from_table(self, *columns: Node) -> Node:
        table = exp.Table(**{part: identifier(name) for part, name in self._table.items()})
        return exp.Select(expressions=list(columns)).from_(table, copy=False)

    def _definition(self, name: str) -> Node:
        return _named(self._helpers[name].sql, exp.to_identifier(name))

    def _reads(self, node: Node) -> set[str]:
        return {each.name for each in node.find_all(exp.Column)} & self._helpers.keys()

    def _nesting(self, node: Node) -> int:
        if isinstance(node, exp.Literal | exp.Column | exp.DataType):
            return 0
        if id(node) not in self._nestings:
            inner = max(map(self._nesting, node.iter_expressions()), default=0)
            self._nestings[id(node)] = node, inner + (not isinstance(node, exp.Binary | exp.If))
        return self._nestings[id(node)][1]

    def _require_room(self, columns: int) -> None:
        if columns > (most := _MOST_COLUMNS.get(self.dialect, columns)):
            raise InputError(
                f"This model needs {columns:,} columns at once, but {self.dialect} allows "
                f"{most:,}. Cluster on fewer columns, or use the rules."
            )


def _named(node: Node, name: Node) -> Node:
    return exp.Alias(this=node, alias=name)

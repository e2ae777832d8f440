"""The query around a label: its shape, its names and its limits."""

import sqlite3
import subprocess
import sys

import pandas as pd
import pytest
from databases import Database

from pyclust.base.errors import InputError
from pyclust.expression.tree import Constant, Lookup, call, column
from pyclust.prepare.preparation import Preparation
from pyclust.prepare.sql import to_sql
from pyclust.prepare.step import Scoring, Transform

FRAME = pd.DataFrame(
    {"spend": [849.0, 850, 850, None, 10], "plan": ["plus", "free", None, "new", "free"]}
)
PAYS = Lookup(argument=column("plan"), values={"plus": 1.0, "free": 0.0}, otherwise=0, blank=0)
RULES = call(
    "if",
    *(call("and", call("less", column("spend"), 850), PAYS), 0),
    *(
        call("or", call("greater_equal", column("spend"), 850), call("is_blank", column("spend"))),
        1,
    ),
    2,
)


def sql_of(label=RULES, transforms=(), sources=None, table="data", dialect="duckdb", **options):
    sources = sources or {"spend": "number", "plan": "category"}
    preparation = Preparation(
        sources=sources, reference_date=None, transforms=list(transforms), inputs=list(sources)
    )
    return to_sql(preparation, Scoring([], label), table=table, dialect=dialect, **options)


def test_rules_are_one_readable_select():
    unused = Transform(columns={"other": call("log", column("spend")), "plan": column("plan")})
    assert " ".join(sql_of(transforms=[unused], table="shop.customers").split()) == (
        """SELECT *, CASE WHEN "spend" < 850 AND LOWER(TRIM(CAST("plan" AS TEXT))) IN ('plus') """
        """THEN 0 WHEN "spend" >= 850 OR "spend" IS NULL THEN 1 ELSE 2 END AS "cluster" """
        'FROM "shop"."customers"'
    )


def test_rules_run(database):
    assert database.labels(sql_of(dialect=database.dialect), FRAME) == [0, 1, 1, 1, 2]
    assert database.labels(sql_of(Constant(value=0), dialect=database.dialect), FRAME) == [0] * 5


def test_a_filter_reads_the_columns_as_they_were_at_its_step(database):
    transforms = [
        Transform(keep=call("greater", column("spend"), 10)),
        Transform(columns={"spend": call("subtract", column("spend"), 845)}),
        Transform(keep=call("not", call("is_blank", column("plan")))),
    ]
    sql = sql_of(transforms=transforms, dialect=database.dialect)
    assert database.labels(sql, FRAME) == [0, 2, -1, -1, -1]


def test_constant_columns_raise_no_error(database):
    transforms = [Transform(columns={"zero": Constant(value=0)})]
    label = call("coalesce", call("divide", 1, column("zero")), call("log", column("zero")), 4)
    sql = sql_of(label, transforms, dialect=database.dialect)
    assert database.labels(sql, FRAME) == [4] * 5


def test_comments_and_names_stay_text(database):
    table, name = 'my "table"; --', "PYCLUST_1"
    label = call("arg_max", call("add", column(name), 1), 850)
    comments = ["a\nSELECT 1;\r*/\0\u2028", "C:\\", ""]
    sql = sql_of(label, (), {name: "number"}, table, database.dialect, comments=comments)
    assert sql.splitlines()[:3] == ["-- a SELECT 1; */", "-- C:", "--"]
    assert database.labels(sql, pd.DataFrame({name: [1, 900]}), table) == [1, 0]


def test_the_label_avoids_a_column_that_the_model_reads(database):
    label, sources = call("greater", column("Cluster"), 1), {"Cluster": "number"}
    database.load(pd.DataFrame({"Cluster": [5]}))
    for wanted, name in ((None, "cluster_"), ("segment", "segment")):
        sql = sql_of(label, sources=sources, dialect=database.dialect, column=wanted)
        assert database.query(sql).to_dict("records") == [{"Cluster": 5, name: 1}]
    with pytest.raises(InputError, match="cannot be called 'cluster'"):
        sql_of(label, sources=sources, column="cluster")


def test_sqlite_does_not_take_a_missing_column_for_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        Database("sqlite").labels(sql_of(dialect="sqlite"), FRAME[["plan"]])


def test_many_steps_do_not_grow_exponentially(database):
    spend = column("spend")
    step = Transform(columns={"spend": call("max", call("abs", spend), spend, call("sqrt", spend))})
    sql = sql_of(transforms=[step] * 60, dialect=database.dialect)
    assert len(sql) < 50_000
    assert database.labels(sql, FRAME) == [0, 1, 1, 1, 2]


def test_too_many_columns_are_refused():
    label = call("arg_max", *(call("add", column("spend"), number) for number in range(1700)))
    with pytest.raises(InputError, match="1,701 columns at once, but postgres allows 1,664"):
        sql_of(label, dialect="postgres")


def test_mistakes_in_the_arguments():
    assert sql_of(dialect="postgresql") == sql_of(dialect="postgres")
    with pytest.raises(InputError, match=r"'oracle'.*'duckdb', 'sqlite', .* and 'spark'"):
        sql_of(dialect="oracle")
    for table in ("", "shop.", "a.b.c.d"):
        with pytest.raises(InputError, match="not a table's name"):
            sql_of(table=table)


def test_sqlglot_is_imported_only_for_sql():
    program = "import sys, pyclust; pyclust.TwoStep, pyclust.load; print('sqlglot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"

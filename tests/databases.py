"""Real databases that take a DataFrame as a table with typed columns."""

import os
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
from pandas.api import types

POSTGRES_VARIABLE = "PYCLUST_TEST_POSTGRES"

_TYPES = {
    "boolean": "BOOLEAN",
    "integer": "BIGINT",
    "floating": "DOUBLE PRECISION",
    "decimal": "DECIMAL(12, 2)",
    "date": "DATE",
    "datetime64": "TIMESTAMP",
}


def _connect(dialect):
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1})
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if not (url := os.environ.get(POSTGRES_VARIABLE)):
        pytest.skip(f"{POSTGRES_VARIABLE} names no PostgreSQL server; see docs/development.md")
    return psycopg.connect(url, autocommit=True)


def _type(series):
    if series.dtype == np.float32:
        return "REAL"
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        return "TIMESTAMPTZ"
    return _TYPES.get(types.infer_dtype(series), "TEXT")


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    """Its tables are temporary, so it leaves nothing on a server."""

    def __init__(self, dialect):
        self.dialect, self.connection = dialect, _connect(dialect)

    def load(self, frame, table="data"):
        """Replaces the table. Blanks become NULL, and SQLite gets dates as ISO text."""
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
        kinds = {name: _type(series) for name, series in frame.items()}
        columns = ", ".join(f"{_quoted(name)} {kind}" for name, kind in kinds.items())
        table = _quoted(table)
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
        if self.dialect == "duckdb":
            self.connection.register("loaded", frame.set_axis(range(len(kinds)), axis="columns"))
            self.connection.execute(f"INSERT INTO {table} SELECT * FROM loaded")
            return
        cells = frame.astype(object)
        if self.dialect == "sqlite":
            as_text = [name for name, kind in kinds.items() if kind.startswith(("DE", "DA", "TI"))]
            cells[as_text] = cells[as_text].map(str)
        rows = cells.astype(object).where(frame.notna(), None).to_numpy().tolist()
        if self.dialect == "sqlite":
            marks = ", ".join("?" * len(kinds))
            self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            return
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])

    def labels(self, sql, frame, table="data"):
        """Loads the rows and gives their clusters, having checked that nothing else is added."""
        self.load(frame.assign(row_in_test=np.arange(len(frame))), table)
        result = self.query(sql)
        assert list(result) == [*frame, "row_in_test", "cluster"]
        assert types.is_integer_dtype(result["cluster"])
        return result.sort_values("row_in_test")["cluster"].tolist()

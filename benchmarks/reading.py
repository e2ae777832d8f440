"""Reading and typing a table from each source, beside pandas."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import generated
import pandas as pd
import pyreadstat
from measure import print_header, print_row, timed

from pyclust import read_table
from pyclust.table.options import ReadOptions
from pyclust.table.read import Query, read
from pyclust.table.request import Request

Writer = Callable[[pd.DataFrame, Path], Any]
read_csv = partial(pd.read_csv, engine="pyarrow")


def write_csv(table: pd.DataFrame, path: Path, **options: Any) -> None:
    table.to_csv(path, index=False, **options)


def write_untidy_csv(table: pd.DataFrame, path: Path) -> None:
    write_csv(
        table.mask(table.index.to_series() % 50 == 7, axis=0).assign(c0=table.c0),
        path,
        na_rep="NA",
        quoting=2,
    )


def write_database(table: pd.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        table.to_sql("rows", connection, index=False)
    os.environ["BENCHMARK_URL"] = f"sqlite:///{path}"


def read_source(path: Path) -> object:
    if path.suffix == ".db":
        return read(Query("SELECT * FROM rows", "BENCHMARK_URL"), ReadOptions(), Request())
    return read_table(path)


# The name, the file's extension, the rows, and how pandas writes and reads it.
SOURCES: list[tuple[str, str, int, Writer, Callable[[Path], object]]] = [
    ("CSV", "csv", 1_000_000, write_csv, read_csv),
    ("CSV with quotes and NA", "csv", 1_000_000, write_untidy_csv, read_csv),
    (
        "CSV with decimal commas",
        "csv",
        1_000_000,
        partial(write_csv, sep=";", decimal=","),
        partial(read_csv, sep=";", decimal=","),
    ),
    ("CSV, gzip", "csv.gz", 200_000, write_csv, read_csv),
    ("Parquet", "parquet", 1_000_000, pd.DataFrame.to_parquet, pd.read_parquet),
    (
        "JSON Lines",
        "jsonl",
        1_000_000,
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True, engine="pyarrow"),
    ),
    (
        "Excel",
        "xlsx",
        50_000,
        partial(pd.DataFrame.to_excel, index=False, engine="xlsxwriter"),
        partial(pd.read_excel, engine="calamine"),
    ),
    ("SPSS", "sav", 200_000, pyreadstat.write_sav, pd.read_spss),
    (
        "SQLite",
        "db",
        200_000,
        write_database,
        lambda path: pd.read_sql("SELECT * FROM rows", f"sqlite:///{path}"),
    ),
]


def sources() -> None:
    print_header("15 mixed columns from", "Rows", "pyclust", "pandas", "Our time over pandas'")
    table, _ = generated.mixed(1_000_000)
    for name, extension, rows, write, pandas_read in SOURCES:
        with TemporaryDirectory() as folder:
            path = Path(folder, f"table.{extension}")
            write(table[:rows], path)
            ours, theirs = (timed(partial(each, path), 3)[0] for each in (read_source, pandas_read))
        print_row(name, f"{rows:,}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}")

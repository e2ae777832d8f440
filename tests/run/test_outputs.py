"""Names and the verdict in a run's files and the terminal, and the Excel workbook."""

import json
from pathlib import Path

import generated
import numpy as np
import openpyxl
import pandas as pd

import pyclust
from pyclust.report import workbook

TABLE, _ = generated.mixed(600, numbers=3, categories=1, clusters=3)


def test_names_and_the_verdict_reach_the_files_and_the_terminal(write_spec, cli):
    names = ["高价值的长期客户", "A long name " * 9 + "indeed"]
    spec = write_spec(TABLE, names=dict(enumerate(names)))
    _, output, _ = cli("run", spec, "--direct", "--out", "run")
    summary = json.loads(Path("run/summary.json").read_text())
    assert (summary["names"][:2], summary["verdict"]) == (names, "clear")
    labels = pd.read_csv("run/labels.csv")
    assert labels.cluster_name.tolist() == [summary["names"][each] for each in labels.cluster]

    verdict, count, *lines = output.splitlines()
    assert verdict == f"Clear structure. {summary['verdict_reason']}"
    assert count.startswith("3 segments in 600 rows")
    assert len({line.index(name) for line, name in zip(lines, summary["names"], strict=False)}) == 1
    assert not Path("run/report.xlsx").exists()


def test_the_workbook_has_a_summary_and_every_table(write_spec):
    result = pyclust.run(write_spec(TABLE, report={"excel": True}), direct=True)
    book = openpyxl.load_workbook(result.path / "report.xlsx")
    summary, *sheets = book.worksheets
    assert ("Verdict", result.verdict) in summary.values
    assert {each.title for each in sheets} == {each.stem for each in result.path.glob("tables/*")}
    assert {each.freeze_panes for each in sheets} == {"A2"}
    assert book["sizes"]["D2"].number_format == "0.0%"
    for name in ("sizes", "profiles_numeric", "importance"):
        pd.testing.assert_frame_equal(
            pd.read_excel(result.path / "report.xlsx", name, engine="calamine"),
            pd.read_csv(result.path / f"tables/{name}.csv"),
            check_dtype=False,
        )


def test_what_excel_cannot_hold_stays_text_or_is_left_to_csv(write_spec):
    result = pyclust.run(write_spec(TABLE), direct=True)
    awkward = {
        "id": [1234567890123456789, 7],
        "ratio": [np.inf, np.nan],
        "count": pd.array([None, 3], "Int64"),
        "day": pd.to_datetime(["1850-01-02", "2020-03-04"]),
        "flag": [True, False],
    }
    tables = {
        "awkward": pd.DataFrame(awkward),
        "long": pd.DataFrame({"row": np.arange(workbook.MOST_ROWS)}),
        "wide": pd.DataFrame(np.zeros((1, workbook.MOST_COLUMNS + 1))),
        "wordy": pd.DataFrame({"rule": ["x" * (workbook.MOST_CHARACTERS + 1)]}),
    }
    notes = workbook.write_workbook(Path("a.xlsx"), "Title", "Verdict", result.summary, tables)
    book = openpyxl.load_workbook("a.xlsx")
    assert (book.sheetnames, len(notes)) == (["Summary", "awkward"], 3)
    assert ("Note", "The table long is too large for Excel. It is in tables/long.csv.") in book[
        "Summary"
    ].values
    assert list(book["awkward"].values)[1:] == [
        ("1234567890123456789", "inf", None, "1850-01-02 00:00:00", True),
        (7, None, 3, pd.Timestamp("2020-03-04"), False),
    ]

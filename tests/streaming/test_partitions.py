"""Folders, patterns, URLs and large files read as the one clean table."""

import gzip
import re
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pytest

import pyclust
from pyclust.base.crew import Crew, Execution
from pyclust.table import roles, stream
from pyclust.table.files import locate
from pyclust.table.options import ReadOptions
from pyclust.table.request import Request


def streamed(path, **options):
    with Crew(Execution(memory_mb=1)).at_work():
        opened = stream.open_table(locate(path), ReadOptions(**options), Request(), None)
        assert opened.stream.table.tables.count > 2
        return opened.in_memory(None).reading


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def folder_of(**texts):
    Path("parts").mkdir()
    for name, text in texts.items():
        Path("parts", f"{name}.csv").write_text(text)
    return "parts"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_of_text(**options):
    random = np.random.default_rng(0)
    notes = np.array(["München", 'say "hi"', "two\nlines, and a comma", "plain"])
    frame = pd.DataFrame(
        {
            "x": random.normal(size=9000).round(4),
            "note": random.choice(notes, 9000),
            "n": np.arange(9000) % 7,
        }
    )
    return frame.to_csv(index=False, **options)


FORMS = {
    "plain": lambda: rows_of_text().encode(),
    "title and footer": lambda: f"Sales\n\n{rows_of_text()}\nSource: somewhere\n".encode(),
    "windows": lambda: rows_of_text(lineterminator="\r\n", sep=";", decimal=",").encode("cp1252"),
    "utf-8 mark": lambda: rows_of_text().encode("utf-8-sig"),
    "utf-16": lambda: rows_of_text(sep="\t").encode("utf-16"),
    "no last line end": lambda: rows_of_text().encode()[:-1],
    "a stretch of empty rows": lambda: (
        rows_of_text().replace("\n", "\n" + ",,\n" * 60_000, 1).encode()
        + b",,\n" * 60_000
        + b"1.5,plain,3\n"
    ),
    "sums": lambda: ("name,a,b\n" + "x,1.5,2\n" * 40_000 + "Total,60000,80000\n").encode(),
    "a late pound sign": lambda: (
        "x,c\n" + "1.5,Köln größer\n" * 9000 + "2.5,a\n" * 30_000 + "2.5,£a\n"
    ).encode("cp1252"),
    "lone quotes": lambda: (
        "x,size\n" + "".join(f'{it}.5,{it % 3}" disk\n' for it in range(20_001))
    ).encode(),
}


@pytest.mark.parametrize("name", ["large.csv", "large.csv.gz"])
@pytest.mark.parametrize("form", FORMS)
def test_a_large_text_file_is_cut_between_its_rows(form, name):
    Path("clean.csv").write_bytes(content := FORMS[form]())
    Path(name).write_bytes(gzip.compress(content, 0) if name.endswith("gz") else content)
    assert cells(streamed(name).frame) == cells(pyclust.read_table("clean.csv"))


def test_json_lines_and_one_large_row_group():
    frame = pd.DataFrame({"x": np.arange(20_000) / 8, "c": ["a", "b"] * 10_000})
    frame.to_json("rows.jsonl", orient="records", lines=True)
    frame.to_parquet("rows.parquet")
    assert (
        cells(streamed("rows.jsonl").frame) == cells(streamed("rows.parquet").frame) == cells(frame)
    )


def test_a_json_key_may_first_appear_late():
    Path("rows.jsonl").write_text('{"x": 1.5}\n' * 30_000 + '{"x": 2.5, "c": "a"}\n')
    assert cells(streamed("rows.jsonl").frame)["c"] == [None] * 30_000 + ["a"]


def test_only_the_last_file_has_a_total():
    folder = folder_of(a="name,a,b\nx,1,2\ny,3,4\n", b="name,a,b\nx,5,6\ny,7,9\nTotal,16,\n")
    assert pyclust.read_table(folder).a.tolist() == [1, 3, 5, 7]


def test_a_link_adds_no_rows_and_an_underscore_hides_no_table():
    folder = folder_of(a="x,y\n1.5,a\n", _b="x,y\n2.5,b\n")
    Path(folder, "latest.csv").symlink_to("a.csv")
    assert pyclust.read_table(folder).x.tolist() == [2.5, 1.5]


@pytest.mark.parametrize("url", ["memory://me:word@host/a.csv", "memory://a.csv?X-Signature=word"])
def test_a_secret_in_a_url_is_refused_and_not_repeated(url):
    with pytest.raises(pyclust.InputError, match="password or a token") as caught:
        pyclust.read_table(url)
    assert "memory" not in str(caught.value)


def test_a_bad_line_can_be_found_in_a_large_file():
    lines = ["x,y", *(f"{it}.5,{it}" for it in range(20_000))]
    lines[15_000] += ",3"
    Path("large.csv").write_text("\n".join(lines))
    with pytest.raises(pyclust.InputError, match=r"large\.csv: Counting from line") as caught:
        streamed("large.csv")
    start, line = (
        int(it.replace(",", "")) for it in re.findall(r"(?i)line ([\d,]+)", str(caught.value))
    )
    assert start + line - 1 == 15_001


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("10115\n80331", "01067\n10115", ["10115", "80331", "01067", "10115"]),
        ("EU\nSA", "NA\nNA", ["EU", "SA", "NA", "NA"]),
        ("+\n+", "-\n-", ["+", "+", "-", "-"]),
        ("yes\n-", "no\n", ["yes", "-", "no", None]),
        ("1\n2", "4+\n4+", ["1", "2", "4+", "4+"]),
        ("\n", "a\nb", [None, None, "a", "b"]),
        ("\n", "1.5\n2", [None, None, 1.5, 2]),
        ("Yes\nYes", "YES\nno", ["Yes", "Yes", "Yes", "no"]),
        ('"1.200"\n"3.400"', '"1.200,5"\n"7,25"', [1200, 3400, 1200.5, 7.25]),
        (
            "01/02/2024\n03/02/2024",
            "13/02/2024\n14/02/2024",
            pd.to_datetime(["2024-02-01", "2024-02-03", "2024-02-13", "2024-02-14"]).tolist(),
        ),
    ],
    ids=[
        "codes",
        "only NA",
        "signs",
        "dash beside blanks",
        "few values",
        "blank then text",
        "blank then numbers",
        "case",
        "decimal commas",
        "days first",
    ],
)
def test_one_file_settles_the_doubts_of_another(first, second, expected):
    def text(header, values):
        return header + "".join(f"\n{place},{it}" for place, it in enumerate(values.split("\n")))

    folder = folder_of(a=text("n,value", first), b=text("N,Value", second))
    assert cells(pyclust.read_table(folder).rename(columns=str.lower))["value"] == expected


def test_hive_folders_give_columns_and_other_files_are_passed_over():
    frame = pd.DataFrame(
        {"x": [1.5, 2.5, 3.5], "year": [2023, 2024, 2024], "city": ["A B", "C", None]}
    )
    frame.to_parquet("sales [all]", partition_cols=["year", "city"])
    for name in ("_SUCCESS", ".part-0.crc", "README.md"):
        Path("sales [all]", name).write_text("no table")
    frame[:0][["x"]].to_parquet("sales [all]/empty.parquet")
    assert cells(pyclust.read_table("sales [all]")) == cells(frame)
    assert pyclust.read_table("sales [all]/year=2024/*/*.parquet").x.tolist() == [2.5, 3.5]


def test_a_file_of_only_a_header_is_passed_over():
    assert cells(pyclust.read_table(folder_of(a="x,y\n", b="x,y\n1.5,a\n2.5,b\n"))) == {
        "x": [1.5, 2.5],
        "y": ["a", "b"],
    }


def test_urls(table, run_on, assert_same, tmp_path):
    system = fsspec.filesystem("memory")
    system.pipe("/bucket/rows/1.parquet", table[:700].to_parquet())
    system.pipe("/bucket/rows/2.csv", table[700:2000].to_csv(index=False).encode())
    table[:2000].to_parquet("all.parquet")
    whole = run_on("all.parquet")
    for url in (
        "memory://bucket/rows",
        "memory://bucket/*/[12].*",
        (tmp_path / "all.parquet").as_uri(),
    ):
        result = run_on(url, execution={"memory_mb": 1})
        assert_same(whole, result)
        assert f"path: {url}" in (result.path / "spec.yaml").read_text()
    for url, message in {
        "memory://gone": "There is no file",
        "nothing://a": "cannot be opened",
    }.items():
        with pytest.raises(pyclust.InputError, match=message):
            run_on(url)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def cut_in_a_row(path):
    text = path.read_text()
    path.write_text(text[: text.rindex(",", 0, text.rindex("\n", 0, len(text) // 2) - 20)])


def zeroed(path):
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(5000) + content[5004:])


def rewritten(change):
    return lambda path: change(pd.read_parquet(path)).to_parquet(path)


@pytest.mark.parametrize("execution", [{}, {"memory_mb": 2}], ids=["held", "streamed"])
@pytest.mark.parametrize(
    ("suffix", "harm", "message"),
    [
        (".parquet", cut_short, "cannot be read as parquet"),
        (".parquet", zeroed, "cannot be read as parquet"),
        (".csv.gz", cut_short, "cannot be read as csv"),
        (".csv", cut_in_a_row, "cells, but the header has"),
        (".csv", lambda path: path.write_text(""), "It is empty"),
        (
            ".parquet",
            rewritten(lambda it: it.drop(columns="x0").assign(z=1)),
            "lacks 'x0' and adds 'z'",
        ),
        (".parquet", rewritten(lambda it: it.assign(x0="high")), "x0"),
    ],
)
def test_a_faulty_partition_is_named_and_nothing_is_left(
    table, save, run_on, execution, suffix, harm, message
):
    harm(Path(save(table, "parts", [3000, 6000], suffix), f"part-9{suffix}"))
    with pytest.raises(pyclust.InputError, match=f"part-9{suffix}.*{message}"):
        run_on("parts", execution=execution)
    assert not Path("runs").exists()


def test_text_with_too_many_levels_is_set_aside_in_memory_and_streamed(
    table, save, run_on, monkeypatch
):
    for module in (roles, stream):
        monkeypatch.setattr(module, "MOST_LEVELS", 1000)
    folder = save(table.assign(order=[f"o{it % 1500}" for it in table.index]), "parts", [800])
    whole, result = run_on(folder), run_on(folder, execution={"memory_mb": 2})
    assert result.summary["warnings"] == whole.summary["warnings"]
    assert "'order' looks like an id" in result.summary["warnings"][0]
    assert pyclust.rerun(result.path, direct=True).is_confirmed
    with pytest.raises(pyclust.InputError, match="over 1,000 different texts in 'order'"):
        run_on(folder, execution={"memory_mb": 2}, data={"categorical": "order"})

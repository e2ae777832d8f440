import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import needs_chromium, opened
from scipy import sparse

import pyclust

ROLES = {"id": "key", "describe": ["outcome"], "ignore": ["junk"]}
METHODS = ["twostep", "roundtrip", "mcdc", "recursive"]


def score(rows, run="run", **options):
    rows.to_csv("new.csv", index=False)
    return pyclust.score(run, "new.csv", out="scores.csv", direct=True, **options)


def scored(result):
    return pd.read_csv(result.path).cluster.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_the_training_file_gets_its_labels_in_any_form(run_of, table, method):
    run_of(table, "run", data=ROLES, algorithm={"method": method, "n_clusters": 3})
    result = score(table)
    assert Path("scores.csv").read_text() == Path("run/labels.csv").read_text()
    assert (result.warnings, result.drift.drifted.any()) == ([], False)

    expected = scored(result)
    shouted = table.assign(c0=table.c0.str.upper()).rename(columns=str.upper)
    for rows in (table.iloc[:, ::-1], shouted, table.drop(columns=["outcome", "junk", "key"])):
        assert scored(score(rows)) == expected
        assert pyclust.load("run").score(rows).labels.cluster.tolist() == expected
    for row in (0, 450, 899):
        alone = score(table.iloc[[row]])
        assert (scored(alone), alone.warnings) == ([expected[row]], [])


def test_cents_are_named_and_no_other_column(run_of, table, cli):
    run_of(table, "run", data=ROLES)
    cents = table.assign(Price=table.Price * 100, x1=table.x1.mask(table.index < 2))
    cents.to_csv("new.csv", index=False)
    code, output, _ = cli("score", "run", "new.csv", "--out", "out/scores.parquet", "--direct")
    assert code == 0
    assert "Column 'Price' has drifted" in output
    assert "Has its unit changed?" in output
    assert "2 blank cells" in output
    assert not any(f"'{name}'" in output for name in ("x0", "x1", "x2", "c0", "c1"))
    assert pd.read_parquet("out/scores.parquet").key.tolist() == table.key.tolist()
    assert pd.read_csv("out/scores.drift.csv").name[0] == "Price"
    with pytest.warns(pyclust.PyclustWarning, match="Column 'Price' has drifted"):
        pyclust.load("run").predict(pd.concat([cents] * 5))


def test_new_levels_and_blanks_are_counted(run_of, table):
    run_of(table, "run", data=ROLES)
    rows = table.astype({"c0": object})
    rows.loc[:99, "c0"], rows.loc[100:104, "c0"], rows.loc[105:106, "c0"] = "a", "b", None
    result = score(rows)
    line = result.drift.set_index("name").loc["c0"]
    assert (line.new_levels, line.rows_with_new_levels, line.blanks) == (2, 105, 2)
    assert "12% of its cells hold new levels, such as 'a' and 'b'" in result.warnings[0]


def test_a_missing_input_is_named_and_nothing_is_written(run_of, table, cli):
    run_of(table, "run", data=ROLES)
    table.drop(columns="Price").to_csv("new.csv", index=False)
    code, _, errors = cli("score", "run", "new.csv", "--out", "scores.csv", "--direct")
    assert (code, "needs 'Price'" in errors, list(Path().glob("scores*"))) == (2, True, [])


def test_the_limit_fails_the_scoring_and_keeps_earlier_labels(run_of, table, cli):
    run_of(table, "run", data=ROLES, drift={"limit": 0.25})
    score(table)
    earlier = Path("scores.csv").read_text()
    table.assign(Price=table.Price * 100).to_csv("new.csv", index=False)
    arguments = "score", "run", "new.csv", "--out", "scores.csv", "--direct"
    code, _, errors = cli(*arguments)
    assert (code, "column 'Price'" in errors, Path("scores.csv").read_text()) == (1, True, earlier)
    assert "Drift past the limit" in Path("scores.drift.html").read_text()
    assert cli(*arguments, "--set", "drift.limit=null")[0] == 0
    assert Path("scores.csv").read_text() != earlier


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("table.csv", "would replace the data"),
        ("notes.csv", "holds no earlier scores"),
        ("own.csv", "The drift table would replace"),
        ("run/labels.csv", "belongs to a run"),
        ("scores.xlsx", "should end in .csv or .parquet"),
    ],
)
def test_no_other_file_is_replaced(run_of, table, cli, out, message):
    run_of(table, "run", data=ROLES)
    for name in ("notes.csv", "own.drift.csv"):
        Path(name).write_text("a,b\n1,2\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    code, _, errors = cli("score", "run", "table.csv", "--out", out, "--direct")
    assert (code, message in errors) == (2, True)
    assert {path: path.read_bytes() for path in Path().rglob("*.csv")} == before


def test_a_folder_of_runs_stands_for_its_newest(run_of, table):
    for count in (2, 4, 3):
        run_of(table, data=ROLES, algorithm={"n_clusters": count})
    assert len(set(scored(score(table, "runs/test")))) == 3


def test_the_sheet_that_the_run_read_is_scored(write_spec, table):
    with pd.ExcelWriter(Path(write_spec(table).parent, "book.xlsx")) as book:
        table[:50].to_excel(book, sheet_name="Old", index=False)
        table.to_excel(book, sheet_name="New", index=False)
    spec = write_spec(table, data={**ROLES, "path": "book.xlsx", "sheet": "New"})
    pyclust.run(spec, out="run", direct=True)
    pyclust.score("run", "book.xlsx", out="scores.csv", direct=True)
    assert Path("scores.csv").read_text() == Path("run/labels.csv").read_text()
    other = pyclust.score(
        "run", "book.xlsx", out="a.csv", overrides=["data.sheet=Old"], direct=True
    )
    assert len(scored(other)) == 50


def test_a_matrix_is_scored_by_its_segments_shares(write_spec, table):
    random = np.random.default_rng(0)
    blocks = [sparse.random_array((60, 20), density=0.5, rng=random) for _ in range(2)]
    matrix = sparse.block_diag(blocks, format="csr")
    spec = write_spec(
        table,
        data={"path": "all.npz", "kind": "matrix"},
        algorithm={"method": "roundtrip", "metric": "cosine"},
    )
    sparse.save_npz("all.npz", matrix)
    sparse.save_npz("half.npz", matrix[:60])
    pyclust.run(spec, out="run", direct=True)
    [warning] = pyclust.score("run", "half.npz", out="scores.csv", direct=True).warnings
    assert warning.startswith("The segments' shares have drifted")


@needs_chromium
def test_the_pages_open_offline_and_keep_text_as_text(run_of, table):
    name, level = "<img src=x>", "=1+1<script>alert(1)</script>"
    table = table.rename(columns={"c0": name})
    run_of(table, "run", data=ROLES)
    changed = table.assign(**{name: level})
    page = score(changed).page
    report = run_of(table[:800], "refit", data=ROLES, previous="run").report
    for path, texts in {page: [name, level], report: ["3 of 3 earlier segments"]}.items():
        with opened(path.as_uri()) as tab:
            assert all(text in tab.page.inner_text("body") for text in texts)
            tab.page.set_viewport_size({"width": 400, "height": 800})
            assert tab.page.evaluate("document.documentElement.scrollWidth") <= 400
        assert (tab.requests, tab.errors) == ([path.as_uri()], [])


def test_a_row_from_another_locale_is_not_read_a_thousand_times_too_large(write_spec, table):
    table = table[["x0", "Price"]]
    row = pd.DataFrame({"x0": [0], "Price": [51.125]})
    layouts = {"english": {}, "german": {"sep": ";", "decimal": ","}}
    for name, layout in layouts.items():
        spec = write_spec(table, evidence={"resamples": 0})
        table.to_csv("table.csv", index=False, **layout)
        pyclust.run(spec, out=name, direct=True)
        row.to_csv(f"{name}.csv", index=False, **layout)
    for run, data in (("german", "german"), ("german", "english"), ("english", "english")):
        taken_in = pyclust.load(run).take_in(f"{data}.csv").table.whole()
        assert taken_in.numbers["Price"].values == [51.125]
    with pytest.raises(pyclust.InputError, match=r"Set data\.decimal"):
        pyclust.load("english").predict("german.csv")


def test_an_id_that_a_filter_reads_does_not_drift(run_of, table):
    steps = [{"step": "filter", "keep": "key != '0003'"}]
    run_of(table, "run", data=ROLES, preprocess=steps, drift={"limit": 0.25})
    assert score(table.assign(key="new" + table.key)).warnings == []
    assert '"0899"' not in Path("run/model/model.json").read_text()


def test_a_renamed_level_is_quoted_by_its_new_name(run_of, table):
    table = table.assign(channel=["web", "shop"] * 450)
    run_of(table, "run", data=ROLES)
    warnings = score(pd.concat([table.replace("web", "online")] * 3)).warnings
    assert "50% of its cells hold new levels, such as 'online'" in warnings[0]


def test_a_level_that_the_terminal_cannot_show_is_escaped(run_of, table, monkeypatch):
    run_of(table, "run", data=ROLES)
    table.assign(c0="Zoë").to_csv("new.csv", index=False)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = ["-m", "pyclust", "score", "run", "new.csv", "--out", "scores.csv", "--direct"]
    assert rb"'Zo\xeb'" in subprocess.check_output([sys.executable, *command])

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyclust


def groups(sizes, seed=0):
    """Far apart, and with ids that say which."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    centres = np.array([[0, 0], [12, 0], [0, 12], [12, 12], [40, -30]])[group]
    table = pd.DataFrame(centres + random.normal(size=centres.shape), columns=["x", "y"]).round(3)
    ids = [f"={each}-{row}" for each, size in enumerate(sizes) for row in range(size)]
    return table.assign(key=ids), group


def with_categories(table, group):
    """For MCDC, which has too little to go on in two numbers."""
    return table.assign(**{name: [f"{name} {each}" for each in group] for name in "abc"}), group


def numbers_of(run, group):
    labels = pd.read_csv(run.path / "labels.csv").cluster
    return labels.groupby(group).agg(lambda each: each.mode()[0]).to_dict()


@pytest.mark.parametrize("method", ["twostep", "roundtrip", "mcdc", "recursive"])
@pytest.mark.parametrize("data", [{"id": "key"}, {"ignore": "key"}], ids=["ids", "model"])
def test_numbers_and_names_stay_when_sizes_change_order(run_of, method, data):
    blocks = {"data": data, "algorithm": {"method": method, "n_clusters": 3}}
    first = run_of(
        with_categories(*groups([300, 200, 100]))[0], "first", names={1: "Regulars"}, **blocks
    )
    table, group = with_categories(*groups([120, 220, 320], seed=1))
    second = run_of(table, "second", previous="first", **blocks)
    assert numbers_of(second, group) == {0: 0, 1: 1, 2: 2}
    assert (second.summary["ids"], second.summary["names"]) == (
        [2, 1, 0],
        first.summary["names"][::-1],
    )
    labels = pd.read_csv("second/labels.csv").cluster.tolist()
    assert pyclust.load("second").predict(table).tolist() == labels
    assert pyclust.rerun("second", direct=True).is_confirmed


def test_a_retired_number_is_never_used_again(run_of, cli):
    run_of(groups([300, 200, 100])[0], data={"id": "key"}, previous="latest")
    second = run_of(groups([300, 200])[0], data={"id": "key"}, previous="latest")
    assert second.summary["changes"][1].endswith("is retired.")
    table, group = groups([300, 200, 0, 0, 400])
    table.to_csv("table.csv", index=False)
    code, output, _ = cli(
        "run", "spec.yaml", "--direct", "--previous", "runs/test", "--out", "third"
    )
    assert (code, "Segment 3 (" in output, "split" in output) == (0, True, False)
    assert pyclust.load("third").predict(table).tolist() == np.where(group == 4, 3, group).tolist()
    for path in Path("third/tables").iterdir():
        numbers = pd.read_csv(path).filter(["cluster", "neighbor", "nearest"]).stack().dropna()
        assert set(numbers) <= {-1, 0, 1, 3}, path


@pytest.mark.parametrize("method", ["twostep", "mcdc", "recursive"])
def test_sql_gives_the_carried_numbers(run_of, database, method):
    blocks = {
        "data": {"id": "key"},
        "preprocess": [{"step": "filter", "keep": "x > -1.5"}],
        "algorithm": {"method": method, "n_clusters": 3},
        "sql": {"dialect": database.dialect},
    }
    run_of(with_categories(*groups([300, 200, 100]))[0], "first", **blocks)
    table, _ = with_categories(*groups([120, 220, 320]))
    assert run_of(table, "second", previous="first", **blocks).summary["ids"] == [2, 1, 0]
    labels = pd.read_csv("second/labels.csv").cluster.tolist()
    assert database.labels(Path("second/score.sql").read_text(), table) == labels
    by_rules = database.labels(Path("second/rules.sql").read_text(), table)
    assert np.mean(np.equal(by_rules, labels)) > 0.95
    if method == "recursive":
        nodes = json.loads(Path("second/tree.json").read_text())["nodes"]
        assert {it["label"]: it["rows"] for it in nodes}[2] == labels.count(2)


def test_runs_with_nothing_in_common_are_refused_before_the_fit(run_of):
    table, _ = groups([60, 40])
    run_of(table, "first", data={"ignore": "key"})
    with pytest.raises(pyclust.InputError, match=r"share no ids.*needs 'y'"):
        run_of(table.drop(columns="y"), data={"id": "key"}, previous="first")
    with pytest.raises(pyclust.InputError, match="frist does not exist"):
        run_of(table, previous="frist")
    ignoring = run_of(table[1:], data={"ignore": ["key", "y"]}, previous="first")
    assert ignoring.summary["changes"][0].startswith("2 of 2")


def test_diff_says_what_changed_and_who_moved(run_of, cli):
    table, _ = groups([300, 200, 100])
    run_of(table, "first", data={"id": "key"})
    table.loc[:1, "x"] += 12
    run_of(table[::-1], "second", data={"id": "key"}, algorithm={"n_clusters": 3})
    code, output, _ = cli("diff", "first", "second", "--out", "moved.csv")
    assert code == 0
    for text in ("Data: different", 'algorithm.n_clusters: "auto" -> 3', "0 -> 1: 2 (key '=0-1"):
        assert text in output
    assert pd.read_csv("moved.csv").key.tolist() == ["'=0-1", "'=0-0"]
    assert cli("diff", "first", "second", "--out", "moved.csv")[0] == 2
    assert "should end in .csv" in cli("diff", "first", "second", "--out", "moved.parquet")[2]
    assert "0 of 600 rows (0.0%) moved" in cli("diff", "first", "first")[1]


def test_diff_without_ids_asks_the_first_model(run_of):
    run_of(groups([300, 100])[0], "first", data={"ignore": "key"})
    run_of(groups([100, 200], seed=1)[0], "second", data={"ignore": "key"})
    assert "Segment 1 is now 0." in str(pyclust.diff("first", "second"))
    Path("table.csv").unlink()
    assert "The rows cannot be paired" in str(pyclust.diff("first", "second"))


@pytest.mark.parametrize("data", [{"id": "customerID"}, {}], ids=["ids", "model"])
@pytest.mark.slow
def test_refits_on_nine_tenths_of_the_public_telco_table_keep_the_ids(run_of, public_data, data):
    table = pd.read_csv(public_data / "messy/Telco-Customer-Churn.csv")
    blocks = {"data": {"describe": "Churn", **data}, "report": {"sections": []}}
    first = run_of(table, "first", **blocks)
    labels = pd.read_csv("first/labels.csv").cluster
    for trial in range(8):
        rows = table.sample(frac=0.9, random_state=trial + 8 * bool(data))
        refit = run_of(rows, previous="first", **blocks)
        assert sorted(refit.summary["ids"]) == first.summary["ids"]
        same = pd.read_csv(refit.path / "labels.csv").cluster == labels[rows.index].to_numpy()
        assert same.mean() > 0.95


@pytest.mark.parametrize("shared", [600, 1], ids=["numbered anew", "one shared id"])
def test_diff_pairs_rows_as_the_refit_did(run_of, shared):
    table, _ = groups([300, 200, 100])
    run_of(table, "first", data={"id": "key"})
    keys = table.key.where(table.index < shared, "new" + table.key).to_numpy()
    shuffled = table.sample(frac=1, random_state=0).assign(key=keys)
    second = run_of(shuffled, "second", data={"id": "key"}, previous="first")
    assert second.summary["changes"][0] in str(pyclust.diff("first", "second"))
    Path("table.csv").unlink()
    assert "paired by their id" in str(pyclust.diff("first", "second"))


def test_the_report_shows_every_earlier_segment_after_a_merge(run_of):
    table, _ = groups([300, 200, 123, 57])
    run_of(table, "first", data={"id": "key"}, algorithm={"n_clusters": 4})
    second = run_of(table, previous="first", data={"id": "key"}, algorithm={"n_clusters": 2})
    grid = second.report.read_text().partition("Rows that were in")[2].partition("</table>")[0]
    assert all(f">{rows}</td>" in grid for rows in (300, 200, 123, 57))

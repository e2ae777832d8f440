import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import pyclust
from pyclust.pipeline import fit


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def differences(run="run", **options):
    return pyclust.rerun(run, direct=True, **options).differences


@pytest.mark.parametrize("method", ["twostep", "roundtrip", "mcdc", "recursive", "auto"])
def test_a_moved_project_is_confirmed(run_of, table, cli, method, monkeypatch, tmp_path_factory):
    run = run_of(table, data={"id": "key"}, algorithm={"method": method})
    project, moved = Path.cwd(), tmp_path_factory.mktemp("elsewhere") / "deeper" / "project"
    monkeypatch.chdir(moved.parents[1])
    shutil.move(project, moved)
    code, output, _ = cli("rerun", moved / run.path.relative_to(project), "--direct")
    assert (code, output.startswith("Confirmed")) == (0, True)


def test_each_difference_is_named(run_of, table, cli):
    run_of(table, "run", data={"id": "key", "ignore": "junk"})
    edit("run/manifest.json", '"numpy": "', '"numpy": "0.')
    assert list(differences()) == ["version"]
    assert cli("rerun", "run", "--direct")[0] == 0

    edit("run/spec.yaml", "n_clusters: auto", "n_clusters: 2")
    found = differences()
    assert list(found) == ["spec", "version", "result"]
    assert found["result"].startswith("2 segments in 900 rows, against 3 segments in 900 rows.")
    assert cli("rerun", "run", "--direct")[0] == 1

    edit("run/spec.yaml", "n_clusters: 2", "n_clusters: auto")
    edit("table.csv", ",1.5\n", ",2.5\n")
    assert set(differences()) == {"data", "version"}
    assert cli("rerun", "run", "--direct")[0] == 1

    table.drop(columns="Price").to_csv("table.csv", index=False)
    assert "no column 'Price'" in differences()["result"]


def test_data_that_has_moved(run_of, table, cli):
    run_of(table, "run")
    Path("table.csv").rename("archived #1.csv")
    code, _, errors = cli("rerun", "run", "--direct")
    assert (code, "Name it with --data" in errors) == (2, True)
    assert differences(data="archived #1.csv") == {}


def test_data_outside_the_project_is_found_by_its_full_path(run_of, table, tmp_path):
    run_of(table, "run", data={"path": str(tmp_path / "table.csv")})
    shutil.move("run", "a/b/run")
    assert differences("a/b/run") == {}


def test_a_query_is_asked_again(run_of, table, monkeypatch, tmp_path):
    monkeypatch.setenv("URL", f"sqlite:///{tmp_path}/base.db")
    with closing(sqlite3.connect(tmp_path / "base.db")) as connection:
        table.to_sql("rows", connection, index=False)
        run_of(
            table,
            "run",
            data={"path": None, "query": "SELECT * FROM rows", "connection_env": "URL"},
        )
        assert differences() == {}
        table[1:].to_sql("rows", connection, index=False, if_exists="replace")
    assert list(differences()) == ["data", "result"]


def test_the_cache_is_bypassed(run_of, table, monkeypatch, tmp_path):
    monkeypatch.setenv("PYCLUST_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYCLUST_CACHE_MB")
    run_of(table, "run")
    fits, cluster = [], fit.cluster
    monkeypatch.setattr(fit, "cluster", lambda *given: fits.append(1) or cluster(*given))
    assert (differences(), fits) == ({}, [1])


def test_runs_are_listed_by_age_and_a_damaged_one_is_named(run_of, table, cli):
    assert "There are no runs" in cli("runs", "nowhere")[1]
    for out, count in {"runs/b/old": 2, "runs/a/new": 4, "runs/a/bad": 3}.items():
        run_of(table, out, algorithm={"n_clusters": count})
    Path("runs/a/bad/summary.json").write_text(json.dumps({"rows": 1}))
    code, output, _ = cli("runs")
    _, old, new, warning = output.splitlines()
    assert (code, old.split()[2:4], new.split()[-1]) == (0, ["900", "2"], "runs/a/new")
    assert "runs/a/bad/summary.json is damaged" in warning

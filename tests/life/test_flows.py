"""Scoring and rerunning through Prefect, and the scripts in flows/."""

import runpy
from pathlib import Path

import pandas as pd
import pytest
from services import artifacts_of, recorded_run

import pyclust
from pyclust.workflow.server import local_server

FLOWS = Path(__file__).parents[2] / "flows"


def test_drift_past_the_limit_fails_the_flow_and_shows_no_cells(run_of, table, cli):
    run_of(table, "run", data={"id": "key"}, drift={"limit": 0.25})
    table.assign(c0="a secret").to_csv("new.csv", index=False)
    assert cli("score", "run", "new.csv", "--out", "drifted.csv")[0] == 1
    with recorded_run("drifted.csv") as (_, run):
        assert run.state.is_failed()
    artifacts = artifacts_of("drifted.csv")
    assert "c0" in artifacts["scores"].data
    assert "rows_with_new_levels" in artifacts["drift"].data
    assert "secret" not in f"{artifacts} {run.state.message}"


def test_a_rerun_is_a_flow_too(run_of, table, cli):
    run_of(table, "run")
    assert cli("rerun", "run")[0] == 0


def test_nightly_scoring_follows_the_scheduled_refit(write_spec, table):
    refit = runpy.run_path(FLOWS / "scheduled_refit.py")["refit"]
    nightly = runpy.run_path(FLOWS / "nightly_scoring.py")["nightly"]
    spec = write_spec(table, data={"id": "key"}, evidence={"resamples": 0}, drift={"limit": 3})
    with local_server():
        labels = pd.read_csv(Path(refit(str(spec)), "labels.csv")).cluster
        kept = (labels > 0) | (labels.index % 4 == 0)  # the largest segment becomes the smallest
        table[kept].to_csv("table.csv", index=False)
        assert pyclust.load(refit(str(spec))).numbers == [1, 2, 0]
        scores = pd.read_parquet(nightly("runs/test", "table.csv", "scores"))
        assert scores.cluster.tolist() == labels[kept].tolist()
        table.assign(Price=0).to_csv("table.csv", index=False)
        with pytest.raises(pyclust.DriftError):
            nightly("runs/test", "table.csv", "scores")

"""Runs that earlier releases stored still open, and those of later ones are refused."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import pyclust
from pyclust.pipeline.manifest import FORMAT_VERSION
from pyclust.spec.model import METHODS

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def project(tmp_path, monkeypatch):
    def copy(version=FORMAT_VERSION):
        monkeypatch.chdir(shutil.copytree(STORED / f"format-{version}", tmp_path / "project"))

    return copy


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", METHODS)
def test_a_stored_run_opens_whole(project, cli, version, method):
    project(version)
    scores = pyclust.score(method, "generated.csv", out="scores.csv", direct=True)
    stored = pd.read_csv(f"{method}/labels.csv")
    pd.testing.assert_frame_equal(pd.read_csv("scores.csv"), stored, atol=1e-3)
    assert scores.warnings == []
    assert not {"data", "spec"} & set(pyclust.rerun(method, direct=True).differences)
    for spec in (f"{method}.yaml", f"{method}/spec.yaml"):
        refit = pyclust.run(spec, previous=method, direct=True)
        assert set(refit.summary["names"]) == set(stored.cluster_name) - {"Not assigned"}
    assert "Data: the same" in str(pyclust.diff(method, refit.path))
    assert "Warning" not in cli("runs", ".")[1]


@pytest.mark.parametrize(
    ("file", "old", "commands"),
    [
        ("manifest.json", '"format_version": 1', ["score", "rerun", "diff", "refit"]),
        ("model/model.json", '"format_version": 1', ["score", "diff", "refit"]),
        ("spec.yaml", "version: 1", ["rerun"]),
    ],
)
def test_a_newer_format_is_refused(project, cli, file, old, commands):
    project()
    path = Path("twostep", file)
    path.write_text(path.read_text().replace(old, f"{old}0", 1))
    arguments = {
        "score": ["score", "twostep", "generated.csv", "--out", "scores.csv", "--direct"],
        "rerun": ["rerun", "twostep", "--direct"],
        "diff": ["diff", "mcdc", "twostep"],
        "refit": ["run", "twostep.yaml", "--previous", "twostep", "--direct"],
    }
    for command in commands:
        code, _, errors = cli(*arguments[command])
        assert (code, errors.count("\n"), "Upgrade pyclust" in errors) == (2, 1, True)


@pytest.mark.parametrize(
    "file", ["manifest.json", "summary.json", "labels.csv", "model/model.json", "model/arrays.npz"]
)
@pytest.mark.parametrize("share_kept", [0, 0.5])
def test_a_damaged_file_is_refused(project, cli, file, share_kept):
    project()
    whole = Path("twostep", file).read_bytes()
    Path("twostep", file).write_bytes(whole[: int(share_kept * len(whole))])
    code, _, errors = cli("diff", "twostep", "mcdc")
    assert (code, errors.count("\n"), "is damaged" in errors) == (2, 1, True)


def test_the_model_folder_alone_can_predict(project):
    project()
    shutil.copytree("twostep/model", "service/model")
    expected = pd.read_csv("twostep/labels.csv").cluster.tolist()
    assert pyclust.load("service").predict("generated.csv").tolist() == expected

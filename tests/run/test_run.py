import hashlib
import json
from html.parser import HTMLParser
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import agreement

import pyclust
from pyclust.pipeline import record
from pyclust.pipeline.folder import RunFolder

TABLE, TRUTH = generated.mixed(800, numbers=6, categories=2, clusters=3, seed=2)
TABLE = TABLE.round(3).assign(key=[f"{number:04}" for number in range(800)], outcome=TRUTH * 10.0)
ROLES = {"id": "key", "describe": ["outcome"]}


def labels_in(run):
    return pd.read_csv(run.path / "labels.csv", dtype={"key": str})


def test_the_run_folder(write_spec):
    run = pyclust.run(write_spec(TABLE.assign(same=1), data=ROLES), direct=True)
    assert run.path.parent == Path("runs/test").resolve()
    labels = labels_in(run)
    assert list(labels) == ["key", "cluster", "cluster_name", "confidence", "outlier"]
    assert labels.key.tolist() == TABLE.key.tolist()
    assert agreement(TRUTH, labels.cluster) > 0.95
    estimator = pyclust.TwoStep().fit(TABLE.drop(columns=["key", "outcome"]))
    assert labels.cluster.tolist() == estimator.labels_.tolist()
    assert (
        labels.confidence.tolist() == estimator.predict_proba(TABLE).max(axis=1).round(4).tolist()
    )

    summary = json.loads((run.path / "summary.json").read_text())
    assert summary == run.summary
    assert (summary["rows"], summary["n_clusters"]) == (800, 3)
    assert summary["warnings"][0] == "Set aside: 'same' is constant."
    manifest = json.loads((run.path / "manifest.json").read_text())
    assert manifest["data_sha256"] == hashlib.sha256(Path("table.csv").read_bytes()).hexdigest()


def test_profiles_are_in_original_units(write_spec):
    run = pyclust.run(write_spec(TABLE, data=ROLES, preprocess=[{"step": "scale"}]), direct=True)
    by_cluster = TABLE.groupby(labels_in(run).cluster)
    numbers = pd.read_csv(run.path / "tables/profiles_numeric.csv").set_index(["column", "cluster"])
    for name in ("x0", "outcome"):
        np.testing.assert_allclose(
            numbers.loc[name, ["mean", "standard_deviation"]],
            by_cluster[name].agg(["mean", "std"]),
            atol=1e-12,
        )
    levels = pd.read_csv(run.path / "tables/profiles_categorical.csv").query("column == 'c0'")
    shares = by_cluster.c0.value_counts(normalize=True)
    assert levels.share.tolist() == pytest.approx(
        [shares[key] for key in zip(levels.cluster, levels.level, strict=True)]
    )


@pytest.mark.parametrize(
    "mode", ["refined", "classic", pytest.param("gmm", marks=pytest.mark.slow)]
)
def test_the_resolved_spec_and_the_saved_model_repeat_the_labels(write_spec, mode):
    table = TABLE.assign(
        flag=TRUTH % 2, x0=TABLE.x0.mask(TABLE.x0 > 2), x1=TABLE.x1.mask(TABLE.x1 > 3)
    )
    steps = [{"step": "impute", "columns": ["x0"], "value": 0}, {"step": "scale"}]
    spec = write_spec(
        table, data=ROLES, preprocess=steps, algorithm={"mode": mode, "max_clusters": 4}
    )
    run = pyclust.run(spec, direct=True)
    expected = labels_in(run).cluster.tolist()

    resolved = yaml.safe_load((run.path / "spec.yaml").read_text())
    assert "flag" in resolved["data"]["categorical"]
    assert resolved["algorithm"]["missing"] == ("drop" if mode == "classic" else "impute")
    assert labels_in(pyclust.run(run.path / "spec.yaml", direct=True)).cluster.tolist() == expected

    model = pyclust.load(run.path)
    assert model.predict("table.csv").tolist() == expected
    assert (
        model.predict(table.drop(columns=["key", "outcome"]).iloc[:1, ::-1]).tolist()
        == expected[:1]
    )


def test_a_newer_or_damaged_model_is_refused(write_spec):
    run = pyclust.run(write_spec(TABLE), direct=True)
    (run.path / "model/arrays.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(pyclust.InputError, match="is damaged"):
        pyclust.load(run.path)
    (run.path / "model/model.json").write_text('{"format_version": 99}')
    with pytest.raises(pyclust.InputError, match="newer format 99"):
        pyclust.load(run.path)


def test_declared_kinds_override_what_is_inferred(write_spec):
    table = TABLE.assign(zone=TRUTH + 10, flag=TRUTH % 2)
    spec = write_spec(table, data={"categorical": ["zone"], "numeric": ["flag"], "ignore": ["x0"]})
    inputs = pyclust.load(pyclust.run(spec, direct=True).path).preparation.sources
    assert (inputs["zone"], inputs["flag"], "x0" in inputs) == ("category", "number", False)


def test_a_failure_while_saving_leaves_nothing(write_spec, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(record, "write_csv", full_disk)
    with pytest.raises(pyclust.InputError, match="No space left"):
        pyclust.run(write_spec(TABLE), direct=True)
    assert not list(Path("runs/test").iterdir())


def test_runs_that_start_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [RunFolder("same", None) for _ in range(3)]
    for number, folder in enumerate(folders):
        with folder.writing() as draft:
            (draft / "file").write_text(str(number))
    assert [(folder.path / "file").read_text() for folder in folders] == ["0", "1", "2"]


class Page(HTMLParser):
    def __init__(self, run):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(run.report.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_offline_and_users_text_stays_text(write_spec):
    name, level = "<script>alert(1)</script> $a$ 年齢", "<img src=x>"
    table = pd.DataFrame({name: TABLE.x0, "c": np.where(TRUTH, level, "=1+1"), "d": TRUTH > 0})
    run = pyclust.run(write_spec(table, report={"title": "<u>Lined</u>"}), direct=True)
    page = Page(run)
    assert not page.tags & {"script", "img", "u"}
    assert all(link.startswith("#") for link in page.links)
    for text in (name, level, "<u>Lined</u>", "Segments", "Profiles", "Importance", "Map"):
        assert text in page.text
    assert "'=1+1" in (run.path / "tables/profiles_categorical.csv").read_text()


@pytest.mark.parametrize(
    "table",
    [TABLE[["x0"]], TABLE[["c0", "c1"]], TABLE[:1], TABLE[:3], pd.DataFrame({"x": [2] * 30})],
    ids=range(5),
)
@pytest.mark.parametrize("algorithm", [{}, {"mode": "classic"}, {"n_clusters": 25}])
def test_odd_tables_get_a_report(write_spec, table, algorithm):
    run = pyclust.run(write_spec(table, algorithm=algorithm), direct=True)
    assert labels_in(run).row.tolist() == list(range(1, len(table) + 1))
    assert run.summary["names"][:20][-1] in Page(run).text


def test_filtered_rows_keep_their_line_and_steps_reach_the_report(write_spec):
    steps = [
        {"step": "filter", "keep": "outcome < 20"},
        {"step": "formula", "name": "sum", "formula": "X0 + x1"},
        {"step": "scale", "groups": {"first": {"columns": ["x2", "x3"]}}},
        {"step": "pca", "columns": ["x2", "x3", "x4"], "components": 2},
    ]
    run = pyclust.run(
        write_spec(TABLE, data={**ROLES, "ignore": ["x1"]}, preprocess=steps), direct=True
    )
    labels = labels_in(run).cluster
    assert (labels == -1).tolist() == (TRUTH == 2).tolist()
    assert (run.summary["rows"], run.summary["unassigned"]) == (800, (TRUTH == 2).sum())
    assert set(run.summary["importance"]) == {
        "X0",
        "x5",
        "sum",
        "component_1",
        "component_2",
        "c0",
        "c1",
    }
    for text in ("A filter left out", "groups have no effect", "X0 + x1", "replaced by principal"):
        assert text in Page(run).text
    assert pyclust.load(run.path).predict(TABLE).tolist() == labels.tolist()
    assert labels_in(pyclust.run(run.path / "spec.yaml", direct=True)).cluster.equals(labels)


def test_a_table_of_constants_runs_from_init_and_from_its_resolved_spec(write_spec, cli):
    write_spec(pd.DataFrame({"x": [2] * 30, "c": "a"}))
    assert cli("init", "table.csv")[0] == 0
    run = pyclust.run("table.yaml", direct=True)
    assert pyclust.run(run.path / "spec.yaml", direct=True).summary["n_clusters"] == 1

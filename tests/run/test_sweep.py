import json
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import make_moons

import pyclust
from pyclust.evaluate.comparison import Comparison, _is_outvoted
from pyclust.spec.load import load_spec

TABLE, TRUTH = generated.mixed(600, numbers=4, categories=3, clusters=4)
QUICK = {"resamples": 2}


def ranking(result):
    return pd.read_csv(result.path / "tables/comparison.csv")


def labels_hash(result):
    return json.loads((result.path / "manifest.json").read_text())["labels_sha256"]


def tried(spec, *overrides):
    return [str(choice) for choice, _ in load_spec(spec, overrides).variants]


def test_a_sweep_recommends_the_planted_count_and_records_a_plain_spec(write_spec):
    spec = write_spec(TABLE, sweep={"algorithm.n_clusters": [2, 3, 4, 5, 6]}, evidence=QUICK)
    result = pyclust.run(spec, direct=True)
    assert result.summary["n_clusters"] == 4
    assert "`n_clusters: 4` was chosen" in result.summary["comparison"]
    assert ranking(result)["score"].is_monotonic_decreasing
    assert "How far they agree" in (result.path / "comparison.html").read_text()
    agreement = pd.read_csv(result.path / "tables/comparison_agreement.csv", index_col=0).to_numpy()
    np.testing.assert_array_equal(agreement, agreement.T)

    assert "sweep" not in yaml.safe_load((result.path / "spec.yaml").read_text())
    assert labels_hash(pyclust.run(result.path / "spec.yaml", direct=True)) == labels_hash(result)


def test_columns_and_steps_can_be_swept(write_spec):
    first = TABLE.columns[0]
    sweep = {
        "data.ignore": [[], [first]],
        "preprocess": [[{"step": "filter", "keep": f"{TABLE.columns[1]} > 0"}], []],
    }
    result = pyclust.run(write_spec(TABLE, sweep=sweep, evidence=QUICK), direct=True)
    assert len(ranking(result)) == 4


def test_a_setting_applies_only_to_the_methods_that_have_it(write_spec):
    sweep = {"algorithm": {"method": ["twostep", "mcdc"], "criterion": ["bic", "aic"]}}
    spec = write_spec(TABLE, algorithm={"bins": 4}, sweep=sweep)
    assert tried(spec) == [
        "method: twostep, criterion: bic",
        "method: twostep, criterion: aic",
        "method: mcdc",
    ]
    assert tried(spec, "algorithm.criterion=aic") == ["method: twostep", "method: mcdc"]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"algorithm.n_clusters": 3}, "should give values to try"),
        ({"algorithm.n_clusters": []}, "should give values to try"),
        ({"algorithm.n_clusters": [2, 0]}, "line 8: algorithm.n_clusters should be"),
        ({"algorithm.n_cluster": [2, 3]}, "Did you mean 'n_clusters'"),
        ({"algorithm.method": ["twostep", "kmeans"]}, "no method 'kmeans'"),
        ({"n_clusters": [2, 3]}, "such as algorithm.n_clusters"),
        ({"data.path": ["a.csv", "b.csv"]}, "read the same table"),
        ({"algorithm.method.name": ["log"]}, "no place for"),
        ({"algorithm.random_state": list(range(201))}, "the limit is 200"),
    ],
)
def test_mistakes_are_found_before_any_fit(write_spec, sweep, message):
    with pytest.raises(pyclust.InputError, match=message):
        load_spec(write_spec(TABLE, sweep=sweep))


def test_a_variant_that_fails_is_a_warning_unless_all_do(write_spec):
    spec = write_spec(TABLE, sweep={"algorithm.min_cluster_size": [10, 9000]}, evidence=QUICK)
    result = pyclust.run(spec, direct=True)
    assert any("9000` could not be run" in each for each in result.summary["warnings"])
    with pytest.raises(pyclust.InputError, match="only 600 rows"):
        pyclust.run(spec, direct=True, overrides=["sweep.algorithm.min_cluster_size=[8000, 9000]"])


@pytest.mark.parametrize(
    ("table", "method", "unsuited"),
    [
        (pd.DataFrame(make_moons(600, noise=0.05, random_state=0)[0]), "roundtrip", "mcdc"),
        (TABLE, "twostep", "roundtrip"),
        (generated.categorical(600, clusters=3)[0], "mcdc", "roundtrip"),
    ],
)
def test_auto_tries_what_suits_the_table_and_says_why(write_spec, cli, table, method, unsuited):
    spec = write_spec(table.add_prefix("c"), algorithm={"method": "auto"}, evidence=QUICK)
    code, output, _ = cli("run", spec, "--direct", "--out", "run")
    assert (code, f"`method: {method}` was chosen" in output) == (0, True)
    assert unsuited not in Path("run/tables/comparison.csv").read_text()
    assert f"method: {unsuited}" in Path("run/comparison.html").read_text()
    assert len(pyclust.load("run").predict("table.csv")) == 600


def test_auto_on_an_edge_list_is_round_trip():
    spec = load_spec(Path(__file__).parents[2] / "specs/calls.yaml", ["algorithm.method=auto"])
    assert [each.spec.algorithm.method for _, each in spec.variants] == ["roundtrip"]


@pytest.mark.parametrize(("count", "resamples"), [(2, 0), (4, 2)])
def test_one_segment_does_not_win_a_table_with_a_gap(write_spec, count, resamples):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 10))).add_prefix("x")
    table.loc[:499, "x0"] += 8
    sweep = {"algorithm.n_clusters": [1, count]}
    spec = write_spec(table, sweep=sweep, evidence={"resamples": resamples})
    lines = ranking(pyclust.run(spec, direct=True))
    assert lines["segments"].tolist() == [count, 1]
    assert lines["verdict_points"].iloc[1] == 0
    assert lines["stability"].isna().all() == (resamples == 0)


@pytest.mark.parametrize(
    ("stability", "words"),
    [
        (0.7, "the runner-up, `b`, scores higher on the evidence, with 3 segments."),
        (1.0, "it has segments that come back more reliably and the head start of the method"),
    ],
)
def test_the_reason_admits_when_only_the_head_start_decided(stability, words):
    parts = {"stability": [stability, 0.9], "head_start": [0.5, 0]}
    table = pd.DataFrame(parts).assign(verdict_points=0, agreement=0, silhouette=0)
    table = table.assign(score=table.sum(axis=1), settings=["a", "b"], segments=[2, 3])
    assert words in Comparison(table, pd.DataFrame(np.eye(2)), {}, {}).reason


def test_a_runner_up_that_lacks_a_small_segment_is_not_called_the_same():
    parts = dict.fromkeys(
        ["verdict_points", "stability", "agreement", "silhouette", "head_start"], 0
    )
    table = pd.DataFrame({"settings": ["a", "b"], "segments": [4, 3], "score": 0, **parts})
    reason = Comparison(table, pd.DataFrame([[1, 0.995], [0.995, 1]]), {}, {}).reason
    assert reason.endswith("is about as good.")


@pytest.mark.parametrize(
    ("verdicts", "stability", "is_lost"),
    [(["clear", "clear"], 0.9, True), (["clear", "weak"], 0.9, False), (["clear"] * 2, 1, False)],
)
def test_two_clear_results_that_agree_cancel_the_head_start(verdicts, stability, is_lost):
    lines = pd.DataFrame({"verdict": ["clear", *verdicts], "stability": [stability, 0.95, 0.9]})
    agreement = np.array([[1, 0.6, 0.6], [0.6, 1, 1], [0.6, 1, 1]])
    assert _is_outvoted(lines, agreement).tolist() == [is_lost, False, False]

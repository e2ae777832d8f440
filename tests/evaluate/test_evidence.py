import generated
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import pyclust
from pyclust.base.per_batch import PerBatch
from pyclust.evaluate.overlap import best_jaccards
from pyclust.evaluate.reference import Reference


def table_of(result, name):
    return pd.read_csv(result.path / f"tables/{name}.csv")


def test_jaccard_by_hand():
    first, second = np.array([0, 0, 0, 1, 1, 3, -1]), np.array([1, 1, 0, 0, 0, -1, 0])
    np.testing.assert_allclose(best_jaccards(first, second, 4), [2 / 3, 2 / 4, np.nan, 0])


def test_known_classes_by_hand():
    labels = np.array([0, 0, 0, 1, 1, 2, -1, 0])
    classes = pd.Series(["a", "a", "b", "b", "b", "b", "a", None], name="kind")
    measures = Reference.of("kind", PerBatch.held([labels]), PerBatch.held([classes])).measures
    assert measures["accuracy"] == pytest.approx(4 / 7)
    assert measures["purity"] == pytest.approx(5 / 7)
    assert measures["ari"] == pytest.approx(metrics.adjusted_rand_score(classes[:7], labels[:7]))


def test_a_runs_measures_are_scikit_learns(write_spec):
    table, truth = generated.numeric(900, clusters=3)
    table = pd.DataFrame(table).add_prefix("x")
    spec = write_spec(table.assign(kind=truth), evidence={"reference": "kind"})
    result = pyclust.run(spec, direct=True)
    labels, points = table_of(result, "../labels")["cluster"], (table - table.mean()) / table.std()
    expected = {
        "silhouette": metrics.silhouette_score(points, labels),
        "calinski_harabasz": metrics.calinski_harabasz_score(points, labels),
        "davies_bouldin": metrics.davies_bouldin_score(points, labels),
        "nmi": metrics.normalized_mutual_info_score(truth, labels),
    }
    found = result.summary["metrics"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert found["shuffled_silhouette"] < found["silhouette"] - 0.2
    assert "kind" not in result.summary["importance"]
    assert table_of(result, "evidence")["stability"].min() > 0.95


@pytest.mark.parametrize("method", ["twostep", "mcdc", "recursive", "roundtrip"])
def test_order_and_threads_change_no_evidence(write_spec, method):
    table = generated.mixed(500, numbers=3, categories=2, clusters=3)[0]

    def evidence(table, threads):
        algorithm = {"method": method, "n_clusters": 4, "n_threads": threads}
        spec = write_spec(table, algorithm=algorithm, evidence={"resamples": 2})
        result = pyclust.run(spec, direct=True)
        return [table_of(result, name) for name in ("evidence", "measures", "borders")]

    other = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    for first, second in zip(evidence(table, 1), evidence(other, 2), strict=True):
        pd.testing.assert_frame_equal(first, second)


def test_a_large_table_is_sampled_with_its_small_group_and_a_note(write_spec):
    values = np.random.default_rng(0).normal(size=(60_000, 2))
    values[:30] += 25
    spec = write_spec(
        pd.DataFrame(values, columns=["x", "y"]),
        algorithm={"n_clusters": 2},
        evidence={"resamples": 1},
    )
    result = pyclust.run(spec, direct=True)
    assert (result.summary["sizes"][1], result.summary["verdict"]) == (30, "clear")
    assert "come from a sample" in result.report.read_text()


def test_segments_that_do_not_come_back_get_a_warning(write_spec):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 12))).add_prefix("x")
    result = pyclust.run(write_spec(table, algorithm={"n_clusters": 8}), direct=True)
    assert any("did not come back" in each for each in result.summary["warnings"])


def test_refits_can_be_switched_off(write_spec):
    spec = write_spec(generated.mixed(500)[0], evidence={"resamples": 0})
    found = pyclust.run(spec, direct=True).summary["metrics"]
    assert "silhouette" in found
    assert not {"stability", "shuffled_silhouette"} & found.keys()


@pytest.mark.parametrize(("name", "message"), [("kynd", "Did you mean 'kind'"), ("kind", "blank")])
def test_a_wrong_reference_is_named(write_spec, name, message):
    spec = write_spec(generated.mixed(50)[0].assign(kind=None), evidence={"reference": name})
    with pytest.raises(pyclust.InputError, match=f"line .*{message}"):
        pyclust.run(spec, direct=True)


@pytest.mark.parametrize(("classes", "is_warned"), [(3, False), (300, True)])
def test_a_reference_that_has_no_classes_gets_a_warning(write_spec, classes, is_warned):
    table = pd.DataFrame(generated.numeric(300, clusters=3)[0]).add_prefix("x")
    table["kind"] = np.arange(300) % classes / 7
    spec = write_spec(table, evidence={"reference": "kind", "resamples": 0})
    warnings = pyclust.run(spec, direct=True).summary["warnings"]
    assert any("looks like an id or an amount" in each for each in warnings) == is_warned

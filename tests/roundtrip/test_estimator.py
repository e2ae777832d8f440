import pickle

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import agreement
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyclust import InputError, PyclustWarning, RoundTripKNN, graph

MIXED = generated.mixed(1500, numbers=6, categories=2, clusters=4, seed=2)[0]
TIED = generated.numeric(2500, 3, spread=5, seed=3)[0].round(0)
OVERLAPPING = generated.numeric(600, 5, clusters=4, spread=1.5, seed=1)[0]


@parametrize_with_checks([RoundTripKNN()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_clusters", ["auto", 5])
@pytest.mark.parametrize("table", [MIXED, TIED, OVERLAPPING, generated.embedding(5000, 40)[0]])
def test_order_threads_and_instructions_change_no_label(table, n_clusters, on_every_simd_path):
    model = RoundTripKNN(n_clusters=n_clusters).fit(table)
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    other = RoundTripKNN(n_clusters=n_clusters, n_threads=1)
    for labels in on_every_simd_path(lambda: other.fit_predict(shuffled)):
        assert np.array_equal(labels, model.labels_[shuffled.index])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(shuffled), labels)


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 70), st.integers(1, 8)),
        elements=st.sampled_from([0, -0.0, 1, 2, 2.5, 1e-30, 1e20, np.nan]),
    ),
    st.sampled_from(["auto", 1, 2, 7]),
    st.sampled_from(["euclidean", "cosine", "mixed"]),
)
def test_any_odd_array_keeps_the_promises(X, n_clusters, metric):
    X[0] = 1
    model = RoundTripKNN(n_clusters=n_clusters, metric=metric).fit(X)
    sizes = np.bincount(model.labels_[model.labels_ >= 0])
    assert len(sizes) == model.n_clusters_ <= (99 if n_clusters == "auto" else n_clusters)
    assert sizes.all()
    assert np.all(np.diff(sizes) <= 0)
    assert np.array_equal(model.predict(X), model.labels_)
    assert np.array_equal(model.levels_[:, 0], model.labels_)
    assert model.predict(X + 0.25).max() < model.n_clusters_
    assert model.graphs_.round_trip().shape[0] <= len(X)


def test_new_rows_get_the_label_of_their_surroundings():
    table, truth = generated.mixed(3000, clusters=3)
    model = RoundTripKNN().fit(table[:2500])
    labels = model.predict(table[2500:])
    assert agreement(truth[2500:], labels) > 0.95
    assert [model.predict(table[row : row + 1])[0] for row in range(2500, 2510)] == labels[
        :10
    ].tolist()
    far = table[:1].assign(x0=500, c0="never seen")
    assert model.predict(far).tolist() == [-1]
    assert model.predict_outliers(far).tolist() == [True]
    assert pickle.loads(pickle.dumps(model)).predict(table[2500:]).tolist() == labels.tolist()


def test_levels_nest_from_the_clusters_upwards():
    random = np.random.default_rng(0)
    truth = random.integers(6, size=3000)
    X = random.normal(size=(3000, 2))
    X[:, 0] += np.array([0, 4.5, 10, 100, 104.5, 110])[truth]
    model = RoundTripKNN().fit(X)
    assert np.array_equal(model.levels_[:, 0], model.labels_)
    assert model.n_clusters_ == 6
    assert agreement(truth // 3, model.levels_[:, -1]) > 0.99
    for finer, coarser in zip(model.levels_.T, model.levels_.T[1:], strict=False):
        assert pd.Series(coarser).groupby(finer).nunique().max() == 1
        assert coarser.max() < finer.max()
    table = model.hierarchy_.table
    assert table["size"][table["parent"] == -1].sum() == np.sum(model.labels_ >= 0)
    assert np.array_equal(model.hierarchy_.members(0), np.flatnonzero(model.levels_[:, -1] == 0))


def test_trim_labels_the_high_scores_as_noise():
    model = RoundTripKNN(trim=1.5).fit(np.random.default_rng(0).normal(size=(1000, 2)))
    assert np.array_equal(model.labels_ == -1, model.outlier_scores_ > 1.5)
    assert np.median(model.outlier_scores_) == pytest.approx(1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_documents(metric):
    random = np.random.default_rng(0)
    truth = random.integers(4, size=1000)
    words = random.integers(150, size=(1000, 30)) + 100 * truth[:, None]
    X = sparse.csr_array((np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 30)))
    model = RoundTripKNN(metric=metric).fit(X[:900])
    assert agreement(truth, model.predict(X)) > 0.97
    assert np.array_equal(model.predict(X[:900].toarray()), model.labels_)
    assert np.array_equal(RoundTripKNN(metric=metric).fit_predict(X[899::-1]), model.labels_[::-1])


def test_a_declared_distance_needs_only_its_columns():
    distance = [
        {"kind": "scaled", "columns": ["x0", "x1"]},
        {"kind": "categorical", "columns": "c0"},
    ]
    model = RoundTripKNN(distance=distance).fit(MIXED)
    assert np.array_equal(model.predict(MIXED[["c0", "x1", "x0"]]), model.labels_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k_max": 40}, "k_max was lowered from 40 to 19: there are only 20 distinct rows"),
        ({"k": 25}, "K was lowered from 25 to 19"),
        ({"n_clusters": 30}, "not the 30 asked for: there are too few distinct rows"),
    ],
)
def test_too_much_for_the_table_is_lowered_with_a_warning(options, message):
    with pytest.warns(PyclustWarning, match=message):
        RoundTripKNN(**options).fit(np.random.default_rng(0).normal(size=(20, 2)).repeat(3, axis=0))


def test_little_contrast_is_warned_of():
    with pytest.warns(PyclustWarning, match="little contrast"):
        RoundTripKNN().fit(np.random.default_rng(0).normal(size=(300, 100)))


def test_very_few_distinct_rows():
    X = np.repeat([0.0, 1, 10, 12], [6, 1, 7, 1])[:, None]
    assert RoundTripKNN().fit_predict(X).tolist() == [1] * 7 + [0] * 8
    assert RoundTripKNN(n_clusters=3).fit(X).predict([[0.7], [10.2], [50]]).tolist() in (
        [0, 1, 2],
        [1, 0, 2],
    )
    assert RoundTripKNN().fit_predict(X[[0, 6, 7]]).tolist() == [0, 0, 0]


def test_an_edge_list_has_no_new_rows():
    model = RoundTripKNN().fit(graph.edge_graphs(pd.DataFrame({"source": [1], "target": [2]})))
    assert model.labels_.tolist() == [0, 0]
    with pytest.raises(InputError, match="only for its own nodes"):
        model.predict([[1.0]])

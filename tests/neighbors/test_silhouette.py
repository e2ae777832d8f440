import generated
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from pyclust import InputError, PyclustWarning, nearest_neighbors, silhouette
from pyclust.evaluate.silhouette import silhouette_widths
from pyclust.methods.neighbors.cloud import Cloud


def naive_widths(distances, labels):
    names = np.unique(labels[labels >= 0])
    widths, nearest = np.full(len(labels), np.nan), np.full(len(labels), -1)
    for row in np.flatnonzero(labels >= 0):
        means = {name: distances[row, labels == name].mean() for name in names}
        size = np.sum(labels == labels[row])
        own = means.pop(labels[row]) * size / max(size - 1, 1)
        nearest[row] = min(means, key=means.get)
        other = means[nearest[row]]
        widths[row] = (other - own) / max(own, other) if size > 1 and max(own, other) else 0
    return widths, nearest


def naive(distances, labels):
    return pytest.approx(np.nanmean(naive_widths(distances, labels)[0]), abs=1e-6)


@pytest.mark.parametrize(
    "labels",
    [
        [0, 0, 1, 1, -1, -1],
        [7.0, 7.0, 2.0, 2.0, np.nan, -1.0],
        ["a", "a", "b", "b", None, " "],
        ["a", "a", 3, 3, -1, "-1"],
        pd.Categorical(["a", "a", "b", "b", None, None], ["unused", "b", "a"]),
        pd.Series([0, 0, 1, 1, pd.NA, -1], index=range(6, 0, -1), dtype="Int64"),
    ],
)
def test_a_case_by_hand_leaves_noise_out(labels):
    score = silhouette([[0], [1], [10], [11], [-50], [60]], labels)
    assert type(score) is float
    assert score == pytest.approx((9.5 / 10.5 + 8.5 / 9.5) / 2)


def test_a_row_alone_scores_nothing():
    assert silhouette([[0], [1], [5]], [0, 0, 1]) == pytest.approx((4 / 5 + 3 / 4 + 0) / 3)


SHAPES = {
    "plain": lambda X, labels: X,
    "single precision": lambda X, labels: X.astype(np.float32),
    "copies": lambda X, labels: (X / 3).round(),
    "large offset": lambda X, labels: X + 1e9,
    "one far cluster": lambda X, labels: X + 1e9 * (labels == 0)[:, None],
    "one wild row": lambda X, labels: X * np.r_[1e40, np.ones(len(X) - 1)][:, None],
    "tiny": lambda X, labels: X * 1e-90,
    "huge": lambda X, labels: X * 1e90,
    "all equal": lambda X, labels: np.ones_like(X),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("columns", [1, 10, 70])
def test_it_is_the_naive_silhouette(shape, columns):
    table, labels = generated.numeric(1300, columns, 3)
    X = SHAPES[shape](table.to_numpy(), labels)
    assert silhouette(X, labels) == naive(cdist(X, X), labels)


@given(
    arrays(float, st.tuples(st.integers(2, 90), st.integers(1, 5)), elements=st.integers(-4, 4)),
    st.integers(2, 60),
    st.integers(0, 1000),
)
def test_widths_and_weights_on_any_small_table(X, clusters, seed):
    random = np.random.default_rng(seed)
    labels, copies = random.integers(-1, clusters, len(X)), random.integers(1, 4, len(X))
    assume(len(set(labels) - {-1}) > 1)
    widths, nearest = silhouette_widths(Cloud(X), labels, copies.astype(float))
    repeated = X.repeat(copies, axis=0)
    expected, _ = naive_widths(cdist(repeated, repeated), labels.repeat(copies))
    np.testing.assert_allclose(widths.repeat(copies), expected, atol=1e-5)
    assert np.array_equal(nearest == -1, labels == -1)
    assert np.all((nearest != labels) | (labels == -1))


def test_it_names_the_nearest_other_cluster():
    table, labels = generated.numeric(900, 4, 50)
    X, labels = np.ascontiguousarray(table), 3 * labels
    assert np.array_equal(
        silhouette_widths(Cloud(X), labels)[1], naive_widths(cdist(X, X), labels)[1]
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_it_agrees_with_scikit_learn(metric, form):
    table, labels = generated.numeric(1500, 30, 2)
    X = np.where(table.abs() > 2, table, 0)
    X[:100] = X[100:200]
    expected = silhouette_score(X, labels, metric=metric)
    assert silhouette(form(X), labels, metric=metric) == pytest.approx(expected, abs=1e-6)


def test_sparse_rows_with_a_large_offset():
    table, labels = generated.numeric(300, 3, 3)
    X = table.to_numpy() + 1e8
    assert silhouette(sparse.csr_array(X), labels) == naive(cdist(X, X), labels)


DISTANCE = [
    {"kind": "relative", "columns": ["x0"], "weight": 2},
    {"kind": "cosine", "columns": ["x1", "x2"]},
    {"kind": "categorical", "columns": ["c0"]},
]


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"distance": DISTANCE}])
def test_a_mixed_table_has_the_distances_of_the_neighbour_search(options):
    table, labels = generated.mixed(400)
    table.loc[::9, "x0"] = table.loc[::7, "c0"] = None
    found, rows = nearest_neighbors(table, 399, **options)
    distances = np.zeros((400, 400))
    np.put_along_axis(distances, rows, found, axis=1)
    assert silhouette(table, labels, **options) == naive(distances, labels)


@pytest.mark.filterwarnings("ignore:The silhouette is estimated")
@pytest.mark.parametrize("sample_size", [None, 500])
@pytest.mark.parametrize("make", [generated.numeric, generated.mixed])
def test_no_order_thread_count_or_simd_path_changes_a_bit(make, sample_size, on_every_simd_path):
    table, labels = make(3000)
    order = np.random.default_rng(0).permutation(3000)

    def score(table=table, labels=labels, **options):
        return silhouette(table, labels, sample_size=sample_size, **options)

    scores = [score(n_threads=1), score(n_threads=3), score(table.iloc[order, ::-1], labels[order])]
    assert len({*scores, *on_every_simd_path(score)}) == 1


def test_a_sample_has_every_cluster_and_estimates_the_whole():
    random = np.random.default_rng(0)
    # Twenty tight, tiny clusters lie in one of two wide ones, and are its rows' nearest.
    labels = np.r_[np.zeros(6000, int), np.ones(3000, int), np.arange(2, 22).repeat(3)]
    centres = np.r_[[[0, 0], [9, 0]], random.normal(size=(20, 2))]
    X = (
        centres[labels]
        + random.normal(size=(len(labels), 2)) * np.where(labels < 2, 1, 0.01)[:, None]
    )
    with pytest.warns(PyclustWarning, match="estimated from a sample of .* of the 9,060 rows"):
        estimate = silhouette(X, labels, sample_size=600)
    assert estimate == pytest.approx(silhouette(X, labels), abs=0.03)


def test_copies_need_no_sample(recwarn):
    X, labels = np.tile([[0.0], [1], [10], [11]], (100_000, 1)), np.tile([0, 0, 1, 1], 100_000)
    assert silhouette(X, labels) == pytest.approx(1 - (0.5 / 10.5 + 0.5 / 9.5) / 2, abs=1e-6)
    assert not recwarn


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0] * 6, {}, "needs two clusters, but the labels have 1."),
        ([0, 0, 0, 0, -1, -1], {}, "have 1 apart from noise"),
        ([None] * 6, {}, "have 0 apart from noise"),
        ([0, 1], {}, "one value for each of the 6 rows"),
        ([0, 0, 1, 1, 2, 2], {"sample_size": 0}, "sample_size should be 'auto', None or"),
        ([0, 0, 1, 1, 2, 2], {"sample_size": 5}, "cannot hold two from each of 3 clusters"),
        ([0, 0, 1, 1, 2, 2], {"metrik": "cosine"}, "Did you mean 'metric'"),
    ],
)
def test_mistakes_get_a_plain_message(labels, options, message):
    with pytest.raises(InputError, match=message):
        silhouette(np.arange(6.0)[:, None], labels, **options)

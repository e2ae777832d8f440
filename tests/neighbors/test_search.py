import generated
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist

from pyclust import InputError, PyclustWarning, nearest_neighbors
from pyclust.base.execution import using_threads
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.search import Index


def brute_force(distances, k):
    distances = distances + np.diag(np.full(len(distances), np.inf))
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, rows, axis=1), rows


def assert_exact(found, distances, *, same_rows=True):
    expected, rows = brute_force(distances, found[0].shape[1])
    np.testing.assert_allclose(found[0], expected, rtol=1e-9, atol=1e-14 * expected.max())
    if same_rows:
        assert np.array_equal(found[1], rows)


def test_a_case_by_hand():
    distances, rows = nearest_neighbors([[0.0], [3.0], [1.0], [2.0], [0.0]], k=2)
    assert rows.tolist() == [[4, 2], [3, 2], [0, 3], [1, 2], [0, 2]]
    assert distances.tolist() == [[0, 1], [1, 2], [1, 1], [1, 1], [0, 1]]


SHAPES = {
    "gaussian": lambda random, shape: random.normal(size=shape),
    "single precision": lambda random, shape: random.normal(size=shape).astype(np.float32),
    "ties and copies": lambda random, shape: random.integers(3, size=shape).astype(float),
    "large offset": lambda random, shape: random.normal(size=shape) + 1e9,
    "far groups": lambda random, shape: (
        random.normal(size=shape) + 1e8 * random.integers(3, size=(shape[0], 1))
    ),
    "one wild row": lambda random, shape: (
        random.normal(size=shape) * np.r_[1e7, np.ones(shape[0] - 1)][:, None]
    ),
    "tiny": lambda random, shape: random.normal(size=shape) * 1e-90,
    "huge": lambda random, shape: random.normal(size=shape) * 1e90,
    "all equal": lambda random, shape: np.ones(shape),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("columns", "k"), [(1, 5), (3, 48), (9, 15), (40, 70)])
def test_exact_search_is_brute_force(shape, columns, k, on_every_simd_path):
    X = SHAPES[shape](np.random.default_rng(columns), (700, columns))
    for found in on_every_simd_path(lambda: nearest_neighbors(X, k)):
        assert_exact(found, cdist(X, X))


@pytest.mark.parametrize("offset", [0, 1e7])
def test_so_is_the_search_along_main_directions(offset, on_every_simd_path):
    table, labels = generated.embedding(4500, 100)
    X = table.to_numpy(float) + offset * labels[:, None]
    assert Index(Cloud(np.ascontiguousarray(X))).core.sketch_width < 100
    distances = cdist(X, X)
    for found in on_every_simd_path(lambda: nearest_neighbors(X, 10)):
        assert_exact(found, distances)


@given(
    arrays(float, st.tuples(st.integers(2, 120), st.integers(1, 12)), elements=st.integers(-4, 4)),
    st.integers(1, 40),
    st.booleans(),
)
def test_any_small_grid(X, k, as_sparse):
    found = nearest_neighbors(sparse.csr_array(X) if as_sparse else X, min(k, len(X) - 1))
    assert_exact(found, cdist(X, X))


@pytest.mark.parametrize("columns", [2, 20])
def test_other_points_find_their_nearest_rows(columns):
    X, queries = np.split(np.random.default_rng(0).normal(size=(900, columns)), [800])
    queries[0] = 1e25
    found = Index(Cloud(X)).nearest(queries, 7)
    expected = np.sort(cdist(queries, X), axis=1)[:, :7]
    np.testing.assert_allclose(found.distances, expected, rtol=1e-6)
    assert np.array_equal(found.rows[1:], np.argsort(cdist(queries, X), axis=1)[1:, :7])


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix, sparse.coo_array, pd.DataFrame])
def test_cosine(convert):
    random = np.random.default_rng(0)
    X = random.random((300, 30)) * (random.random((300, 30)) < 0.15)
    X[:2] = 0
    is_zero = ~X.any(axis=1)
    distances = np.nan_to_num(cdist(X, X, "cosine"), nan=1) * ~(is_zero & is_zero[:, None])
    assert_exact(nearest_neighbors(convert(X), 8, metric="cosine"), distances, same_rows=False)


def test_a_sparse_matrix_stays_sparse():
    columns = np.random.default_rng(0).integers(10**7, size=20_000).repeat(2)
    X = sparse.csr_array((np.ones(40_000), columns, np.arange(40_001)))
    distances, rows = nearest_neighbors(X, 1)
    assert not distances.any()
    assert np.array_equal(columns[rows[:, 0]], columns)


def test_the_mixed_distance_is_its_formula(on_every_simd_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 5)), columns=[*"abcde"])
    table.loc[:20, ["b", "c", "d"]] = 0
    table["same"], table["town"] = 7, random.integers(400, size=600).astype(str)
    table["code"], table["unused"] = random.choice([1, 2, np.nan], 600), random.normal(size=600)
    distance = [
        {"kind": "categorical", "columns": ["town", "code"], "weight": 0.5},
        {"kind": "scaled", "columns": ["a", "same"], "weight": 2},
        {"kind": "relative", "columns": ["b", "a"]},
        {"kind": "cosine", "columns": ["c", "d"], "weight": 1.5},
        {"kind": "scaled", "columns": "e", "weight": 0},
    ]

    def pairs(name, term):
        values = table[name].fillna(-1).to_numpy() if name == "code" else table[name].to_numpy()
        return term(values[:, None], values).astype(float)

    def relative(a, b):
        return abs(a - b) / np.maximum(np.maximum(abs(a), abs(b)), 1e-300)

    is_zero = (table["c"] == 0).to_numpy()
    cosine = np.nan_to_num(cdist(table[["c", "d"]], table[["c", "d"]], "cosine"), nan=1)
    expected = (
        0.25 * (pairs("town", np.not_equal) + pairs("code", np.not_equal))
        + abs(pairs("a", np.subtract)) / table["a"].std()
        + 0.5 * (pairs("a", relative) + pairs("b", relative))
        + 1.5 * cosine * ~(is_zero & is_zero[:, None])
    ) / 5
    for found in on_every_simd_path(lambda: nearest_neighbors(table, 12, distance=distance)):
        assert_exact(found, expected)


def test_descent_reaches_its_recall_whatever_the_threads(on_every_simd_path):
    index = Index(Cloud(np.ascontiguousarray(generated.embedding(6000, 40)[0])))
    true = index.among_rows(15, "exact")
    results = on_every_simd_path(lambda: index.among_rows(15, "approximate"))
    with using_threads(1):
        found = index.among_rows(15, "approximate")
    recall = (found.rows[:, :, None] == true.rows[:, None]).any(axis=1).mean()
    assert 0.98 <= recall < 1
    assert found.recall == pytest.approx(recall, abs=0.005)
    assert all(np.array_equal(each.rows, found.rows) for each in results)


def test_too_many_neighbours_are_lowered():
    with pytest.warns(PyclustWarning, match="k was lowered from 15 to 3"):
        assert nearest_neighbors(np.eye(4))[1].shape == (4, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k should be greater than or equal to 1"),
        ({"metric": "cosine"}, "cannot use the categories in 'kind'"),
        (
            {"distance": [{"kind": "scaled", "columns": "x", "weight": -1}]},
            "distance.0.weight should be greater than or equal to 0",
        ),
        ({"distance": [{"kind": "scaled", "columns": "x", "weight": 0}]}, "has weight 0"),
        (
            {"distance": [{"kind": "scaled", "columns": "knid"}]},
            "names 'knid'.*Did you mean 'kind'",
        ),
        ({"distance": [{"kind": "relative", "columns": "kind"}]}, "'kind' holds categories"),
        ({"distance": [{"kind": "scaled", "columns": "x"}], "metric": "cosine"}, "Drop metric"),
    ],
)
def test_mistakes_are_named(options, message):
    table = pd.DataFrame({"x": [0.5, 1.5, 4, 9], "kind": [*"abab"]})
    with pytest.raises(InputError, match=message):
        nearest_neighbors(table, **{"k": 2, **options})


def test_every_number_counts_whatever_it_looks_like():
    table = pd.DataFrame({"year": np.arange(2000, 2100), "value": 0})
    assert nearest_neighbors(table, 1)[1][:3, 0].tolist() == [1, 0, 1]


@pytest.mark.parametrize("change", [lambda X: (X + 1e4).astype(np.float32), lambda X: X * 1e60])
def test_cosine_keeps_its_precision(change):
    X = change(np.random.default_rng(0).normal(size=(500, 8)))
    units = X / np.linalg.norm(X.astype(float), axis=1, keepdims=True)
    assert np.array_equal(
        nearest_neighbors(X, 5, metric="cosine")[1], brute_force(cdist(units, units), 5)[1]
    )

"""What holds for any table."""

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from hypothesis import given
from hypothesis import strategies as st

from pyclust import TwoStep
from pyclust.methods.twostep.method import TwoStepMethod


@pytest.fixture(scope="module")
def awkward():
    """More rows than the sample, with ties, blanks, duplicates and a rare group."""
    table, _ = generated.mixed(60_000, numbers=4, categories=3, seed=3)
    table = table.round(1).mask(np.random.default_rng(0).random(table.shape) < 0.02)
    table.iloc[:40, :4] = 30 + np.random.default_rng(1).normal(size=(40, 4))
    return pd.concat([table, table[100:200].loc[lambda it: it.index.repeat(50)]], ignore_index=True)


@pytest.mark.parametrize("options", [{}, {"n_clusters": 7}, {"mode": "gmm", "n_clusters": 3}])
def test_order_threads_and_simd_change_no_label(awkward, options, on_every_simd_path):
    expected = TwoStep(**options).fit_predict(awkward)
    shuffled = awkward.sample(frac=1, random_state=0).iloc[:, ::-1].astype({"c0": "string"})
    for threads in (1, 2):
        model = TwoStep(n_threads=threads, **options)
        for labels in on_every_simd_path(lambda model=model: model.fit_predict(shuffled)):
            assert np.array_equal(labels, expected[shuffled.index])


def test_batch_boundaries_change_no_label(awkward):
    method = TwoStepMethod().resolved()
    whole = method.cluster(batches_of(awkward))
    parts = method.cluster(batches_of(awkward.astype({"c1": "string"}), [1, 3000, 3000, 41_234]))
    assert np.array_equal(parts.labels, whole.labels)
    assert whole.sizes[-1] == 40


def test_classic_labels_do_not_depend_on_threads_simd_or_column_order(awkward, on_every_simd_path):
    expected = TwoStep(mode="classic", n_threads=2).fit_predict(awkward)
    model = TwoStep(mode="classic", n_threads=1)
    for labels in on_every_simd_path(lambda: model.fit_predict(awkward.iloc[:, ::-1])):
        assert np.array_equal(labels, expected)


@st.composite
def odd_tables(draw):
    rows = draw(st.integers(1, 60))
    scale = draw(st.sampled_from([1e-200, 1e-6, 1, 1e90]))
    cells = st.sampled_from(
        [
            st.sampled_from([0.0, 2.0, 3.0, np.nan]),
            st.integers(-1000, 1000).map(lambda value: value * scale),
            st.integers(0, 3).map(lambda value: 1e15 + value),
            st.sampled_from(["a", "b", "", None]),
            st.booleans(),
        ]
    )
    columns = draw(st.lists(cells, max_size=3))
    table = {
        f"c{i}": draw(st.lists(each, min_size=rows, max_size=rows))
        for i, each in enumerate(columns)
    }
    return pd.DataFrame(
        table | {"base": draw(st.lists(st.sampled_from([5, 6]), min_size=rows, max_size=rows))}
    )


@given(
    odd_tables(), st.sampled_from(["refined", "classic", "gmm"]), st.sampled_from(["auto", 1, 2, 9])
)
def test_odd_tables_get_proper_labels(table, mode, count):
    most = 4 if count == "auto" else count
    model = TwoStep(mode=mode, n_clusters=count, missing="impute", max_clusters=most).fit(table)
    labels, sizes = model.labels_, np.bincount(model.labels_)
    assert len(sizes) == model.n_clusters_ <= most
    assert sizes.min() > 0
    assert sizes.tolist() == sorted(sizes, reverse=True)
    assert (
        pd.Series(labels).groupby([*table.astype(str).fillna("?").to_numpy().T]).nunique().max()
        == 1
    )
    assert model.predict(table).tolist() == labels.tolist()
    assert model.predict(table[-1:]).tolist() == [labels[-1]]
    np.testing.assert_allclose(model.predict_proba(table).sum(axis=1), 1)
    if mode != "classic":
        assert model.fit_predict(table.iloc[::-1, ::-1]).tolist() == labels[::-1].tolist()

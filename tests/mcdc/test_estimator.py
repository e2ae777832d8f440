import pickle

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import agreement, batches_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyclust import MCDC, InputError, PyclustWarning
from pyclust.methods.mcdc.method import McdcMethod

TABLE, TRUTH = generated.categorical(12_000, 12, clusters=4, seed=1)
MIXED = generated.mixed(9000, clusters=4)[0]
MIXED = MIXED.mask(np.random.default_rng(0).random(MIXED.shape) < 0.05)


@parametrize_with_checks([MCDC(runs=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"n_clusters": 9}, {"n_clusters": 3, "refine": False}])
def test_order_batches_threads_and_instructions_change_no_label(options, on_every_simd_path):
    model = MCDC(**options).fit(MIXED)
    shuffled = MIXED.sample(frac=1, random_state=0).iloc[:, ::-1]
    for other in on_every_simd_path(lambda: MCDC(**options, n_threads=1).fit(shuffled)):
        assert np.array_equal(other.labels_, model.labels_[shuffled.index])
        assert np.array_equal(other.levels_, model.levels_[shuffled.index])
    in_batches = McdcMethod(**options).cluster(batches_of(MIXED, [10, 5000]))
    assert np.array_equal(in_batches.labels, model.labels_)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(shuffled), other.labels_)
    assert np.array_equal(model.predict_levels(MIXED), model.levels_)


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 60), st.integers(1, 6)),
        elements=st.sampled_from([0, 1, 2, 2.5, 1e20, np.nan]),
    ),
    st.sampled_from(["auto", 1, 2, 7]),
    st.booleans(),
)
def test_any_odd_array_keeps_the_promises(X, n_clusters, refine):
    X[0] = 1
    model = MCDC(n_clusters=n_clusters, refine=refine).fit(X)
    sizes = np.bincount(model.labels_)
    assert len(sizes) == model.n_clusters_ == len(model.modes_)
    assert sizes.all()
    assert np.all(np.diff(sizes) <= 0)
    assert np.array_equal(model.predict(X), model.labels_)
    assert np.array_equal(np.unique(model.levels_[:, 0]), np.arange(model.levels_.max() + 1))
    np.testing.assert_allclose(model.predict_proba(X + 0.25).sum(axis=1), 1)


def test_modes_weights_memberships_and_stages():
    model = MCDC().fit(TABLE.assign(junk=np.random.default_rng(0).choice([*"xyz"], len(TABLE))))
    modes = TABLE.groupby(model.labels_).agg(lambda column: column.value_counts().idxmax())
    assert (model.modes_[modes.columns] == modes.astype(str)).mean(axis=None) > 0.9
    np.testing.assert_allclose(model.column_weights_.sum(axis="columns"), 1)
    assert model.column_weights_.mean().idxmin() == "junk"
    assert np.array_equal(
        model.predict_proba(TABLE.assign(junk="x")).argmax(axis=1),
        model.predict(TABLE.assign(junk="x")),
    )
    assert model.stages_.groupby("run")["n_clusters"].last().tolist() == [2] * 8
    assert model.stages_["weight"].sum() == pytest.approx(1)
    assert model.criteria_.index[model.criteria_["level"]].tolist() == [4]


def test_unseen_values_blanks_and_empty_columns():
    model = MCDC().fit(TABLE.assign(empty=None))
    rows = TABLE[:500].astype(object)
    blank, unseen = rows.assign(c0=None), rows.assign(c0="new")
    assert np.array_equal(model.predict(blank), model.predict(unseen))
    assert agreement(model.labels_[:500], model.predict(unseen)) > 0.95
    assert np.all(model.anomaly_scores(unseen) > model.anomaly_scores(blank))
    nothing = rows[:1].map(lambda _: None)
    assert model.predict(nothing).tolist() == [0]
    assert np.isnan(model.anomaly_scores(nothing)).all()
    assert not model.predict_outliers(nothing).any()


def test_many_levels_are_pooled_and_whole_numbers_are_levels():
    random = np.random.default_rng(0)
    table = TABLE.assign(town=(random.zipf(1.3, len(TABLE)) % 900).astype(str))
    model = MCDC().fit(table.astype({"town": "category"}))
    assert model.model_.coding.columns["town"].size == 32
    assert agreement(TRUTH, model.labels_) > 0.97
    codes = np.column_stack([column.cat.codes for _, column in TABLE.items()])
    assert agreement(MCDC().fit_predict(TABLE), MCDC().fit_predict(codes)) > 0.99


def test_anomalies():
    model = MCDC().fit(TABLE)
    shuffled = TABLE.apply(
        lambda column: column.sample(frac=1, random_state=int(column.name[1:])).array
    )
    scores = np.concatenate([model.anomaly_scores(each) for each in (TABLE, shuffled)])
    assert roc_auc_score(np.repeat([0, 1], len(TABLE)), scores) > 0.9
    assert model.predict_outliers(TABLE).mean() == pytest.approx(0.01, abs=0.004)


def test_partial_fit_keeps_the_labels_and_advises_a_refit():
    model = MCDC().partial_fit(TABLE[:1200])
    before = model.predict(TABLE)
    for start in range(1200, 12_000, 3600):
        model.partial_fit(TABLE[start : start + 3600])
        assert not model.refit_advised_
    assert len(model.labels_) == len(model.levels_) == 3600
    assert model.model_.classes.counts.sum() == pytest.approx(12_000, abs=0.1)
    assert np.mean(model.predict(TABLE) == before) > 0.98
    assert (
        agreement(TRUTH, model.predict(TABLE)) > agreement(TRUTH, MCDC().fit_predict(TABLE)) - 0.005
    )
    with pytest.warns(PyclustWarning, match="fit again"):
        assert model.partial_fit(generated.categorical(500, 12, seed=9)[0]).refit_advised_


def test_too_many_clusters_are_lowered_with_a_warning():
    with pytest.warns(
        PyclustWarning, match="Found 3 clusters, not the 5 asked for: there are too few"
    ):
        MCDC(n_clusters=5).fit(pd.DataFrame({"a": [*"xyz"] * 9, "b": [*"pqr"] * 9}))
    with pytest.raises(InputError, match="Raise initial_clusters"):
        MCDC(n_clusters=5, initial_clusters=4).fit(TABLE)


def test_an_unseen_code_is_no_neighbouring_one():
    codes = np.column_stack([column.cat.codes for _, column in TABLE.items()]) * 10
    assert MCDC().fit(codes).predict_outliers(codes[:100] + 5).all()


def test_a_small_first_batch_or_an_empty_one_gives_no_false_advice():
    table = generated.categorical(3000, 30)[0]
    model = MCDC().fit(table[:150]).partial_fit(table[150:]).partial_fit(table[:0])
    assert not model.refit_advised_
    assert model.hierarchy_.table["size"].max() <= len(model.labels_) == 2850

import pickle

import generated
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import agreement
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyclust import InputError, PyclustWarning, TwoStep

MODES = ["refined", "classic", "gmm"]
TABLE, TRUTH = generated.mixed(1500, numbers=6, categories=2, clusters=3, seed=2)


@parametrize_with_checks([TwoStep(), TwoStep(mode="classic"), TwoStep(mode="gmm", max_clusters=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_finds_separate_groups_and_their_count(mode):
    table, truth = generated.numeric(2000, 5, clusters=3, spread=6, seed=1)
    model = TwoStep(mode=mode, max_clusters=6).fit(table)
    assert agreement(truth, model.labels_) == 1
    assert model.criteria_.index[-1] == (10 if mode == "gmm" else 15)  # beyond the range too
    assert model.criteria_["bic"][3] < model.criteria_["bic"][2]
    assert model.predict_proba(table).argmax(axis=1).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("mode", ["refined", "classic"])
@pytest.mark.parametrize("criterion", ["bic", "aic"])
def test_the_minimum_rule_takes_the_lowest_criterion(mode, criterion):
    values = np.random.default_rng(0).lognormal(size=(1500, 2))
    model = TwoStep(mode=mode, criterion=criterion, count_rule="minimum").fit(values)
    assert [model.n_clusters_, model.runner_up_] == model.criteria_[criterion].nsmallest(
        2
    ).index.tolist()
    assert model.n_clusters_ > TwoStep(mode=mode, criterion=criterion).fit(values).n_clusters_


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype(object),
    ],
)
def test_other_kinds_of_frame_give_the_same_labels(convert):
    table = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.03)
    assert TwoStep().fit_predict(convert(table)).tolist() == TwoStep().fit_predict(table).tolist()


def test_lists_with_text_and_pipelines():
    assert (
        agreement(TwoStep().fit_predict(TABLE), TwoStep().fit_predict(TABLE.to_numpy().tolist()))
        > 0.99
    )
    pipeline = make_pipeline(StandardScaler(), TwoStep(n_clusters=np.int64(3)))
    assert agreement(TRUTH, pipeline.fit_predict(TABLE.iloc[:, :6])) > 0.75


def test_new_rows_match_by_name_and_may_lack_what_was_set_aside():
    with pytest.warns(PyclustWarning, match="'key' looks like an id and 'same' is constant"):
        model = TwoStep().fit(TABLE.assign(key=np.arange(1500) * 7, same=1))
    assert model.predict(TABLE.iloc[:, ::-1].assign(extra=0)).tolist() == model.labels_.tolist()
    with pytest.raises(InputError, match="needs 'x3'"):
        model.predict(TABLE.drop(columns="x3"))
    with pytest.raises(InputError, match="'x0' should hold numbers, but has 'high' in row 1"):
        model.predict(TABLE.assign(x0="high"))


@pytest.mark.parametrize("mode", ["refined", "classic"])
def test_an_unseen_level_adds_nothing_to_any_score(mode):
    model = TwoStep(mode=mode, n_clusters=3).fit(TABLE)
    first, second = (model.predict_proba(TABLE.assign(c0=level)) for level in ("new", "newer"))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, model.predict_proba(TABLE))


@pytest.mark.parametrize("mode", MODES)
def test_too_few_distinct_rows_give_fewer_clusters_and_say_so(mode):
    table = pd.DataFrame({"x": [1.0, 5.0, 9.0] * 20, "c": ["a", "b", "c"] * 20})
    with pytest.warns(PyclustWarning, match="3 clusters, not the 5 asked for: .* distinct rows"):
        assert TwoStep(mode=mode, n_clusters=5).fit(table).n_clusters_ == 3
    assert TwoStep(mode=mode).fit(table).n_clusters_ == 3
    assert TwoStep(mode=mode).fit_predict(table[:1].loc[[0] * 9]).tolist() == [0] * 9


@pytest.mark.parametrize("mode", MODES)
def test_blanks_are_imputed_or_dropped(mode):
    table = TABLE.copy()
    table.iloc[0, 0] = table.iloc[1, -1] = np.nan
    assert TwoStep(mode=mode, n_clusters=3, missing="impute").fit_predict(table).min() == 0
    with pytest.warns(PyclustWarning, match="left 2 rows with the label -1"):
        labels = TwoStep(mode=mode, n_clusters=3, missing="drop").fit_predict(table)
    assert labels.tolist() == [-1, -1, *TwoStep(mode=mode, n_clusters=3).fit_predict(table[2:])]


@pytest.mark.parametrize("place", [slice(0, 5), slice(-5, None)])
def test_five_extreme_rows_are_flagged_wherever_they_stand(place):
    table, truth = generated.numeric(305, 3, clusters=2, spread=6)
    table.iloc[place] = np.random.default_rng(0).normal(80, 1, (5, 3))
    truth[place] = -1
    model = TwoStep().fit(table)
    assert model.n_clusters_ == 2
    assert model.predict_outliers(table)[place].all()
    assert agreement(truth, TwoStep(outliers=True).fit_predict(table)) > 0.98
    assert TwoStep(outliers=True).fit_predict(table)[place].tolist() == [-1] * 5


def test_classic_noise_handling_flags_far_rows():
    table, truth = generated.numeric(20_000, 4, clusters=3, spread=6)
    table.iloc[:20] = np.random.default_rng(0).choice([-90, 90], (20, 4))
    labels = TwoStep(mode="classic", n_clusters=3, outliers=True).fit_predict(table)
    assert labels[:20].tolist() == [-1] * 20
    assert agreement(truth[20:], labels[20:]) > 0.99


def test_partial_fit_on_a_tree_that_never_fills_equals_one_fit():
    table = TABLE[:150].sort_values(["c0", "x0"]).astype({"c0": str})  # later levels, other scales
    model = TwoStep(mode="classic")
    for start, end in [(0, 1), (1, 40), (40, 150)]:
        model = pickle.loads(pickle.dumps(model.partial_fit(table[start:end])))
    whole = TwoStep(mode="classic").fit(table)
    pd.testing.assert_frame_equal(model.criteria_, whole.criteria_)
    assert agreement(model.predict(table), whole.labels_) == 1


def test_partial_fit_on_a_long_stream():
    table, truth = generated.numeric(50_000, clusters=4)
    model = TwoStep(mode="classic")
    for start in range(0, 50_000, 5000):
        model.partial_fit(table[start : start + 5000])
    assert len(model.labels_) == 5000
    assert model.model_.clusters.counts.sum() == 50_000
    assert agreement(truth, model.predict(table)) > 0.99
    assert not hasattr(TwoStep(), "partial_fit")


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ({"n_clusters": 0}, TABLE, "n_clusters should be 'auto' or a whole number from 1 to 500"),
        ({"n_clusters": True}, TABLE, "n_clusters should be"),
        ({"mode": "fast"}, TABLE, "mode should be 'refined', 'classic' or 'gmm', but it is 'fast'"),
        ({"distance": "euclidean"}, TABLE, "needs mode 'classic'"),
        ({"distance": "euclidean", "mode": "classic"}, TABLE, "categories in 'c0' and 'c1'"),
        ({"branching": 20}, TABLE, "more than 4,096 entries"),
        ({}, TABLE[:0], "no rows"),
        ({}, TABLE[[]], "No column"),
        ({}, TABLE[["x0", "x0"]], "More than one column is called 'x0'"),
        ({}, pd.DataFrame({"x": [1, -np.inf]}), "'x' holds infinity in row 2"),
        ({}, pd.DataFrame({"x": [1e200, 1]}), "too large"),
        (
            {"mode": "classic"},
            pd.DataFrame({"x": [1, 2, None, None], "y": [None, None, 2, 3]}),
            "Every row has a blank",
        ),
    ],
)
def test_mistakes_are_named(options, table, message):
    with pytest.raises(InputError, match=message):
        TwoStep(**options).fit(table)


def test_reaching_max_clusters_is_reported():
    with pytest.warns(PyclustWarning, match="Raise max_clusters"):
        TwoStep(count_rule="minimum").fit(generated.numeric(4000, clusters=25, spread=6)[0])


def test_classic_names_a_small_tree_as_the_cause_of_too_few_clusters():
    with pytest.warns(PyclustWarning, match="Raise branching or levels"):
        TwoStep(mode="classic", n_clusters=3, threshold=1e9).fit(TABLE)


def test_classic_on_identical_rows_and_flags():
    assert TwoStep(mode="classic", outliers=True).fit_predict(np.ones((5, 2))).tolist() == [0] * 5
    flags = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 4)))
    assert (
        TwoStep(mode="classic")
        .partial_fit(flags)
        .criteria_.equals(TwoStep(mode="classic").fit(flags).criteria_)
    )


def test_booleans_and_flags_are_the_same_levels():
    flags = pd.DataFrame(
        {name: (TRUTH == 0) ^ (TABLE[name].abs() < 0.05) for name in ("x0", "x1", "x2")}
    )
    model = TwoStep(n_clusters=2).fit(flags)
    assert model.predict(flags.astype(int)).tolist() == model.labels_.tolist()


def test_a_fit_that_fails_leaves_the_estimator_as_it_was():
    model = TwoStep().fit(TABLE)
    with pytest.raises(InputError):
        model.fit([[np.inf], [1]])
    assert model.predict(TABLE).tolist() == model.labels_.tolist()

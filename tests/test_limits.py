"""The permitted range of counts and the least size of a cluster, in every method."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import agreement

import pyclust
from pyclust import MCDC, InputError, PyclustWarning, RecursiveTree, RoundTripKNN, TwoStep

pytestmark = pytest.mark.filterwarnings("ignore::pyclust.PyclustWarning")

METHODS = {"twostep": TwoStep, "roundtrip": RoundTripKNN, "mcdc": MCDC, "recursive": RecursiveTree}
VARIANTS = METHODS | {
    "classic": partial(TwoStep, mode="classic"),
    "gmm": partial(TwoStep, mode="gmm", sample_size=300),
    "plain mcdc": partial(MCDC, refine=False),
    "suggest": partial(RecursiveTree, n_clusters="suggest"),
}
each_method = pytest.mark.parametrize("make", METHODS.values(), ids=list(METHODS))
each_variant = pytest.mark.parametrize("make", VARIANTS.values(), ids=list(VARIANTS))


def groups(*sizes):
    """Each group is far out in a column of its own, and has its own level in four more."""
    random = np.random.default_rng(0)
    truth = np.arange(len(sizes)).repeat(sizes)
    numbers = 12 * np.eye(len(sizes))[truth] + random.normal(size=(len(truth), len(sizes)))
    levels = {name: np.array([*"abcdefgh"])[truth] for name in "pqrs"}
    return pd.DataFrame(numbers).add_prefix("x").assign(**levels), truth


TABLE, TRUTH = groups(400, 300, 200, 100)


def sizes_of(model):
    return np.bincount(model.labels_ + 1)[1:]


@each_method
def test_limits_that_the_choice_meets_change_nothing(make):
    free, limited = make().fit(TABLE), make(min_clusters=4, max_clusters=5).fit(TABLE)
    assert agreement(free.labels_, TRUTH) == 1
    assert np.array_equal(limited.labels_, free.labels_)
    assert limited.count_reason_ == free.count_reason_
    assert limited.runner_up_ in (5, None)
    assert make(min_cluster_size=50).fit(TABLE).count_reason_ == free.count_reason_


@each_variant
def test_there_is_a_runner_up_and_a_reason(make):
    model = make().fit(TABLE)
    assert model.runner_up_ in model.criteria_.index.drop(model.n_clusters_)
    assert model.count_reason_.endswith(".")


@each_variant
def test_a_range_below_the_choice(make):
    free, model = make().fit(TABLE), make(min_clusters=2, max_clusters=3).fit(TABLE)
    assert {model.n_clusters_, model.runner_up_} == {2, 3}
    assert "(max_clusters)" in model.count_reason_
    assert f"would have chosen {free.n_clusters_}," in model.count_reason_
    assert np.array_equal(model.predict(TABLE), model.labels_)


@each_method
def test_a_range_above_the_choice(make):
    model = make(min_clusters=5, max_clusters=7).fit(TABLE)
    assert 5 <= model.n_clusters_ <= 7
    assert model.runner_up_ in {5, 6, 7, None} - {model.n_clusters_}
    assert model.n_clusters_ in model.criteria_.index
    assert "(min_clusters)" in model.count_reason_
    assert "would have chosen 4," in model.count_reason_


@pytest.mark.parametrize("make", [TwoStep, RecursiveTree, RoundTripKNN])
def test_the_best_count_in_the_range_need_not_be_the_nearest(make):
    corners = [(x + 60 * far, y) for far in (0, 1) for x in (0, 9) for y in (0, 9)]
    points = np.repeat(corners, 150, axis=0) + np.random.default_rng(0).normal(size=(1200, 2))
    assert make().fit(points).n_clusters_ == 8
    model = make(max_clusters=7).fit(points)
    assert 2 <= model.n_clusters_ <= 7
    if make is not RoundTripKNN:  # to it, all empty gaps are alike
        assert model.n_clusters_ < 7


@each_variant
@pytest.mark.parametrize("size", [150, 0.15])
def test_a_small_group_is_no_cluster(make, size):
    model = make(min_cluster_size=size).fit(TABLE)
    assert sizes_of(model).min() >= 150
    assert np.array_equal(model.predict(TABLE), model.labels_)
    if make is not RecursiveTree:  # the small group may hide its gaps
        assert agreement(model.labels_[:900], TRUTH[:900]) > 0.85
    if model.n_clusters_ != (free := make().fit(TABLE).n_clusters_):
        assert "at least 150 rows in each (min_cluster_size)" in model.count_reason_
        assert f"would have chosen {free}," in model.count_reason_


@pytest.mark.parametrize("make", [TwoStep, MCDC, RoundTripKNN])
def test_a_share_is_rounded_up_and_counts_all_rows(make):
    table, _ = groups(6000, 3300, 700)
    assert sizes_of(make(min_cluster_size=0.07).fit(table))[2:].tolist() == [700]
    assert make(min_cluster_size=0.07001).fit(table).n_clusters_ == 2


@pytest.mark.parametrize("make", [TwoStep, MCDC, RecursiveTree])
def test_sql_gives_the_rows_of_a_small_group_to_the_same_clusters(make, database):
    model = make(n_clusters=4, min_cluster_size=150).fit(TABLE)
    assert sizes_of(model).min() >= 150
    assert database.labels(model.to_sql(dialect=database.dialect), TABLE) == model.labels_.tolist()


def test_a_given_count_is_reached_without_the_small_group():
    model = TwoStep(n_clusters=3, min_cluster_size=100).fit(groups(600, 370, 30)[0])
    assert len(sizes_of(model)) == 3
    assert sizes_of(model).min() >= 100


@each_method
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 4}, "not the 4 asked for: 1,000 rows cannot fill so many"),
        ({"min_clusters": 4}, "not the 4 that min_clusters asks for: 1,000 rows cannot fill"),
        ({"n_clusters": 3}, r"not the 3 asked for: .* 333 rows \(min_cluster_size\)"),
    ],
)
def test_the_size_outranks_the_count(make, options, message):
    table = TABLE.iloc[np.searchsorted(TRUTH, TRUTH)]  # four distinct rows
    with pytest.warns(PyclustWarning, match=message):
        model = make(min_cluster_size=333, **options).fit(table)
    assert sizes_of(model).min() >= 333


@each_method
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_clusters": 5, "max_clusters": 3}, "min_clusters is 5, but max_clusters is only 3"),
        ({"n_clusters": 2, "min_clusters": 3}, "n_clusters is 2, but min_clusters is 3"),
        ({"n_clusters": 9, "max_clusters": 3}, "n_clusters is 9, but max_clusters is 3"),
        ({"min_cluster_size": 1.5}, "a whole number of rows from 1, or a share"),
        ({"min_cluster_size": 0}, "a whole number of rows from 1, or a share"),
        ({"min_cluster_size": 1001}, "the table has only 1,000 rows"),
    ],
)
def test_limits_that_conflict_are_refused(make, options, message):
    with pytest.raises(InputError, match=message):
        make(**options).fit(TABLE)


def test_the_larger_of_the_trees_two_sizes_holds():
    for leaf, cluster in ((10, 240), (240, 10)):
        model = RecursiveTree(n_clusters=4, min_samples_leaf=leaf, min_cluster_size=cluster)
        assert sizes_of(model.fit(TABLE)).min() >= 240


def test_further_batches_keep_to_the_limits():
    model = TwoStep(mode="classic", max_clusters=3, min_cluster_size=0.15)
    for first in range(4):
        model.partial_fit(TABLE[first::4])
    assert 2 <= model.n_clusters_ <= 3
    assert np.bincount(model.predict(TABLE)).min() >= 150


@pytest.mark.parametrize("method", METHODS)
def test_a_spec_sets_them(method, write_spec, cli):
    limits = {"min_clusters": 2, "max_clusters": 3, "min_cluster_size": 0.12}
    spec = write_spec(TABLE, algorithm={"method": method, **limits})
    result = pyclust.run(spec, direct=True)
    assert {result.summary["n_clusters"], result.summary["runner_up"]} <= {2, 3, None}
    labels = pd.read_csv(result.path / "labels.csv")["cluster"]
    assert labels[labels >= 0].value_counts().min() >= 120
    assert "would have chosen 4," in result.report.read_text()

    code, _, errors = cli("run", spec, "--direct", "--set", "algorithm.n_clusters=5")
    assert code == 2
    assert "n_clusters is 5, but max_clusters is 3" in errors


def test_a_high_count_does_not_meet_twosteps_default_range(write_spec):
    first = pyclust.run(write_spec(TABLE, algorithm={"n_clusters": 16}), direct=True)
    again = pyclust.run(first.path / "spec.yaml", direct=True, out="again")
    assert again.summary["n_clusters"] == first.summary["n_clusters"]

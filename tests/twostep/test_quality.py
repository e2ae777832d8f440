"""Refined mode finds what is there, and nothing else."""

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import agreement
from structured import one_column

from pyclust import PyclustWarning, TwoStep, read_table

MILLION = 1_000_000


def test_mean_agreement_on_public_mixed_tables(public_data):
    scores = []
    for entry in yaml.safe_load((public_data / "mixed/index.yaml").read_text()).values():
        frame = pd.read_csv(
            public_data / "mixed" / entry["file"],
            dtype=dict.fromkeys(entry["categorical"], "category"),
        )
        truth = frame.pop("label")
        for random_state in range(3):
            models = [
                TwoStep(n_clusters=count, random_state=random_state)
                for count in (entry["k"], "auto")
            ]
            scores.append([agreement(truth, model.fit_predict(frame)) for model in models])
    given, automatic = np.mean(scores, axis=0)
    print(f"mean adjusted Rand index: {given:.3f} with the count given, {automatic:.3f} without")
    assert given >= 0.36
    assert automatic >= 0.32


@pytest.mark.parametrize("file", ["Telco-Customer-Churn.csv", "marketing_campaign.csv", "bank.csv"])
def test_real_customer_tables_get_a_usable_count(public_data, file):
    table = read_table(public_data / "messy" / file)
    for random_state in range(3):
        model = TwoStep(random_state=random_state).fit(table)
        assert 2 <= model.n_clusters_ <= 8
        assert model.runner_up_ not in (None, model.n_clusters_)


@pytest.mark.parametrize("make", [generated.numeric, generated.mixed, generated.categorical])
@pytest.mark.parametrize("clusters", [2, 5, 8])
def test_planted_clusters_and_their_count(make, clusters):
    table, truth = make(6000, clusters=clusters, seed=clusters)
    model = TwoStep().fit(table)
    assert model.n_clusters_ == clusters
    assert agreement(truth, model.labels_) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_independent_columns_are_one_cluster(seed):
    table, _ = generated.mixed(1000, numbers=4, categories=3, clusters=1, seed=seed)
    assert TwoStep().fit(table).n_clusters_ == 1


def test_correlated_columns_are_not_cut_into_slices():
    random = np.random.default_rng(0)
    assert (
        TwoStep().fit(random.normal(size=(3000, 1)) + random.normal(0, 0.4, (3000, 5))).n_clusters_
        == 1
    )


def test_noise_in_one_kind_of_column_does_not_hide_the_other():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=600)
    table = pd.DataFrame(
        {name: np.where(truth ^ (random.random(600) < 0.03), "x", "y") for name in "abc"}
    )
    table["salary"] = random.normal(50, 10, 600)
    labels = TwoStep().fit_predict(table)
    assert agreement(truth, labels) > 0.95
    assert (
        TwoStep().fit_predict(table.assign(salary=table.salary * 1000)).tolist() == labels.tolist()
    )

    numbers, truth = generated.numeric(1500, 3, clusters=3, spread=6)
    noise, _ = generated.categorical(1500, 4, levels=3, clusters=1)
    assert agreement(truth, TwoStep().fit_predict(numbers.join(noise))) > 0.98


def test_a_column_of_many_cities_does_not_hold_the_count_down():
    table, truth = generated.mixed(20_000, numbers=6, categories=2, seed=2)
    cities = pd.Categorical(np.random.default_rng(0).integers(200, size=20_000))
    assert agreement(truth, TwoStep().fit_predict(table.assign(city=cities))) > 0.9


def test_a_small_gain_does_not_hide_a_group_that_is_apart():
    random = np.random.default_rng(0)
    truth = np.repeat(range(4), [1900, 1900, 100, 100])
    values = np.array([[0, 0], [60, 0], [30, 30], [30, 38]])[truth] + random.normal(size=(4000, 2))
    assert agreement(truth, TwoStep().fit_predict(values)) > 0.999


def test_many_tight_clusters_are_resolved():
    centres = 12 * np.indices((7, 7)).reshape(2, -1).T
    truth = np.arange(20_000) % 49
    values = centres[truth] + np.random.default_rng(0).normal(size=(20_000, 2))
    assert agreement(truth, TwoStep(n_clusters=49).fit_predict(values)) > 0.99


@pytest.mark.parametrize("count", [4, 5, 6])
def test_a_gap_in_one_of_many_columns_is_found_in_few_rows(count):
    table, truth = one_column(np.random.default_rng(count), 400, 20, count)
    model = TwoStep().fit(table)
    assert model.n_clusters_ == count
    assert agreement(truth, model.labels_) > 0.95


def with_rare_group(kind, seed):
    table, _ = generated.mixed(MILLION, seed=seed)
    noise = np.random.default_rng(seed).normal(size=(200, 10))
    if kind == "one column":
        table.iloc[:200, 0] = table.x0.max() + 8 + noise[:, 0]
    else:
        table.iloc[:200, :10] = {"near": 6 + noise, "far": 1e4 + noise, "copies": 12.0}[kind]
    return table


def is_own_cluster(labels, rows):
    return (labels[:rows] == labels[0]).all() and np.count_nonzero(labels == labels[0]) == rows


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(["near", "far", "copies", "one column"])))
def test_200_rows_in_a_million_are_found(seed, kind):
    table = with_rare_group(kind, seed)
    for count in ("auto", 7):
        model = TwoStep(n_clusters=count).fit(table)
        assert model.n_clusters_ == 7
        assert is_own_cluster(model.labels_, 200)
        assert model.predict(table[:300]).tolist() == model.labels_[:300].tolist()


def test_a_rare_group_does_not_displace_a_large_cluster():
    with pytest.warns(PyclustWarning, match="no cluster to spare .* about 200 rows"):
        labels = TwoStep(n_clusters=6).fit_predict(with_rare_group("far", 0))
    assert np.bincount(labels).min() > 50_000


def test_two_rare_groups_beside_correlated_columns():
    random = np.random.default_rng(0)
    values = random.normal(size=(MILLION, 1)) + random.normal(0, 0.2, (MILLION, 3))
    values[:200] = [2, -2, 0] + random.normal(0, 0.2, (200, 3))  # within each column's range
    values[200:260] = [-20, 20, 0] + random.normal(0, 0.2, (60, 3))
    labels = TwoStep().fit_predict(values)
    assert np.bincount(labels).tolist() == [MILLION - 260, 200, 60]


def test_a_rare_group_with_levels_of_its_own():
    table, _ = generated.categorical(MILLION, seed=1)
    for name in table:
        table[name] = table[name].cat.add_categories("own")
    table.iloc[:200] = "own"
    assert is_own_cluster(TwoStep().fit_predict(table), 200)


@pytest.mark.parametrize("distribution", ["standard_cauchy", "lognormal", "standard_normal"])
@pytest.mark.parametrize("columns", [1, 6])
def test_long_tails_are_no_rare_groups(distribution, columns):
    values = getattr(np.random.default_rng(0), distribution)(size=(200_000, columns))
    assert np.bincount(TwoStep().fit_predict(values)).min() > 2000


@pytest.mark.parametrize("count", ["auto", 2])
@pytest.mark.parametrize("rows", [60, 400, 20_000])
def test_one_wild_row_takes_no_cluster(count, rows):
    table, truth = generated.numeric(rows, 3, clusters=2, spread=8)
    table.iloc[0, 0] = 1e9
    labels = TwoStep(n_clusters=count).fit_predict(table)
    assert labels.max() == 1
    assert agreement(truth[1:], labels[1:]) == 1


@pytest.mark.parametrize("count", ["auto", 2, 3, 4])
@pytest.mark.parametrize("rows", [24, 300, 9000])
@pytest.mark.parametrize("oddity", ["one number", "all numbers", "all levels", "a constant column"])
def test_no_kind_of_wild_row_is_a_segment(count, rows, oddity):
    table, _ = generated.mixed(rows, numbers=3, categories=6, clusters=2, seed=rows)
    table = table.astype(dict.fromkeys(table.columns[3:], str)).assign(x0=np.exp(table.x0), fee=0.0)
    if oddity == "all levels":
        table.iloc[0, 3:-1] = "odd"
    else:
        table.iloc[
            0, {"one number": [1], "all numbers": [0, 1, 2], "a constant column": [-1]}[oddity]
        ] = 666_666
    labels = TwoStep(n_clusters=count).fit_predict(table)
    assert np.count_nonzero(labels == labels[0]) > 1

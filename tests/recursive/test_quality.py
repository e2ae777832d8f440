"""The tree finds what is there, and nothing else."""

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import agreement
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale
from structureless import FAMILIES

from pyclust import PyclustWarning, RecursiveTree


@pytest.mark.slow
def test_tables_without_structure_give_one_leaf():
    shapes = [(150, 2), (150, 87), (400, 5), (1000, 2), (1000, 20), (5000, 6)] * 6 + [(30_000, 8)]
    split = [
        (name, shape)
        for name, family in FAMILIES.items()
        for seed, shape in enumerate(shapes)
        if RecursiveTree().fit(family(np.random.default_rng(seed), shape)).n_clusters_ > 1
    ]
    assert len(split) <= 0.005 * len(FAMILIES) * len(shapes), split


def test_one_leaf_comes_with_what_segments_would_explain():
    with pytest.warns(
        PyclustWarning,
        match="No natural gaps found; any segments are cuts through a continuum.* 8: ",
    ):
        model = RecursiveTree().fit(np.random.default_rng(0).random((3000, 1)))
    assert model.rules_[["rule", "stopped"]].values.tolist() == [
        ["all rows", "no gap or association"]
    ]
    assert model.criteria_["explained"].loc[[1, 2, 4, 8]].tolist() == pytest.approx(
        [0, 3 / 4, 15 / 16, 63 / 64], abs=0.01
    )


@pytest.mark.parametrize("rows", [1000, 10_000, 1_000_000])
@pytest.mark.parametrize("n_clusters", ["auto", "suggest", 4])
def test_planted_segments(rows, n_clusters):
    table, truth = generated.segments(rows, noise_columns=83 if rows < 10**6 else 10)
    model = RecursiveTree(n_clusters=n_clusters).fit(table)
    if n_clusters == "suggest" and rows == 10**6:  # the gaps are few columns' worth of variance
        assert model.n_clusters_ >= 2
    else:
        assert agreement(truth, model.labels_) >= 0.98


@pytest.mark.parametrize("engine", ["bisecting_kmeans", "agglomerative", "gmm"])
def test_a_gap_that_no_one_column_shows(engine):
    random = np.random.default_rng(0)
    truth = random.random(3000) < 0.4
    model = RecursiveTree(local_engine=engine).fit(
        random.standard_normal((3000, 12)) + 2.6 * truth[:, None]
    )
    assert model.splits_["kind"][0] == "gap"
    assert model.splits_["purity"][0] < 0.2
    assert np.mean(pd.Series(truth).groupby(model.labels_).transform("mean").round() == truth) > 0.9


def test_a_gap_only_in_a_ratio():
    random = np.random.default_rng(0)
    truth, orders = random.random(1000) < 0.5, random.lognormal(2, 1, 1000)
    table = pd.DataFrame({"orders": orders, "spend": orders * random.normal(40 + 18 * truth, 2.5)})
    others = {f"other_{power}": f"spend * orders ** {power}" for power in range(1, 6)}
    model = RecursiveTree(formulas={"order_value": "spend / orders", **others}).fit(table)
    assert sorted(model.rules_["rule"]) == ["order_value < 50", "order_value >= 50"]
    assert np.array_equal(model.predict(table), model.labels_)


def test_a_subset_of_sixty_levels():
    random = np.random.default_rng(0)
    cities = random.integers(60, size=3000)
    table = pd.DataFrame(
        {"city": pd.Categorical(cities), "rent": random.normal(2.0 * (cities % 3 == 0))}
    )
    model = RecursiveTree().fit(table)
    assert agreement(cities % 3 == 0, model.labels_) == 1
    assert model.splits_["kind"].tolist() == ["association"]


@pytest.mark.parametrize(
    ("rows", "group", "options"), [(1000, 50, {}), (300_000, 200, {"min_samples_leaf": 100})]
)
def test_a_small_group_is_found_and_remarked_on(rows, group, options):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((rows, 3)), columns=list("abc"))
    table.loc[: group - 1, "b"] += 40
    with pytest.warns(PyclustWarning, match=f"'b' is lopsided: it sets {group} rows .* skewness"):
        labels = RecursiveTree(**options).fit_predict(table)
    assert np.array_equal(np.flatnonzero(labels), np.arange(group))


def test_a_given_count_marks_its_splits():
    random = np.random.default_rng(0)
    is_high = random.random(4000) < 0.5
    table = pd.DataFrame({"parted": random.normal(9 * is_high), "even": random.random(4000)})
    splits = RecursiveTree(n_clusters=4).fit(table).splits_
    assert set(zip(splits["condition"].str.split().str[0], splits["kind"], strict=True)) == {
        ("parted", "gap"),
        ("even", "convenience"),
    }


def k_means_cost(points, labels):
    return np.square(points - pd.DataFrame(points).groupby(labels).transform("mean")).sum(axis=None)


def test_the_cost_of_rules_on_public_tables(public_data):
    loaders = (
        datasets.load_iris,
        datasets.load_wine,
        datasets.load_breast_cancer,
        datasets.load_digits,
    )
    tables = [load(return_X_y=True) for load in loaders]
    for entry in yaml.safe_load((public_data / "tree/index.yaml").read_text()).values():
        frame = pd.read_csv(public_data / "tree" / entry["file"])
        tables.append((frame.drop(columns="label").to_numpy(float), frame["label"]))
    ratios = []
    for values, classes in tables:
        points, count = scale(values), len(set(classes))
        tree = RecursiveTree(n_clusters=count, max_depth=64, min_samples_leaf=1, log_skewed=False)
        best = KMeans(count, n_init=100, random_state=0).fit(points).inertia_
        ratios.append(k_means_cost(points, tree.fit_predict(points)) / best)
    print(f"mean cost over that of k-means: {np.mean(ratios):.4f}")
    assert np.mean(ratios) <= 1.068


def repeated(random):
    return random.standard_normal((1000, 2)).repeat(3, axis=0)


def joined(random):
    customers = FAMILIES["mixed"](random, (200, 8))
    return customers.iloc[random.integers(200, size=5000)]


def in_cents(random):
    return random.gamma(0.3, 100, (10_000, 2)).round(2)


def ratio_of_counts(random):
    return (random.poisson(3, 3000) / (1 + random.poisson(3, 3000)))[:, None]


def weekdays(random):
    return pd.DataFrame({"day": random.choice(pd.bdate_range("2024-01-01", periods=60), 10_000)})


@pytest.mark.parametrize("family", [repeated, joined, in_cents, ratio_of_counts, weekdays])
def test_how_values_were_recorded_makes_no_gap(family):
    tables = (family(np.random.default_rng(seed)) for seed in range(8))
    assert [RecursiveTree().fit(each).n_clusters_ for each in tables] == [1] * 8


@pytest.mark.parametrize("centres", [[0, 10], [0, 20, 1000], range(0, 160, 20)])
@pytest.mark.parametrize("copies", [1, 4])
def test_neither_a_wild_value_nor_a_far_group_hides_a_gap(centres, copies):
    random = np.random.default_rng(0)
    truth = random.integers(len(centres), size=2000)
    table = random.standard_normal((2000, 2)) + np.outer(np.array(centres)[truth], [1, 0])
    table[0, 0] = -9999
    labels = RecursiveTree(max_depth=7).fit_predict(table.repeat(copies, axis=0))
    assert agreement(truth.repeat(copies), labels) > 0.99


def test_a_lone_value_is_not_spread_across_a_gap():
    values = np.random.default_rng(0).choice([0, 0, 0, 100, 101, 102], (600, 1))
    assert agreement(values[:, 0] > 0, RecursiveTree().fit_predict(values)) == 1


def test_a_given_count_goes_as_deep_as_its_groups_need():
    random = np.random.default_rng(0)
    truth = random.integers(8, size=2000)
    table = 20 * np.eye(8)[truth] + random.standard_normal((2000, 8))
    assert agreement(truth, RecursiveTree(n_clusters=8).fit_predict(table)) == 1
    with pytest.warns(PyclustWarning, match=r"clear groups inside the segment of [\d,]+ rows"):
        RecursiveTree().fit(table)


@pytest.mark.parametrize(("count", "depth"), [(6, None), (20, None), (8, 3), (16, 4)])
def test_a_count_that_can_be_reached_is(count, depth):
    random = np.random.default_rng(0)
    levels = pd.DataFrame({"c": pd.Categorical(random.integers(count, size=5000))})
    for table in (levels, random.exponential(size=(2000, 3)), random.standard_t(2, (2000, 3))):
        assert RecursiveTree(n_clusters=count, max_depth=depth).fit(table).n_clusters_ == count

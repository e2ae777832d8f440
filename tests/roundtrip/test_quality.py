"""Round-Trip kNN finds what is there, and nothing else."""

import itertools

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import agreement
from sklearn import datasets
from structureless import FAMILIES

from pyclust import PyclustWarning, RoundTripKNN, graph

MILLION = 1_000_000


def blobs(rows, centres, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(len(centres), size=rows)
    return np.array(centres)[truth] + random.normal(size=(rows, len(centres[0]))), truth


def strict_agreement(truth, labels):
    """Each noise row counts as a cluster of its own."""
    return agreement(truth, np.where(labels < 0, -1 - np.arange(len(labels)), labels))


def test_mean_agreement_on_public_numeric_tables(public_data):
    scores = []
    for entry in yaml.safe_load((public_data / "numeric/index.yaml").read_text())[
        "datasets"
    ].values():
        frame = pd.read_csv(public_data / "numeric" / entry["file"])
        truth = frame.pop("label").to_numpy()
        found = [
            RoundTripKNN(n_clusters=it).fit_predict(frame.to_numpy()) for it in (entry["k"], "auto")
        ]
        scores.append([strict_agreement(truth[truth > 0], each[truth > 0]) for each in found])
    given, automatic = np.mean(scores, axis=0)
    print(f"mean adjusted Rand index: {given:.3f} with the count given, {automatic:.3f} without")
    assert given >= 0.87
    assert automatic >= 0.77


@pytest.mark.parametrize("n_clusters", ["auto", 2])
@pytest.mark.parametrize(
    "shape",
    [
        datasets.make_moons(600, noise=0.07, random_state=0),
        datasets.make_circles(900, noise=0.04, factor=0.5, random_state=0),
    ],
)
def test_curved_shapes(shape, n_clusters):
    assert agreement(shape[1], RoundTripKNN(n_clusters=n_clusters).fit_predict(shape[0])) > 0.99


@pytest.mark.parametrize("law", ["standard_normal", "random", "lognormal"])
@pytest.mark.slow
def test_one_blob_is_one_cluster(law):
    def count(seed, rows, columns):
        blob = getattr(np.random.default_rng(seed), law)(size=(rows, columns))
        return RoundTripKNN().fit(blob).n_clusters_

    # A sample can have a valley by chance, or a clump in its tail.
    shapes = list(itertools.product((100, 300, 1000, 3000, 20_000), (2, 5, 20)))
    counts = [count(seed, *shape) for seed in range(3) for shape in shapes]
    assert np.mean(np.equal(counts, 1)) > 0.95


def test_five_blobs_are_five_at_a_million_rows():
    X, truth = blobs(MILLION, [(0, 0), (8, 0), (0, 8), (8, 8), (16, 4)])
    model = RoundTripKNN().fit(X)
    assert model.n_clusters_ == 5
    assert strict_agreement(truth, model.labels_) > 0.999


@pytest.mark.parametrize(
    "pile_up",
    [
        lambda rows: np.r_[rows, np.repeat(rows[:5], 500)],
        lambda rows: np.repeat(rows, 60),
        lambda rows: np.repeat(rows, np.random.default_rng(0).geometric(0.3, len(rows))),
    ],
)
def test_piles_of_identical_rows_do_no_harm(pile_up):
    X, truth = blobs(900, [(0, 0), (9, 0), (4, 9)])
    rows = pile_up(np.arange(900))
    model = RoundTripKNN().fit(X[rows])
    assert model.n_clusters_ == 3
    assert agreement(truth[rows], model.labels_) > 0.98


def test_rounded_values_and_a_far_pile():
    X, truth = blobs(3000, [(0, 0), (9, 0), (4, 9)])
    assert agreement(truth, RoundTripKNN().fit_predict(X.round())) > 0.99
    labels = RoundTripKNN().fit_predict(np.r_[X, np.full((40, 2), 60), [[-70, 70]]])
    assert labels[3000:].tolist() == [3] * 40 + [-1]


@pytest.mark.parametrize("columns", [2, 4])
def test_an_even_background_is_noise_by_default(columns):
    X, truth = blobs(2000, 14 * np.eye(4)[:, :columns] - 7 * np.eye(4)[:, ::-1][:, :columns])
    background = np.random.default_rng(1).uniform(-15, 22, (400, columns))
    model = RoundTripKNN().fit(np.r_[X, background])
    assert model.n_clusters_ == 4
    assert strict_agreement(truth, model.labels_[:2000]) > 0.97
    assert np.mean(model.labels_[2000:] == -1) > 0.75
    assert np.mean(model.predict(background + 0.1) == -1) > 0.7
    assert np.mean(RoundTripKNN(background=False).fit_predict(np.r_[X, background]) == -1) < 0.03


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine])
def test_the_mixture_parts_small_overlapping_groups(load):
    X, truth = load(return_X_y=True, as_frame=True)
    model = RoundTripKNN(n_clusters=3).fit(X)
    assert agreement(truth, model.labels_) > 0.8
    assert agreement(truth, model.predict(X + 1e-6)) > 0.8
    assert not RoundTripKNN(n_clusters=3, refine=False).fit(X).model_.refinements


def test_the_mixture_splits_without_a_count_too():
    X, truth = blobs(900, [(0, 0), (3.6, 0), (30, 0)])
    assert RoundTripKNN(min_salience=2, refine=False).fit(X).n_clusters_ == 2
    model = RoundTripKNN(min_salience=2).fit(X)
    assert agreement(truth, model.labels_) > 0.88
    assert agreement(model.labels_, model.predict(X + 1e-9)) > 0.99
    assert agreement(truth == 2, model.levels_[:, 1]) > 0.99


def test_an_array_is_taken_as_it_is_and_a_table_is_standardised():
    X, truth = blobs(800, [(0, 0), (0, 10)])
    X[:, 0] *= 10_000
    assert agreement(truth, RoundTripKNN().fit_predict(pd.DataFrame(X))) > 0.99
    assert agreement(truth, RoundTripKNN(scale=True).fit_predict(X)) > 0.99
    for count in ("auto", 2):
        assert agreement(truth, RoundTripKNN(n_clusters=count).fit_predict(X)) < 0.1


@pytest.mark.parametrize("search", ["exact", "approximate"])
@pytest.mark.parametrize("make", [generated.mixed, generated.embedding])
def test_mixed_and_wide_tables(make, search):
    table, truth = make(5000, clusters=5)
    model = RoundTripKNN(search=search).fit(table)
    assert agreement(truth, model.labels_) > 0.95
    assert model.recall_ is None if search == "exact" else model.recall_ >= 0.98


@pytest.mark.parametrize(("sizes", "degree"), [([20] * 12, 7), ([700, 300, 100], 8), ([400], 8)])
def test_planted_communities(sizes, degree):
    random, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    chances = np.where(truth[:, None] == truth, degree / np.array(sizes)[truth], 1 / len(truth))
    edges = pd.DataFrame(
        np.argwhere(random.random(chances.shape) < chances), columns=["source", "target"]
    )
    edges.loc[len(edges)] = 5000, 5001
    labels = RoundTripKNN().fit_predict(graph.edge_graphs(edges, nodes=[9000]))
    assert agreement(truth, labels[:-3]) > 0.95
    assert labels[-3:].tolist() == [-1] * 3


def test_the_three_checks_pass_and_can_fail():
    assert graph.check_bridge().passed
    assert not graph.check_bridge(min_cluster_size=80, refine=False).passed

    X, truth = blobs(6000, [(0, 0), (12, 0)])
    model = RoundTripKNN().fit(X)
    groups = {"left": np.flatnonzero(truth == 0)[:9], "both": [truth.argmin(), truth.argmax()]}
    check = graph.check_known_groups(model, groups)
    assert check.table["share"].tolist() == [1, 0.5]
    assert check.table["core"][0] > check.table["core"][1] == 0
    assert not check.passed
    assert graph.check_known_groups(model, groups, least_share=0.5).passed

    check = graph.check_stability(model)
    assert check.passed
    assert check.table["added"].tolist() == [1000, 200]
    even = np.random.default_rng(0).random((2000, 2))
    assert not graph.check_stability(RoundTripKNN(n_clusters=8).fit(even)).passed


def test_long_blobs_stay_whole():
    counts = [
        RoundTripKNN().fit(pd.DataFrame(blobs(800, [(0, 0), (0, 30)], seed)[0])).n_clusters_
        for seed in range(20)
    ]
    assert counts == [2] * 20


@pytest.mark.parametrize("n_clusters", ["auto", 5])
def test_walks_find_groups_in_very_many_dimensions(n_clusters):
    table, truth = generated.numeric(2000, 200, 5, spread=0.35)
    assert agreement(truth, RoundTripKNN(n_clusters=n_clusters).fit_predict(table)) > 0.9


@pytest.mark.parametrize("stretch", [1, 4, 10])
def test_but_they_do_not_cut_up_one_wide_blob(stretch):
    X = np.random.default_rng(0).normal(size=(2000, 100))
    X[:, :2] *= stretch
    assert RoundTripKNN().fit(X).n_clusters_ == 1


@pytest.mark.parametrize("n_clusters", ["auto", 3])
def test_a_dozen_piles_in_three_groups(n_clusters):
    piles = [[x + right, up] for x in (0, 100, 200) for right in (0, 1) for up in (0, 1)]
    labels = RoundTripKNN(n_clusters=n_clusters).fit_predict(np.repeat(piles, 50, axis=0))
    assert agreement(np.arange(600) // 200, labels) == 1


@pytest.mark.parametrize("rows", [2000, 30_000])
@pytest.mark.parametrize("column", ["count", "category", "age"])
def test_an_unrelated_column_of_steps_makes_no_clusters(column, rows):
    random = np.random.default_rng(0)
    steps = {
        "count": random.poisson(1.5, rows),
        "category": random.choice([*"abcd"], rows),
        "age": random.normal(40, 10, rows).round(),
    }[column]
    for centres in ([(0, 0)], [(0, 0), (9, 0), (4, 9)]):
        X, truth = blobs(rows, centres)
        model = RoundTripKNN().fit(pd.DataFrame(X).assign(steps=steps))
        assert model.n_clusters_ == len(centres)
        assert len(centres) == 1 or agreement(truth, model.labels_) > 0.97


def test_but_a_gap_of_several_steps_or_columns_does():
    random = np.random.default_rng(0)
    truth, table = random.integers(2, size=4000), pd.DataFrame(random.normal(size=(4000, 2)))
    with_gap = table.assign(count=random.integers(3, size=4000) + 8 * truth)
    with_levels = table.assign(**{name: np.array(["no", "yes"])[truth] for name in "abcd"})
    for each in (with_gap, with_levels):
        assert agreement(truth, RoundTripKNN().fit_predict(each)) > 0.97


@pytest.mark.parametrize("wild", [9.97e36, -1e100])
def test_one_wild_value_is_just_noise(wild):
    X, truth = datasets.make_moons(2000, noise=0.08, random_state=0)
    model = RoundTripKNN().fit(np.r_[X, [[wild, 0]]])
    assert agreement(truth, model.labels_[:-1]) > 0.99
    assert model.labels_[-1] == model.predict([[50, 50]])[0] == -1


def test_small_groups_without_a_core_are_no_noise():
    random = np.random.default_rng(0)
    X = random.uniform(0, 1e4, (300, 2)).repeat(12, axis=0) + random.normal(0, 0.01, (3600, 2))
    assert agreement(np.arange(3600) // 12, RoundTripKNN(k_max=10).fit_predict(X)) > 0.95


def test_min_cluster_size_counts_rows_and_binds_a_count():
    X, _ = blobs(900, [(0, 0), (20, 0), (0, 20)])
    assert RoundTripKNN(min_cluster_size=400).fit(X.repeat(10, axis=0)).n_clusters_ == 3
    with pytest.warns(PyclustWarning, match="not the 50 asked for"):
        assert RoundTripKNN(n_clusters=50, min_cluster_size=100).fit(X).n_clusters_ == 3
    with pytest.warns(PyclustWarning, match="Lower min_cluster_size or core_order"):
        assert RoundTripKNN(core_order=30, trim=3).fit_predict(np.r_[X, [[1e4, 0]]])[-1] == -1


@pytest.mark.filterwarnings("ignore::pyclust.PyclustWarning")
@pytest.mark.parametrize("seed", range(3, 40, 4))
def test_a_forced_count_on_piles_of_counts(seed):
    random = np.random.default_rng([seed, 7])
    shape = random.choice([400, 1500, 5000]), random.choice([2, 5, 20])
    model = RoundTripKNN(n_clusters=int(random.integers(2, 7)))
    table = pd.DataFrame(FAMILIES["poisson"](random, shape))
    assert np.array_equal(model.fit_predict(table), model.predict(table))

"""MCDC finds what is there, and nothing else."""

import itertools

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import agreement
from scipy.optimize import linear_sum_assignment

from pyclust import MCDC, PyclustWarning

GRIDS = ["car", "nursery", "balance"]
UNSTRUCTURED = [*GRIDS, "chess", "tic_tac_toe", "hayes_roth"]
IN_THE_PAPER = [*GRIDS, "chess", "tic_tac_toe", "congressional", "mushroom", "vote"]


def nested(rows, seed=0, noise=0.3, junk=0):
    """12 groups in 4 in 2, with four columns for each level."""
    random = np.random.default_rng(seed)
    finest = random.integers(12, size=rows)
    truth = np.column_stack([finest, finest // 3, finest // 6])
    columns = [
        np.where(
            random.random(rows) < noise,
            random.integers(levels, size=rows),
            random.permutation(levels)[groups],
        )
        for groups, levels in zip(truth.T.repeat(4, axis=0), np.repeat([12, 6, 6], 4), strict=True)
    ]
    columns += [random.integers(6, size=rows) for _ in range(junk)]
    return pd.DataFrame(np.transpose(columns)).astype("category"), truth


@pytest.fixture(scope="module")
def public_tables(public_data):
    index = yaml.safe_load((public_data / "categorical/index.yaml").read_text())
    frames = {
        name: pd.read_csv(public_data / "categorical" / index[name]["file"], dtype="category")
        for name in index
    }
    return {
        name: (frame.drop(columns="label"), frame["label"], index[name]["k"])
        for name, frame in frames.items()
    }


@pytest.mark.slow
def test_mean_agreement_on_public_categorical_tables(public_tables):
    scores = [
        [
            agreement(truth, MCDC(n_clusters=it, random_state=state).fit_predict(table))
            for it in (count, "auto")
        ]
        for name, (table, truth, count) in public_tables.items()
        for state in range(10)
        if name not in UNSTRUCTURED
    ]
    given, automatic = np.mean(scores, axis=0)
    print(f"mean adjusted Rand index: {given:.3f} with the count given, {automatic:.3f} without")
    assert given >= 0.54
    assert automatic >= 0.50


@pytest.mark.slow
def test_the_public_categorical_tables_of_the_paper(public_tables):
    scores = []
    for name, state in itertools.product(IN_THE_PAPER, range(10)):
        table, truth, count = public_tables[name]
        labels = MCDC(n_clusters=count, random_state=state).fit_predict(table)
        shared = pd.crosstab(labels, truth).to_numpy()
        accuracy = shared[linear_sum_assignment(shared, maximize=True)].sum() / len(table)
        scores.append([agreement(truth, labels), accuracy])
    index, accuracy = np.mean(scores, axis=0)
    print(f"the paper's tables: adjusted Rand index {index:.3f}, accuracy {accuracy:.3f}")
    assert index > 0.202
    assert accuracy > 0.606
    assert [MCDC().fit(public_tables[name][0]).n_clusters_ for name in GRIDS] == [1, 1, 1]


@pytest.mark.parametrize(
    ("rows", "options"), [(1000, {}), (3000, {"noise": 0.45, "junk": 8}), (100_000, {})]
)
@pytest.mark.parametrize("seed", range(4))
def test_planted_levels(rows, options, seed):
    table, truth = nested(rows, seed, **options)
    levels = MCDC().fit(table).levels_
    assert (levels.max(axis=0) + 1).tolist() == [12, 4, 2]
    assert min(map(agreement, truth.T, levels.T, strict=True)) > (0.75 if options else 0.92)
    for finer, coarser in itertools.pairwise(levels.T):
        assert pd.Series(coarser).groupby(finer).nunique().max() == 1


@pytest.mark.parametrize("rows", [100, 2000, 300_000])
@pytest.mark.parametrize(("columns", "levels"), [(2, 3), (10, 8), (60, 2), (4, 30)])
def test_noise_is_one_cluster(rows, columns, levels):
    model = MCDC().fit(generated.categorical(rows, columns, levels, clusters=1, seed=rows)[0])
    assert model.n_clusters_ == 1
    assert model.levels_.shape == (rows, 1)


def test_a_full_grid_is_one_cluster():
    assert MCDC().fit(pd.DataFrame(itertools.product(*["abcd"] * 5))).n_clusters_ == 1


@pytest.mark.parametrize("own_levels", [True, False])
@pytest.mark.parametrize(
    ("rows", "n_clusters"), [(1_000_000, "auto"), (1_000_000, 7), (20_000, "auto")]
)
def test_a_separate_group_of_200_rows(rows, n_clusters, own_levels):
    table, _ = generated.categorical(rows, seed=2)
    random = np.random.default_rng(0)
    for name in table:
        level = "rare" if own_levels else table[name].value_counts().idxmin()
        table[name] = table[name].cat.add_categories("rare")
        table.loc[np.flatnonzero(random.random(200) < 0.9), name] = level
    labels = MCDC(n_clusters=n_clusters).fit_predict(table)
    assert labels.max() == 6
    assert np.mean(labels[:200] == 6) > 0.9
    assert np.sum(labels[200:] == 6) < 30
    if n_clusters == 7:
        with pytest.warns(PyclustWarning, match="no cluster to spare"):
            MCDC(n_clusters=6).fit(table)


@pytest.mark.parametrize("shape", [(200_000, 10), (6000, 200)])
def test_flat_clusters_and_no_others(shape):
    table, truth = generated.categorical(*shape)
    model = MCDC().fit(table)
    assert model.n_clusters_ == 6
    assert agreement(truth, model.labels_) > 0.94


def test_numbers_are_binned():
    table, truth = generated.numeric(3000)
    assert agreement(truth, MCDC().fit_predict(table)) > 0.97


def test_300_clusters_and_levels():
    random = np.random.default_rng(0)
    truth = np.arange(4500) % 300
    codes = np.where(
        random.random((4500, 6)) < 0.1, random.integers(300, size=(4500, 6)), truth[:, None]
    )
    model = MCDC(n_clusters=300, runs=2).fit(pd.DataFrame(codes).astype("category"))
    assert model.n_clusters_ == 300
    assert agreement(truth, model.labels_) > 0.97


def test_plain_mgcpl_and_came():
    table, truth = nested(20_000)
    model = MCDC(n_clusters=4, refine=False).fit(table)
    assert agreement(truth[:, 1], model.labels_) > 0.9
    assert np.array_equal(model.predict(table), model.labels_)
    assert not hasattr(model, "partial_fit")


@pytest.mark.parametrize(("rows", "columns"), [(30, 20), (50, 50), (100, 200), (100, 500)])
def test_short_and_wide_noise_is_one_cluster(rows, columns):
    tables = [
        np.random.default_rng(seed).integers(2 + seed % 2, size=(rows, columns))
        for seed in range(4)
    ]
    assert [MCDC().fit(table).n_clusters_ for table in tables] == [1] * 4


def test_pooling_hides_no_group():
    table = generated.categorical(200_000, levels=40)[0].astype(object)
    table.iloc[:200] = "new"
    labels = MCDC().fit_predict(table)
    assert np.all(labels[:200] == labels[0])
    assert np.sum(labels[200:] == labels[0]) < 30


def test_nor_clusters_that_have_a_level_each():
    random = np.random.default_rng(0)
    truth = random.integers(45, size=9000)
    codes = np.where(
        random.random((9000, 6)) < 0.1, random.integers(45, size=(9000, 6)), truth[:, None]
    )
    assert agreement(truth, MCDC().fit_predict(pd.DataFrame(codes.astype(str)))) > 0.98

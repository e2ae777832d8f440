import generated
import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from hypothesis import given
from hypothesis import strategies as st

from pyclust.table.distribution import Distribution
from pyclust.table.sample import draw_sample


def contents(sample):
    numbers = [column.values.tolist() for column in sample.table.numbers.values()]
    levels = [
        [column.levels[code] for code in column.codes]
        for column in sample.table.categories.values()
    ]
    return numbers, levels, sample.weights.tolist()


def test_a_small_table_is_used_whole_with_copies_counted():
    frame = pd.DataFrame({"x": [0.0, -0.0, np.nan, -np.nan, 2.0, 0.0]})
    sample = draw_sample(batches_of(frame))
    values = np.nan_to_num(sample.table.numbers["x"].values, nan=-1)
    assert sample.whole
    assert dict(zip(values, sample.weights, strict=True)) == {0: 3, -1: 2, 2: 1}


@given(st.integers(0, 1000))
def test_order_batches_and_level_codes_change_nothing(seed):
    random = np.random.default_rng(seed)
    frame = generated.mixed(3000, numbers=2, categories=2)[0].round()
    shuffled = frame.sample(frac=1, random_state=seed).astype({"c0": str, "x0": "float32"})
    batches = batches_of(
        shuffled[random.permutation(frame.columns)], sorted(random.integers(0, 3000, 3))
    )
    assert contents(draw_sample(batches, 200)) == contents(draw_sample(batches_of(frame), 200))


def test_weights_give_heavy_duplicates_their_true_share():
    values = np.r_[
        np.random.default_rng(0).random(300_000), [5.0] * 150_000, np.arange(10, 510).repeat(100)
    ]
    sample = draw_sample(batches_of(pd.DataFrame({"x": values})))
    kept = sample.table.numbers["x"].values
    assert len(np.unique(kept)) == len(kept) == 4096
    assert sample.weights.sum() == pytest.approx(500_000)
    assert sample.weights[kept == 5].sum() == pytest.approx(150_000, rel=0.05)
    assert sample.weights[kept >= 10].sum() == pytest.approx(50_000, rel=0.1)


def test_the_random_state_picks_another_sample():
    batches = batches_of(pd.DataFrame({"x": np.arange(10_000)}))
    first, second = (
        set(draw_sample(batches, 100, seed).table.numbers["x"].values) for seed in (0, 1)
    )
    assert len(first & second) < 10


def test_swapping_values_between_columns_makes_another_row():
    grid = pd.DataFrame(np.indices((16, 16, 16)).reshape(3, -1).T, columns=list("abc"))
    assert draw_sample(batches_of(grid)).table.rows == 4096


def test_every_simd_path_draws_the_same_sample(on_every_simd_path):
    batches = batches_of(generated.mixed(20_000)[0])
    first, *others = on_every_simd_path(lambda: contents(draw_sample(batches)))
    assert all(each == first for each in others)


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=30))
def test_a_distribution_equals_its_repeated_values(values):
    distinct, copies = np.unique(values, return_counts=True)
    distribution = Distribution.of(np.append(distinct, np.nan), np.append(copies, 2.0))
    assert distribution.quantiles(0.5)[0] == np.median(values)
    assert distribution.deviation == pytest.approx(np.std(values, ddof=1))
    assert distribution.filled(9).mean == pytest.approx(np.mean([*values, 9, 9]))

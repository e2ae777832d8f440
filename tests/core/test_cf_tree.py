from dataclasses import replace

import numpy as np
import pytest
import reference
from helpers import random_rows
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyclust import _core
from pyclust.base.execution import workers
from pyclust.methods.twostep.clusters import ClusterFeatures


def grow(rows, branching=8, levels=3, most_entries=512, threshold=0.0, noise_share=0.0):
    numbers = np.empty((0, rows.numbers.shape[1]))
    none = ClusterFeatures(
        counts=[],
        means=numbers,
        squared_deviations=numbers,
        level_counts=np.empty((0, rows.slot_count)),
    )
    options = _core.TreeOptions(branching, levels, most_entries, threshold, noise_share)
    entries, noise, threshold = _core.grow_tree(
        rows.view(), none, none, False, options, workers("")
    )
    return ClusterFeatures(**entries), ClusterFeatures(**noise), threshold


def test_two_near_rows_join_and_a_far_one_does_not():
    rows = replace(random_rows(3, 1, 0), numbers=np.array([[0.0], [2.0], [50.0]]))
    # The first two are ln(1 + 1) = 0.693 apart.
    entries, _, _ = grow(rows, threshold=0.7)
    assert entries.counts.tolist() == [2, 1]
    assert entries.means.tolist() == [[1], [50]]
    assert entries.squared_deviations.tolist() == [[2], [0]]
    assert grow(rows, threshold=0.69)[0].size == 3


@pytest.mark.parametrize(("branching", "categories"), [(3, 0), (8, 2), (11, 0)])
def test_entries_equal_those_of_a_plain_tree(branching, categories):
    rows = random_rows(400, 3, categories)
    entries, _, _ = grow(rows, branching, levels=12, threshold=0.15)
    leaves = reference.tree_leaves(rows.numbers, rows.slots, 0.15, branching)
    assert branching < len(leaves) < 300
    expected = sorted((*rows.numbers[each].mean(axis=0), len(each)) for each in leaves)
    assert_allclose(sorted(map(tuple, np.c_[entries.means, entries.counts])), expected)


@given(
    st.integers(1, 1500),
    st.integers(0, 20),
    st.integers(0, 3),
    st.integers(2, 10),
    st.sampled_from([0, 0.25]),
)
def test_rebuilds_keep_the_limit_and_lose_no_row(size, numbers, categories, branching, noise_share):
    rows = random_rows(size, numbers, categories, seed=size)
    entries, noise, _ = grow(rows, branching, 2, branching**2, noise_share=noise_share)
    assert entries.size <= branching**2
    assert noise_share or not noise.size

    both = entries.followed_by(noise)
    mean = both.counts @ both.means / size
    deviations = both.squared_deviations.sum(axis=0) + both.counts @ (both.means - mean) ** 2
    assert both.counts.sum() == size
    assert_allclose(mean, rows.numbers.mean(axis=0), atol=1e-12)
    assert_allclose(deviations, size * rows.numbers.var(axis=0), atol=1e-9)
    assert (
        both.level_counts.sum(axis=0).tolist()
        == np.bincount(rows.slots.ravel(), minlength=rows.slot_count).tolist()
    )


def test_identical_rows_share_an_entry_however_many_there_are():
    entries, _, threshold = grow(random_rows(4, 2, 3).where(np.tile(np.arange(4), 50_000)))
    assert entries.counts.tolist() == [50_000] * 4
    assert threshold == 0


def test_a_large_offset_costs_no_precision():
    rows = random_rows(2000, 2, 0)
    entries, _, _ = grow(replace(rows, numbers=rows.numbers * 1e-3 + 9e5), threshold=1e9)
    assert_allclose(
        entries.squared_deviations[0], 2000 * rows.numbers.var(axis=0) * 1e-6, rtol=1e-5
    )


def test_stray_rows_are_set_aside_at_a_rebuild():
    rows = random_rows(5000, 2, 0)
    rows.numbers[0] = 100
    entries, noise, _ = grow(rows, levels=2, most_entries=64, noise_share=0.25)
    assert noise.means.max() == 100
    assert entries.means.max() < 10


def test_every_simd_path_gives_the_same_bits(on_every_simd_path):
    rows = random_rows(5000, 20, 2)
    results = on_every_simd_path(lambda: grow(rows)[0].squared_deviations.tobytes())
    assert len(set(results)) == 1

"""The tree's kernels against plain NumPy, and on cases small enough to check by hand."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pyclust import _core
from pyclust.base.execution import workers
from pyclust.methods.gaps import ties
from pyclust.methods.rules.branch import SINGLE_LEAF
from pyclust.methods.rules.rounding import round_threshold, roundest
from pyclust.table.convert import from_frame

MEAN = _core.Centre.mean


def valley(values, least_rows=30, columns=1, through=None):
    rows = np.arange(len(values), dtype=np.int32)
    return _core.find_valleys(
        values[None], rows, np.ones(1), least_rows, columns, through, workers("")
    )[0]


def plain_purity(values, least_rows, columns):
    values, count = np.sort(values), len(values)
    grid = np.arange(0, count, math.ceil(count / 256))
    windows = [
        (first, last)
        for span in 2 ** np.arange(9)
        for first, last in zip(grid, grid[span:], strict=False)
    ]
    first, last = np.transpose(windows)
    steps, width = last - first, values[last] - values[first]
    z = np.sqrt(2 * (1 + np.log(count / steps))) + 0.05 * np.log(columns)
    lower, upper = (
        steps * np.maximum(0, 1 - 1 / (9 * steps) + sign * z / (3 * np.sqrt(steps))) ** 3 / width
        for sign in (-1, 1)
    )
    lower[steps < 5] = 0
    purity = 1
    for a, b, density in zip(first, last, upper, strict=True):
        peak = min(lower[last <= a].max(initial=0), lower[first >= b].max(initial=0))
        if a + 1 >= least_rows and count - b >= least_rows and peak:
            purity = min(purity, density / peak)
    return purity


def test_the_valley_between_two_normal_samples():
    normal = stats.norm.ppf((np.arange(500) + 0.5) / 500)
    assert valley(np.append(normal, normal + 6)) == pytest.approx([0.1134, 3.0], abs=5e-5)
    assert valley(np.append(normal, normal + 4))[0] == pytest.approx(0.5239, abs=5e-5)
    assert valley(normal)[0] == 1


@given(st.integers(0, 1000), st.integers(20, 700), st.floats(0, 9))
def test_valleys_match_the_plain_test(seed, rows, gap):
    random = np.random.default_rng(seed)
    values = random.standard_normal(rows) + gap * (random.random(rows) < 0.3)
    with_blanks = random.permutation(np.append(values, [np.nan] * 9))
    assert valley(with_blanks, 7, 12)[0] == pytest.approx(plain_purity(values, 7, 12))


def test_a_valley_through_a_given_value():
    normal = stats.norm.ppf((np.arange(500) + 0.5) / 500)
    values = np.concatenate([normal, normal + 6, normal + 30])
    assert valley(values)[1] == pytest.approx(18)
    assert valley(values, through=3.0)[1] == pytest.approx(3, abs=0.2)
    assert valley(values, through=0.0)[0] > 0.9


def columns_of(frame):
    return _core.RuleColumns(from_frame(frame).view(), workers(""))


def all_rows(frame):
    return np.arange(len(frame), dtype=np.int32)


def squared_error(targets, labels):
    return sum(
        ((targets[labels == each] - targets[labels == each].mean(axis=0)) ** 2).sum()
        for each in set(labels)
    )


def test_a_cut_by_hand():
    frame = pd.DataFrame(
        {"x": [1, 2, 2, 7, 8, np.nan], "y": pd.Categorical(list("abcabc"), list("abcd"))}
    )
    targets = _core.Targets(np.array([[0], [0], [0], [3], [3], [3]], np.float32))
    [cut] = columns_of(frame).best_cuts(targets, all_rows(frame), [0, 1], 3)
    assert (cut.column, cut.threshold, cut.left_bins, cut.gain) == (0, 7, [], 13.5)


@given(st.integers(0, 1000), st.integers(4, 60), st.sampled_from([1, 3, 15, 40]), st.integers(1, 4))
def test_the_best_cut_of_a_number(seed, rows, width, least_rows):
    random = np.random.default_rng(seed)
    values = np.where(random.random(rows) < 0.15, np.nan, random.integers(25, size=rows))
    targets = random.standard_normal((rows, width)).astype(np.float32)
    sides = [
        np.where(np.isnan(values), blanks_left, values <= value)
        for value in np.unique(values[~np.isnan(values)])
        for blanks_left in (False, True)
    ]
    errors = [
        squared_error(targets, each)
        for each in sides
        if least_rows <= each.sum() <= rows - least_rows
    ]
    frame = pd.DataFrame({"x": values})
    columns = columns_of(frame)
    cuts = columns.best_cuts(_core.Targets(targets), all_rows(frame), [0], least_rows)
    assert len(cuts) == bool(errors)
    for cut in cuts:
        assert squared_error(targets, columns.goes_left(all_rows(frame), cut)) == pytest.approx(
            min(errors), rel=1e-4
        )
        assert cut.gain == pytest.approx(
            squared_error(targets, np.zeros(rows)) - min(errors), rel=1e-3, abs=1e-4
        )


def test_a_cut_falls_between_any_two_values():
    values = np.random.default_rng(0).permutation(5000)
    frame, targets = pd.DataFrame({"x": values}), (values[:, None] < 1234).astype(np.float32)
    [cut] = columns_of(frame).best_cuts(_core.Targets(targets), all_rows(frame), [0], 1)
    assert cut.threshold == 1234


@given(st.integers(0, 1000))
def test_the_best_set_of_levels_for_one_target(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(-1, 5, size=50)
    targets = (random.standard_normal(50) + random.standard_normal(6)[codes]).astype(np.float32)[
        :, None
    ]
    subsets = (each for size in range(1, 6) for each in itertools.combinations(range(-1, 5), size))
    frame = pd.DataFrame({"x": pd.Categorical.from_codes(codes, list("abcdef"))})
    columns = columns_of(frame)
    [cut] = columns.best_cuts(_core.Targets(targets), all_rows(frame), [0], 1)
    is_left = columns.goes_left(all_rows(frame), cut)
    least = min(squared_error(targets, np.isin(codes, each)) for each in subsets)
    assert squared_error(targets, is_left) == pytest.approx(least, rel=1e-4)
    assert (6 in cut.left_bins) == (is_left.sum() >= 25), "the unused level goes to the larger side"


def plain_leaves(frame, tree):
    def leaf(row, index=0):
        if (node := tree[index]).is_leaf:
            return index
        value = row[node.cut.column]
        if pd.isna(value) or isinstance(value, str):
            is_left = (0 if pd.isna(value) else "abc".index(value) + 1) in node.cut.left_bins
        else:
            is_left = value < node.cut.threshold
        return leaf(row, node.left if is_left else node.right)

    return np.array([leaf(row) for row in frame.itertuples(index=False)])


@given(st.integers(0, 1000), st.integers(2, 9), st.integers(1, 10))
def test_growing_refining_and_routing(seed, leaves, least_rows):
    random = np.random.default_rng(seed)
    numbers, codes = random.standard_normal((200, 3)), random.integers(-1, 3, size=200)
    targets = np.column_stack([numbers @ random.standard_normal((3, 4)), codes]).astype(np.float32)
    frame = pd.DataFrame(np.where(random.random((200, 3)) < 0.1, np.nan, numbers)).add_prefix("x")
    frame["z"] = pd.Categorical.from_codes(codes, list("abc"))
    columns, lines = columns_of(frame), _core.Targets(targets)

    by_count = columns.grow(lines, SINGLE_LEAF, leaves, 4, least_rows, 0, 8, workers(""))
    assert [len(each[0]) for each in by_count] == list(range(1, 2 * leaves, 2))
    trees = [each[0] for each in by_count]
    trees.append(columns.refine(lines, trees[-1], least_rows, MEAN, workers("")))
    errors = []
    for tree in trees:
        labels = _core.route(from_frame(frame).view(), tree, workers(""))
        assert np.array_equal(labels, plain_leaves(frame, tree))
        assert np.unique(labels, return_counts=True)[1].min() >= least_rows
        errors.append(squared_error(targets, labels))
        assert columns.cost(lines, tree, MEAN) + (targets**2).sum() == pytest.approx(
            errors[-1], rel=1e-3
        )
    assert np.all(np.diff(errors) < 1e-2)


def test_refinement_mends_a_greedy_first_cut():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 300)})
    columns, targets = columns_of(frame), _core.Targets(frame.to_numpy(np.float32) * 10)
    greedy = columns.grow(targets, SINGLE_LEAF, 3, 4, 1, 0, 1, workers(""))[-1][0]
    refined = columns.refine(targets, greedy, 1, MEAN, workers(""))
    cuts = [
        sorted(node.cut.threshold for node in tree if not node.is_leaf)
        for tree in (greedy, refined)
    ]
    assert 0.5 in np.round(cuts[0], 2)
    assert cuts[1] == pytest.approx([1 / 3, 2 / 3], abs=0.02)


def test_k_means_ends_with_each_row_at_its_nearest_mean(on_every_simd_path):
    random = np.random.default_rng(0)
    truth = random.integers(5, size=600)
    points = (random.normal(0, 3, (5, 20))[truth] + random.standard_normal((600, 20))).astype(
        np.float32
    )
    for labels in on_every_simd_path(
        lambda: _core.k_means(_core.Targets(points), 5, 4, 0, workers(""))
    ):
        means = pd.DataFrame(points).groupby(labels).mean().to_numpy()
        assert np.array_equal(((points[:, None] - means) ** 2).sum(axis=2).argmin(axis=1), labels)
        assert squared_error(points, labels) == pytest.approx(squared_error(points, truth))


def test_the_core_refuses_a_tree_that_leads_nowhere():
    table = from_frame(pd.DataFrame({"x": [1.0]})).view()
    for column, child in ((0, 3), (1, 2), (0, 0)):
        tree = [_core.RuleNode(_core.Cut(column, 0, []), 1, child), *SINGLE_LEAF * 2]
        with pytest.raises(ValueError, match="the core expected"):
            _core.route(table, tree, workers(""))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (812, 877, 850),
        (430, 870, 500),
        (0.21, 0.34, 0.3),
        (-3, 8, 0),
        (-0.27, -0.22, -0.25),
        (1.4e-6, 2.6e-6, 2e-6),
    ],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected


@given(st.lists(st.floats(-1e100, 1e100) | st.integers(-9, 9), min_size=2, unique=True), st.data())
def test_rounding_leaves_every_row_on_its_side(values, data):
    values = np.array(values, float)
    threshold = data.draw(st.sampled_from(values.tolist()))
    assert np.array_equal(values < round_threshold(values, threshold, 0), values < threshold)


def test_rounding_moves_a_few_rows_only_in_a_continuum():
    continuum = np.linspace(0, 1000, 9973)
    assert round_threshold(continuum, 247.3, 0) not in (245, 250)
    assert round_threshold(continuum, 247.3, 50) == 250
    assert round_threshold(np.append(continuum[:4990], continuum[5600:]), 540, 50) == 550
    assert round_threshold(np.array([1, 2, 3, 4, 5]), 4, 0) == 4


def test_ties_are_spread_between_the_midpoints():
    values = np.array([1.0] * 500 + [2] + [6] * 500 + [np.nan])
    spread, _ = ties.spread(values, np.random.default_rng(0))
    assert [spread[:500].min(), spread[:500].max(), spread[500]] == pytest.approx(
        [0.5, 1.5, 2], abs=0.02
    )
    assert [spread[501:-1].min(), spread[501:-1].max()] == pytest.approx([4, 8], abs=0.05)
    assert np.isnan(spread[-1])


def test_heaped_values_are_rounded_to_their_heaps():
    values = np.append(np.arange(20.0, 61), np.arange(20, 61, 5).repeat(9))
    assert np.array_equal(np.unique(ties.unheaped(values)), np.arange(20, 61, 5))

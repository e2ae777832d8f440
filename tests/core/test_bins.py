import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyclust import _core
from pyclust.base.execution import workers


def test_by_hand():
    values = np.array([-np.inf, 1, 1.5, np.nan, 2, 9])
    assert _core.bin_numbers(values, [1, 2], workers("")).tolist() == [0, 1, 1, -1, 2, 2]


@given(st.integers(0, 40_000), st.integers(0, 30), st.sampled_from(["f8", "f4", "i2"]))
def test_against_a_binary_search(rows, count, precision):
    random = np.random.default_rng(rows)
    values = random.integers(-20, 20, 2 * rows).astype(precision)[::2]
    edges = np.sort(random.integers(-40, 40, count)) / 2
    expected = edges.searchsorted(values, "right")
    np.testing.assert_array_equal(_core.bin_numbers(values, edges, workers("")), expected)


def test_every_instruction_set_agrees(on_every_simd_path):
    values = np.append(np.random.default_rng(0).normal(size=999), np.nan)
    first, *others = on_every_simd_path(lambda: _core.bin_numbers(values, [0, 1], workers("")))
    assert all(np.array_equal(first, each) for each in others)
    with pytest.raises(ValueError, match="fewer edges"):
        _core.bin_numbers(values, range(40_000), workers(""))

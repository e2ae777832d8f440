import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyclust.base.per_batch import PerBatch
from pyclust.table.convert import from_array, from_frame
from pyclust.table.summary import summarise


def test_by_hand():
    frame = pd.DataFrame({"x": [1, 3, np.nan, 10], "c": ["a", None, "a", "b"]})
    summary = summarise(from_frame(frame), np.array([0, 0, 0, -1]), 1)
    assert summary.rows.tolist() == [3]
    assert [field[0] for field in summary.numbers["x"]] == [2, 2, 2, 1, 3]
    assert summary.categories["c"].with_blanks.tolist() == [[1, 2, 0]]


@given(st.integers(1, 20_000), st.integers(1, 12), st.sampled_from([0, 1e9]))
def test_groups_and_batches_equal_pandas(rows, groups, offset):
    random = np.random.default_rng(rows)
    frame = pd.DataFrame({"x": random.normal(size=rows), "c": random.choice(list("abcde"), rows)})
    frame = frame.mask(random.random(frame.shape) < 0.1).astype({"c": "string"})
    labels = random.integers(-1, groups, rows)
    cuts = sorted(random.integers(0, rows, 2))
    summary = batches_of(frame.assign(x=frame.x + offset), cuts).summarise_groups(
        PerBatch.held(np.split(labels, cuts)), groups
    )

    expected = frame.x.groupby(labels).agg(["count", "mean", "var", "max"]).reindex(range(groups))
    moments, filled = summary.numbers["x"], expected["count"].to_numpy() > 1
    assert moments.counts.tolist() == expected["count"].fillna(0).tolist()
    ours = np.c_[moments.means - offset, moments.deviations**2, moments.maxima - offset]
    assert_allclose(ours[filled], expected[["mean", "var", "max"]][filled], atol=1e-5)
    counts = summary.categories["c"]
    for level, per_group in zip(counts.levels, counts.counts.T, strict=True):
        members = labels[(frame.c == level).fillna(False) & (labels >= 0)]
        assert per_group.tolist() == np.bincount(members, minlength=groups).tolist()


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "i4", "i2", "i1", "u1", "u8", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_number_type_and_layout_is_read(dtype, order):
    array = np.arange(120).reshape(40, 3).astype(dtype, order=order)[::-2]
    numbers = summarise(from_array(array, ["a", "b", "c"])).numbers
    assert [each.means[0] for each in numbers.values()] == [60, 61, 62]

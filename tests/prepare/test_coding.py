import numpy as np
import pandas as pd
from helpers import batches_of
from numpy.testing import assert_allclose

from pyclust.prepare.coding import MOST_LEVELS, Coding
from pyclust.table.convert import from_frame
from pyclust.table.sample import draw_sample

FRAME = pd.DataFrame({"x": [1, 2, 9, np.nan], "c": ["a", None, "b", "a"]})


def coding_of(frame):
    batches = batches_of(frame)
    return Coding.fit(draw_sample(batches), batches.summary)


def test_the_core_applies_a_coding():
    new = pd.DataFrame({"c": ["b", None, "new"], "x": [np.nan, 3.5, 1e99]})
    numbers, slots = coding_of(FRAME).view(from_frame(new)).to_arrays()
    assert_allclose(numbers.ravel(), [-1.5 / np.std([1, 2, 9, 2], ddof=1), 0, 1e6])
    assert slots.ravel().tolist() == [1, 2, 3]  # a level, the blank and the unseen slot


def test_levels_past_the_limit_are_pooled_and_reported():
    coding = coding_of(pd.DataFrame({"c": [*map(str, range(1000)), "common", "common"]}))
    assert coding.slot_count == MOST_LEVELS + 1
    assert "common" in coding.categories["c"].levels
    assert "'c' has more than 200 levels" in coding.notes()[0]

import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from numpy.testing import assert_allclose

from pyclust import InputError
from pyclust.prepare.coding import MOST_LEVELS, Coding
from pyclust.prepare.impute import Impute
from pyclust.prepare.scale import Scale
from pyclust.table.convert import from_frame
from pyclust.table.sample import draw_sample

FRAME = pd.DataFrame({"x": [1, 2, 9, np.nan], "c": ["a", None, "b", "a"]})


def applied(step):
    return step.fit(batches_of(FRAME, [1])).apply(from_frame(FRAME))


def texts(column):
    return [column.levels[code] for code in column.codes]


def test_impute_defaults_to_the_median_and_a_level():
    table = applied(Impute(step="impute"))
    assert table.numbers["x"].values.tolist() == [1, 2, 9, 2]
    assert texts(table.categories["c"]) == ["a", "(blank)", "b", "a"]


def test_impute_with_a_value():
    assert applied(Impute(step="impute", columns="x", value=0)).numbers["x"].values[3] == 0
    column = applied(Impute(step="impute", columns="c", value="b")).categories["c"]
    assert (texts(column), column.levels) == (["a", "b", "b", "a"], ["a", "b"])


def test_scale():
    standard = applied(Scale(step="scale")).numbers["x"].values
    assert_allclose(standard, (FRAME.x - 4) / np.sqrt(19))
    assert_allclose(
        applied(Scale(step="scale", method="robust")).numbers["x"].values, (FRAME.x - 2) / 8
    )


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Impute(step="impute", columns="X"), "Did you mean 'x'"),
        (Impute(step="impute", value="none"), "'x' holds numbers"),
        (Scale(step="scale", columns="c"), "'c' holds categories"),
    ],
)
def test_mistakes(step, message):
    with pytest.raises(InputError, match=message):
        applied(step)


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

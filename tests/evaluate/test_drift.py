import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from structureless import FAMILIES

from pyclust.evaluate.baseline import Baseline
from pyclust.evaluate.drift import Shift, column_drifts
from pyclust.report.drift_phrases import bin_names, main_change


def drifts(before, now):
    return column_drifts(Baseline.of(batches_of(before), [len(before), 0], 0), batches_of(now))


def drifted(before, now):
    return [each.name for each in drifts(before, now) if each.shift.reaches(0.1)]


def test_the_index_by_hand():
    shift = Shift(np.array([500.0, 500, 0]), np.array([80.0, 20, 0]))
    assert shift.index == pytest.approx(0.3 * np.log(0.8 / 0.5) + 0.3 * np.log(0.5 / 0.2))
    emptied = Shift(np.array([500.0, 500]), np.array([100.0, 0]))
    assert emptied.index == pytest.approx(0.5 * np.log(2) + 0.495 * np.log(0.5 / 0.005))


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 300)), min_size=2, max_size=8))
def test_chance_is_judged_by_a_g_test(bins):
    counts = np.array(bins, float).T
    chance = chi2_contingency(counts, correction=False, lambda_="log-likelihood").pvalue
    assert Shift(*counts).is_beyond_chance == (chance < 1e-4)
    assert Shift(*counts).index == pytest.approx(Shift(*counts[::-1]).index)


@pytest.mark.parametrize("family", FAMILIES)
def test_rows_from_the_same_source_raise_no_alarm(family):
    for seed, (before, now) in enumerate([(300, 1), (300, 20), (300, 9000), (30_000, 200)]):
        table = pd.DataFrame(FAMILIES[family](np.random.default_rng(seed), (before + now, 5)))
        table = table.rename(columns=str)
        assert drifted(table[:before], table[before:]) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda it: it * 100, "Has its unit changed?"),
        (lambda it: it + 10, "its mean is"),
        (lambda it: it.mask(it.index % 5 == 0), "20% of its cells are blank, against 0%"),
        (lambda it: it * np.nan, "100% of its cells are blank"),
    ],
)
def test_changes_in_numbers(change, words):
    before = pd.DataFrame({"x": np.random.default_rng(0).normal(100, 15, 2000)})
    [column] = drifts(before, before.assign(x=change(before.x)))
    assert column.shift.reaches(0.1)
    assert words in main_change(column)


def test_cents_show_in_a_column_of_mostly_zeros_and_in_five_rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "rare": (random.random(5000) < 0.05) * random.gamma(3, 9, 5000),
            "all": random.gamma(3, 9, 5000),
        }
    )
    assert sorted(drifted(table, table * 100)) == ["all", "rare"]
    assert drifted(table, table[:5] * 100) == ["all"]


def test_single_precision_is_no_drift():
    table = pd.DataFrame({"x": np.tile([0.1, 0.2, 0.7], 500), "same": 0.1})
    assert (
        drifted(table, table.astype(np.float32)) == drifted(table.astype(np.float32), table) == []
    )


@given(st.lists(st.one_of(st.none(), st.floats(-1e90, 1e90)), min_size=1, max_size=40))
def test_any_column_matches_its_own_baseline(values):
    table = pd.DataFrame({"x": np.array(values, float), "level": [it and str(it) for it in values]})
    for column in drifts(table := table.astype({"level": "category"}), table):
        np.testing.assert_allclose(column.shift.before, column.shift.now)
        assert len(bin_names(column.baseline)) == len(column.shift.now)


def test_the_baseline_ignores_row_order_and_batches():
    table = pd.DataFrame(FAMILIES["mixed"](np.random.default_rng(0), (30_000, 4))).rename(
        columns=str
    )
    whole, parts = (
        Baseline.of(each, [], 0)
        for each in (batches_of(table), batches_of(table[::-1], [77, 9000]))
    )
    for name, column in whole.columns.items():
        assert parts.columns[name].counts == pytest.approx(column.counts)

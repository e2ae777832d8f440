import numpy as np
import pandas as pd
import pytest
from helpers import agreement
from sklearn.datasets import make_circles
from structured import GROUPED, blobs
from structureless import FAMILIES

import pyclust
from pyclust.evaluate.borders import borders_in_table
from pyclust.evaluate.verdict import judge
from pyclust.table.convert import from_frame

pytestmark = pytest.mark.filterwarnings("ignore::pyclust.PyclustWarning")
METHODS = [pyclust.TwoStep, pyclust.MCDC, pyclust.RecursiveTree, pyclust.RoundTripKNN]


def borders_of(table, labels, weights=None):
    count = labels.max() + 1
    table = from_frame(pd.DataFrame(table).rename(columns=str))
    return borders_in_table(table, labels, np.ones(count + 1) if weights is None else weights, 0)


def level_of(table, labels, weights=None):
    return judge(borders_of(table, labels, weights), labels.max() + 1, None).level


@pytest.mark.parametrize("family", FAMILIES)
def test_a_forced_count_on_a_table_without_groups_gets_none(family):
    levels = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        shape = random.choice([100, 400, 1500]), random.choice([2, 5, 20])
        table = pd.DataFrame(FAMILIES[family](random, shape))
        labels = METHODS[seed % 4](n_clusters=int(random.integers(2, 8))).fit_predict(table)
        levels.append(level_of(table, labels))
    assert levels.count("none") >= 19


@pytest.mark.parametrize("make", GROUPED.values())
def test_separate_groups_are_clear(make):
    levels = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        shape = random.choice([400, 1500]), random.choice([2, 5, 20]), random.integers(2, 7)
        levels.append(level_of(*make(random, *shape)))
    assert levels.count("clear") >= 19


def test_a_group_that_is_cut_in_two_makes_it_weak():
    table, labels = blobs(np.random.default_rng(0), 900, 4, 3)
    labels = np.where((labels == 0) & (table[:, 0] > np.median(table[labels == 0, 0])), 3, labels)
    borders = borders_of(table, labels)
    assert borders.query("parting < 0.5")[["cluster", "neighbor"]].to_numpy().tolist() == [[0, 3]]
    verdict = judge(borders, 4, True)
    assert (verdict.level, "3 groups" in verdict.reason) == ("weak", True)


def test_a_border_that_misses_the_gap_is_no_gap():
    values = np.random.default_rng(0).normal(size=2000) + np.repeat([0, 10], 1000)
    assert level_of(values[:, None], (values > 5).astype(int)) == "clear"
    assert level_of(values[:, None], (values > 0).astype(int)) == "none"


@pytest.mark.parametrize(("is_apart", "level"), [(True, "clear"), (False, "none")])
def test_a_small_segment_with_more_than_its_share_of_the_sample(is_apart, level):
    values = np.sort(np.random.default_rng(0).normal(size=1_000_000))
    small = np.random.default_rng(1).normal(12, 1, 60) if is_apart else values[-60:]
    table = np.append(values[:-60:100], small)[:, None]
    labels = np.repeat([0, 1], [len(table) - 60, 60])
    assert level_of(table, labels, np.array([100.0, 1, 0])) == level


@pytest.mark.parametrize("method", ["twostep", "mcdc", "recursive", "roundtrip"])
def test_a_run_on_one_cloud_says_none(write_spec, method):
    table = pd.DataFrame(FAMILIES["correlated gaussian"](np.random.default_rng(0), (800, 3)))
    spec = write_spec(table.add_prefix("x"), algorithm={"method": method, "n_clusters": 2})
    summary = pyclust.run(spec, direct=True).summary
    assert summary["verdict"] == "none"


def test_filled_blanks_and_clipped_tails_are_no_groups(write_spec):
    random = np.random.default_rng(0)
    values = np.where(random.random((3000, 2)) < 0.3, np.nan, random.standard_t(3, (3000, 2)))
    steps = [{"step": "impute", "value": 4}, {"step": "clip"}]
    spec = write_spec(
        pd.DataFrame(values, columns=["x", "y"]), algorithm={"n_clusters": 4}, preprocess=steps
    )
    assert pyclust.run(spec, direct=True).summary["verdict"] == "none"


def test_rings_are_clear_though_no_straight_line_parts_them(write_spec):
    points, _ = make_circles(800, noise=0.04, factor=0.4, random_state=0)
    spec = write_spec(pd.DataFrame(points, columns=["x", "y"]), algorithm={"method": "roundtrip"})
    assert pyclust.run(spec, direct=True).summary["verdict"] == "clear"


@pytest.mark.parametrize("method", [pyclust.TwoStep, pyclust.RecursiveTree])
@pytest.mark.parametrize("n_clusters", ["auto", 4])
def test_groups_in_one_of_many_columns_are_found(method, n_clusters):
    table, truth = GROUPED["one column"](np.random.default_rng(0), 1500, 20, 4)
    assert agreement(truth, method(n_clusters=n_clusters).fit_predict(table)) > 0.98


def test_a_gap_that_the_segments_miss_is_pointed_out(write_spec):
    table, _ = GROUPED["one column"](np.random.default_rng(0), 600, 3, 2)
    spec = write_spec(table.add_prefix("x"), algorithm={"method": "mcdc"})
    summary = pyclust.run(spec, direct=True).summary
    assert (summary["verdict"], "'x0' has a real gap" in summary["verdict_reason"]) == (
        "weak",
        True,
    )


@pytest.mark.parametrize("cuts", [[40], [30, 40, 55]])
@pytest.mark.parametrize("decimals", [0, 6])
def test_a_category_that_was_cut_from_a_number_is_no_evidence(cuts, decimals):
    random = np.random.default_rng(0)
    ages = random.normal(42, 12, 2000).round(decimals)
    labels = np.digitize(ages, cuts)
    table = {"age": ages, "group": np.array(list("abcd"))[labels], "y": random.normal(size=2000)}
    assert level_of(table, labels) == "none"
    assert level_of(table | {"age": ages + 100 * labels}, labels) == "clear"


def test_the_advice_on_a_missed_gap_is_not_what_was_just_run(write_spec):
    table, _ = GROUPED["one column"](np.random.default_rng(0), 600, 3, 2)
    spec = write_spec(table.add_prefix("x"), algorithm={"method": "recursive", "max_clusters": 1})
    assert pyclust.run(spec, direct=True).summary["verdict_reason"] == (
        "Column 'x0' has a real gap, but all rows are in one segment."
    )

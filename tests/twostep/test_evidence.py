"""Column importance and the assumption checks."""

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from scipy import stats

from pyclust import TwoStep, check_assumptions
from pyclust.base.per_batch import PerBatch
from pyclust.methods.importance import column_importance


def importance(table, labels):
    return column_importance(
        batches_of(table).summarise_groups(PerBatch.held([labels]), labels.max() + 1)
    )


def test_importance_equals_scipys_tests():
    table, labels = generated.mixed(200, numbers=3, categories=2, clusters=3)
    p_values = {
        name: stats.f_oneway(*(part for _, part in table[name].groupby(labels))).pvalue
        for name in table.columns[:3]
    }
    p_values |= {
        name: stats.chi2_contingency(pd.crosstab(labels, table[name].astype(str))).pvalue
        for name in table.columns[3:]
    }
    expected = np.log(pd.Series(p_values))
    assert importance(table, labels).to_dict() == pytest.approx(
        (expected / expected.min()).to_dict()
    )


def test_importance_keeps_its_order_where_p_values_underflow():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=300_000)
    table = pd.DataFrame(
        {f"shift {shift}": random.normal(shift * labels) for shift in (1, 2, 4, 0)}
    )
    table["same"] = labels.astype(bool)
    result = importance(table, labels)
    assert result.index.tolist() == ["shift 4", "same", "shift 2", "shift 1", "shift 0"]
    # -ln(p) is about n/2 ln(1 + shift^2 / 4) for the numbers, and n/2 for the category.
    assert result["same"] == pytest.approx(1 / np.log(5), rel=0.01)
    assert result["shift 2"] == pytest.approx(np.log(2) / np.log(5), rel=0.01)


def warnings_on(table):
    return " ".join(check_assumptions(TwoStep(n_clusters=2).fit(table), table))


CLEAN, _ = generated.numeric(2000, 3, clusters=2, spread=8)
RANDOM = np.random.default_rng(0)
LETTERS = RANDOM.choice(list("abc"), 2000)


def test_clusters_alone_raise_no_warning():
    assert warnings_on(CLEAN.assign(c=LETTERS)) == ""


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (
            CLEAN.assign(copy=CLEAN.x0 * 2 + RANDOM.normal(0, 0.3, 2000)),
            "'copy' and 'x0' are strongly",
        ),
        (CLEAN.assign(c=LETTERS, d=LETTERS == "a"), "'c' and 'd' are strongly correlated"),
        (CLEAN.assign(spend=RANDOM.lognormal(size=2000)), "Heavily skewed: 'spend'"),
        (
            CLEAN.assign(city=RANDOM.integers(25, size=2000)).astype({"city": "category"}),
            "20 levels: 'city'",
        ),
        (CLEAN.assign(c=["odd", *LETTERS[1:]]), "under 50 rows: 1 in 'c'"),
        (CLEAN[:25], "only 25 rows for 3 columns"),
    ],
)
def test_each_strained_assumption_is_named(table, warning):
    assert warning in warnings_on(table)

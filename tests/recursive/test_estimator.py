import json
import pickle

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import agreement, batches_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyclust import InputError, PyclustWarning, RecursiveTree
from pyclust.methods.recursive.method import RecursiveMethod
from pyclust.methods.rules.tree import RuleTree
from pyclust.table.convert import from_frame

MIXED = generated.mixed(24_000, 6, 3, clusters=4)[0]
MIXED = MIXED.mask(np.random.default_rng(0).random(MIXED.shape) < 0.05)
RANDOM = np.random.default_rng(1)
IS_HIGH = np.arange(600) < 250
SHOP = pd.DataFrame(
    {
        "spend": np.where(IS_HIGH, RANDOM.uniform(870, 1300, 600), RANDOM.uniform(10, 430, 600)),
        "age": RANDOM.normal(40, 9, 600),
    }
)


@parametrize_with_checks([RecursiveTree(n_clusters="suggest")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_clusters", ["auto", "suggest", 7])
def test_order_batches_threads_and_instructions_change_no_label(n_clusters, on_every_simd_path):
    model = RecursiveTree(n_clusters=n_clusters).fit(MIXED)
    shuffled = MIXED.sample(frac=1, random_state=0).iloc[:, ::-1]
    shuffled["c0"] = shuffled["c0"].cat.reorder_categories(MIXED["c0"].cat.categories[::-1])
    for other in on_every_simd_path(
        lambda: RecursiveTree(n_clusters=n_clusters, n_threads=1).fit(shuffled)
    ):
        assert np.array_equal(other.labels_, model.labels_[shuffled.index])
        assert other.rules_.equals(model.rules_)
    in_batches = RecursiveMethod(n_clusters=n_clusters).cluster(batches_of(MIXED, [10, 5000]))
    assert np.array_equal(in_batches.labels, model.labels_)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(shuffled), other.labels_)
    assert model.n_clusters_ > 1


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 80), st.integers(1, 5)),
        elements=st.sampled_from([0, 1, 2, 2.5, -1e-200, 1e20, np.nan]) | st.floats(-9, 9),
    ),
    st.sampled_from(["auto", "suggest", 1, 2, 7]),
    st.sampled_from([None, 1, 4]),
)
def test_any_odd_array_keeps_the_promises(X, n_clusters, least_rows):
    X[0] = 1
    model = RecursiveTree(n_clusters=n_clusters, min_samples_leaf=least_rows).fit(X)
    sizes = np.bincount(model.labels_)
    assert sizes.tolist() == model.rules_["rows"].tolist() == sorted(sizes, reverse=True)
    assert sizes.min() >= min(least_rows or 1, len(X))
    assert np.array_equal(model.predict(X), model.labels_)


def test_a_rule_is_round_and_in_original_units():
    model = RecursiveTree().fit(SHOP)
    assert model.rules_[["cluster", "rule", "rows", "stopped"]].values.tolist() == [
        [0, "spend < 500", 350, "no gap or association"],
        [1, "spend >= 500", 250, "no gap or association"],
    ]
    assert model.splits_["gain"][0] == pytest.approx(0.93, abs=0.02)
    assert model.ranking_["column"].tolist() == ["spend", "age"]
    new = pd.DataFrame({"spend": [np.nextafter(500, 0), 500, np.nan], "age": 1})
    assert model.predict(new).tolist() == [0, 1, 0]


def test_conditions_on_one_column_are_merged():
    values = np.concatenate([RANDOM.normal(centre, 1, 300 - centre) for centre in (0, 20, 40, 60)])
    rules = RecursiveTree().fit(pd.DataFrame({"x": values})).rules_["rule"].tolist()
    assert rules == ["x < 10", "10 <= x < 30", "30 <= x < 50", "x >= 50"]


def test_levels_blanks_and_new_levels():
    plans = np.resize(["a", "b", "c", "d", "Fibre optic", None, "b"], 700)
    table = pd.DataFrame(
        {
            "plan": plans,
            "bill": RANDOM.normal(2.5 * pd.Series(plans).isin(["a", "Fibre optic", None])),
        }
    )
    model = RecursiveTree().fit(table)
    assert model.rules_["rule"].tolist() == [
        'plan not in {a, "Fibre optic"}',
        'plan in {a, "Fibre optic"} or blank',
    ]
    assert model.predict(pd.DataFrame({"plan": ["A ", "new", None, "c"], "bill": 0})).tolist() == [
        1,
        0,
        1,
        0,
    ]


def test_blanks_go_with_the_rows_that_they_resemble():
    table = SHOP.assign(
        age=SHOP["age"] + 12 * IS_HIGH, spend=SHOP["spend"].mask(np.arange(600) < 25)
    )
    model = RecursiveTree(max_depth=1).fit(table)
    assert model.rules_["rule"][1] == "spend >= 500 or blank"
    assert set(model.rules_["stopped"]) == {"max_depth was reached"}


@pytest.mark.parametrize(("fill", "label"), [(0, 0), (2000, 1)])
def test_a_fill_says_what_a_blank_means(fill, label):
    model = RecursiveTree(fill={"spend": fill}).fit(SHOP)
    assert model.predict(pd.DataFrame({"spend": [np.nan], "age": [3]})).tolist() == [label]


def test_a_date_fills_a_date():
    login = pd.Timestamp("2025-01-01") + pd.to_timedelta(RANDOM.integers(300, size=600), "D")
    table = pd.DataFrame({"login": login.where(~IS_HIGH), "age": SHOP["age"]})
    model = RecursiveTree(fill={"login": "2015-01-01"}).fit(table)
    assert agreement(IS_HIGH, model.labels_) == 1
    assert model.rules_["rule"][1].startswith("days_since_login >= ")


def test_each_gate_stops_a_split():
    def stop(**options):
        return RecursiveTree(**options).fit(SHOP).rules_["stopped"].tolist()

    assert stop(min_samples_leaf=301) == ["too few rows to split"]
    assert stop(purity_threshold=0.001) == ["no gap or association"]
    assert stop(gain_threshold=1.5) == ["no split with enough gain and rows"]


def test_group_weights_choose_what_counts():
    table = pd.DataFrame(RANDOM.random((2000, 3)), columns=list("abc"))
    for name in table:
        model = RecursiveTree(n_clusters=2, groups={"key": {"columns": [name], "weight": 2}})
        assert model.fit(table).rules_["rule"][0].startswith(name)


def test_skewed_columns_are_measured_on_a_log_scale():
    table = pd.DataFrame({"spend": np.append(RANDOM.lognormal(4, 1.3, 2980), [0] * 20)})
    shares = [
        RecursiveTree(n_clusters=2, **options).fit(table).rules_["share"][0]
        for options in ({}, {"never_log": ["spend"]}, {"log_skewed": False})
    ]
    assert shares[0] < 0.6 < 0.9 < shares[1] == shares[2]


def test_outlier_flags_are_for_rules_but_no_evidence():
    table = pd.DataFrame(
        np.exp(RANDOM.normal(size=(3000, 1)) + RANDOM.normal(size=(3000, 4)) / 2)
    ).add_prefix("x")
    model = RecursiveTree(flag_outliers=True).fit(table)
    assert model.n_clusters_ == 1
    assert "is_outlier_x0" in model.importance_


@pytest.mark.parametrize("as_text", [False, True])
def test_a_target_steers_the_rules_but_is_in_none(as_text):
    table = pd.DataFrame(RANDOM.standard_normal((3000, 5)), columns=list("abcde"))
    table["b"] += table["a"]
    churn = table["e"] + RANDOM.normal(0, 0.3, 3000) > 0.8
    table["churn"] = np.where(churn, "yes", "no") if as_text else churn * 3.0 + RANDOM.random(3000)
    model = RecursiveTree(target="churn").fit(table)
    assert model.splits_["condition"][0].startswith("e < 0.")
    assert not model.rules_["rule"].str.contains("churn").any()
    assert np.array_equal(model.predict(table.drop(columns="churn")), model.labels_)


@pytest.mark.parametrize(
    ("options", "found", "cause"),
    [({"max_depth": 2}, 4, "max_depth is 2"), ({"min_samples_leaf": 250}, 2, "at least 250 rows")],
)
def test_too_many_leaves_give_fewer(options, found, cause):
    with pytest.warns(
        PyclustWarning, match=f"Found {found} clusters, not the 6 asked for.*{cause}"
    ):
        assert RecursiveTree(n_clusters=6, **options).fit(SHOP).n_clusters_ == found


def test_many_leaves_and_levels():
    table = generated.numeric(6000, 6)[0].assign(
        town=pd.Categorical(RANDOM.integers(900, size=6000))
    )
    with pytest.warns(PyclustWarning, match="which few will read"):
        model = RecursiveTree(n_clusters=300).fit(table)
    assert model.n_clusters_ == 300
    assert np.array_equal(model.predict(table), model.labels_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": "best"}, "'auto', 'suggest' or a whole number"),
        ({"target": "spnd"}, "no column 'spnd'. Did you mean 'spend'"),
        ({"target": "age", "formulas": {"x": "age * 2"}}, "cannot be in a formula"),
        ({"formulas": {"x": "open('f')"}}, "Formula 'x'"),
        ({"formulas": {"x": "spend / orders"}}, "no column 'orders'"),
        ({"fill": {"spend": "none"}}, "cannot be filled"),
        ({"groups": {"g": {"columns": ["agee"]}}}, "Did you mean 'age'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        RecursiveTree(**options).fit(SHOP)


def test_json_predicts_and_dot_keeps_text_as_text():
    name = 'say "hi" \\ 价格'
    table = SHOP.rename(columns={"spend": name})
    model = RecursiveTree().fit(table)
    assert json.loads(model.to_json())["format_version"] == 1
    tree = RuleTree.model_validate_json(model.to_json())
    assert np.array_equal(tree.labels_of(tree.leaves_of(from_frame(table))), model.labels_)
    assert 'label="say \\"hi\\" \\\\ 价格 < 500\\n600 rows, gap' in model.to_dot()


@pytest.mark.parametrize("n_clusters", ["auto", "suggest", 3])
@pytest.mark.parametrize("values", [[1.0], [1.0, np.nan], ["a"]])
def test_a_constant_table_is_one_leaf(values, n_clusters):
    assert (
        RecursiveTree(n_clusters=n_clusters).fit(pd.DataFrame({"a": values * 50})).n_clusters_ == 1
    )

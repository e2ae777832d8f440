"""Rules for labels that come from elsewhere."""

import generated
import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.tree import DecisionTreeClassifier

from pyclust import InputError, find_rules


def test_precision_and_coverage_by_hand():
    table = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10.5]})
    found = find_rules(table, list("aabaabbbba"), max_rules=2)
    assert found.table.values.tolist() == [
        ["a", "x < 5.5", 5, 0.8, 0.8],
        ["b", "x >= 5.5", 5, 0.8, 0.8],
    ]
    assert found.predict(pd.DataFrame({"x": [0, 99]})).tolist() == ["a", "b"]


@pytest.mark.parametrize("rows", [800, 100_000])
def test_labels_that_are_rules_come_back(rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "noise": random.random(rows),
            "plan": random.choice(list("abcd"), rows),
        }
    )
    table["segment"] = np.where(table["age"] >= 65, 7, np.where(table["plan"] == "b", -1, 3))
    found = find_rules(table, "segment")
    assert len(found.table) == 3
    assert dict(found.table[["cluster", "rule"]].values)[7] == "age >= 65"
    assert found.fidelity > 0.995
    assert np.array_equal(found.predict(table.drop(columns="segment")), table["segment"])


@pytest.mark.parametrize("rows", [300, 6000, 60_000])
def test_fidelity_is_that_of_new_rows(rows):
    table, truth = generated.mixed(rows + 20_000)
    found = find_rules(table[:rows], truth[:rows], max_rules=30)
    on_new_rows = np.mean(found.predict(table[rows:]) == truth[rows:])
    assert found.fidelity == pytest.approx(on_new_rows, abs=0.06 if rows < 1000 else 0.025)


def test_random_labels_have_no_fidelity():
    random = np.random.default_rng(0)
    found = find_rules(random.random((300, 30)), random.integers(2, size=300), max_rules=20)
    assert found.table.eval("rows * precision").sum() > 240
    assert found.fidelity < 0.6


def test_fidelity_beside_cart_on_public_tables(public_data):
    scores = []
    for entry in yaml.safe_load((public_data / "mixed/index.yaml").read_text()).values():
        kinds = dict.fromkeys(entry["categorical"], "category")
        table = pd.read_csv(public_data / "mixed" / entry["file"], dtype=kinds, nrows=3000).drop(
            columns="label"
        )
        numbers = table.select_dtypes("number")
        scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        matrix = pd.get_dummies(table.assign(**scaled)).to_numpy(float)
        seen = np.random.default_rng(0).random(len(table)) < 0.7
        for method in (KMeans(4, random_state=0), AgglomerativeClustering(5)):
            labels = method.fit_predict(matrix)
            for leaves in (6, 12):
                rules = find_rules(table[seen], labels[seen], max_rules=leaves)
                cart = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(
                    matrix[seen], labels[seen]
                )
                scores.append(
                    [
                        np.mean(rules.predict(table[~seen]) == labels[~seen]),
                        cart.score(matrix[~seen], labels[~seen]),
                    ]
                )
    ours, theirs = np.mean(scores, axis=0)
    print(f"held-out fidelity: {ours:.3f}, and CART's {theirs:.3f}")
    assert ours >= theirs


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1], {}, "one value for each of the 3 rows"),
        ([0, None, 1], {}, "Row 2 has no label"),
        ("y", {}, "no column 'y'"),
        ([0, 1, 1], {"max_rules": 0}, "max_rules should be"),
    ],
)
def test_mistakes_are_named(labels, options, message):
    with pytest.raises(InputError, match=message):
        find_rules(pd.DataFrame({"x": [1.5, 2, 4]}), labels, **options)


def test_a_small_label_gets_a_rule_or_is_named():
    values = np.random.default_rng(0).standard_normal((300_000, 2))
    values[:12, 1] += 100
    labels = np.where(values[:, 1] > 50, 2, values[:, 0] > 0)
    assert np.array_equal(find_rules(values, labels).predict(values[:99]), labels[:99])
    assert repr(find_rules(values, labels, max_rules=2)).endswith("No rule leads to 2.")


@pytest.mark.parametrize("seed", range(3))
def test_each_of_many_separate_groups_gets_a_true_rule(seed):
    points, labels = make_blobs(3000, 8, centers=12, center_box=(-30, 30), random_state=seed)
    found = find_rules(points, labels)
    assert found.table["cluster"].nunique() == 12
    assert found.fidelity > 0.99

"""The SQL of each method gives what `predict` gives."""

from functools import cache

import generated
import numpy as np
import pandas as pd
import pytest
import sqlglot

import pyclust
from pyclust.base.errors import InputError
from pyclust.expression.evaluate import evaluate
from pyclust.expression.sql_dialects import DIALECTS

LEVELS = np.array(["it's", 'say "no"', "back\\slash", "高级", "NULL; --", "Été", "a", "A", "50%"])


def awkward_table(rows=500, seed=0):
    """Three overlapping groups, in columns of every type with names that need quoting."""
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])

    def noisy(spread=1.0):
        return 2.5 * group + random.normal(0, spread, rows)

    frame = pd.DataFrame(
        {
            "select": noisy(),
            'tiny "x"': noisy() * 1e-6,
            "收入": pd.array((noisy() * 3e8).round().astype(int), "Int64"),
            "it's a\\b": LEVELS[3 * group + random.integers(-1, 3, rows)],
            "member": pd.array(noisy(2) > 2, "boolean"),
            "flag": (noisy(2) > 1).astype(float),
            "code": pd.Categorical(group * 10 + random.integers(0, 2, rows) * 10),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta((noisy() * 9e6).round(), "s"),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.02)


def new_rows(frame, seed=1):
    """The rows, and others whose columns are shuffled apart, so that many are near a border."""
    random = np.random.default_rng(seed)
    mixed = frame.apply(lambda series: series.sample(frac=1, random_state=random).array)
    for name, series in frame.items():
        if pd.api.types.is_string_dtype(series.dropna()) and series.dtype != "category":
            mixed.loc[:9, name] = ["unseen", " IT'S ", "été", "BACK\\SLASH", ""] * 2
        elif series.dtype == float and series.nunique() > 2:
            mixed.loc[10:13, name] = [1e100, -1e9, 0, 1e-300]
    return pd.concat([frame, mixed, frame[:1].mask(np.ones((1, frame.shape[1]), bool))])


def correlated_table():
    random = np.random.default_rng(3)
    values = random.normal(size=(600, 1)) * [3, 3, 3] + random.normal(0, 0.4, (600, 3))
    values += random.integers(0, 3, (600, 1)) * [2, -2, 0]
    return pd.DataFrame(values, columns=list("abc")).assign(d=LEVELS[random.integers(0, 3, 600)])


def unequal_table():
    random = np.random.default_rng(4)
    group = random.integers(0, 3, (600, 1))
    return pd.DataFrame(random.normal(4 * group, 0.2 + group, (600, 3)), columns=list("abc"))


def many_levels():
    frame = awkward_table(1200)[["select", "member"]]
    return frame.assign(town=[f"Town {each}" for each in np.arange(1200) % 230])


TWOSTEP, MCDC = pyclust.TwoStep, pyclust.MCDC
CASES = {
    "refined": (TWOSTEP(n_clusters=3), awkward_table),
    "whitened": (TWOSTEP(n_clusters=3, outliers=True), correlated_table),
    "not whitened": (TWOSTEP(n_clusters=3, outliers=True), unequal_table),
    "dropping": (TWOSTEP(n_clusters=4, missing="drop", outliers=True), awkward_table),
    "one cluster": (TWOSTEP(n_clusters=1), awkward_table),
    "pooled": (TWOSTEP(n_clusters=3), many_levels),
    "classic": (TWOSTEP(mode="classic", n_clusters=4), awkward_table),
    "classic outliers": (
        TWOSTEP(mode="classic", n_clusters=3, missing="impute", outliers=True),
        awkward_table,
    ),
    "euclidean": (
        TWOSTEP(mode="classic", distance="euclidean", n_clusters=3, outliers=True),
        unequal_table,
    ),
    "gmm": (TWOSTEP(mode="gmm", n_clusters=3), awkward_table),
    "gmm outliers": (TWOSTEP(mode="gmm", n_clusters=3, outliers=True), correlated_table),
    "mcdc": (MCDC(n_clusters=3), awkward_table),
    "mcdc pooled": (MCDC(n_clusters=3), many_levels),
    "mcdc plain": (MCDC(n_clusters=3, refine=False), lambda: awkward_table(150)),
}


@cache
def fitted(case):
    estimator, make = CASES[case]
    return estimator.fit(table := make()), new_rows(table)


@pytest.mark.parametrize("case", CASES)
def test_sql_equals_predict(database, case):
    model, rows = fitted(case)
    expected = model.predict(rows).tolist()
    assert database.labels(model.to_sql(dialect=database.dialect), rows) == expected
    assert set(range(model.n_clusters_)) <= set(expected)
    assert (-1 in expected) == (getattr(model, "outliers", False) or case == "classic")


def test_the_cases_cover_both_shapes_of_mixture():
    assert fitted("whitened")[0].model_.clusters.whitening.size
    assert not fitted("not whitened")[0].model_.clusters.whitening.size


@pytest.mark.parametrize("case", CASES)
def test_the_expressions_themselves_equal_predict(case):
    model, rows = fitted(case)
    table, scoring = model.input_table(rows), model.model_.scoring()
    for transform in scoring.transforms:
        table = transform.apply(table)[0]
    assert evaluate(scoring.label, table).values.tolist() == model.predict(rows).tolist()


@pytest.mark.parametrize("dialect", DIALECTS[3:])
@pytest.mark.parametrize("case", ["dropping", "classic", "mcdc"])
def test_the_other_dialects_parse_with_names_and_levels_intact(dialect, case):
    [query] = sqlglot.parse(fitted(case)[0].to_sql("shop.customers", dialect), dialect)
    assert set(awkward_table()) <= {each.name for each in query.find_all(sqlglot.exp.Column)}
    texts = {each.name for each in query.find_all(sqlglot.exp.Literal)}
    assert set(LEVELS[:4]) <= texts


def test_ties_go_to_the_first_cluster(database):
    model = TWOSTEP(n_clusters=2).fit(table := unequal_table())
    twins = model.model_.keep(np.array([0, 0, 1, 1]))
    model.model_ = twins.replace(labels=np.array([3, 0, 1, 2]))
    labels = database.labels(model.to_sql(dialect=database.dialect), table)
    assert labels == model.predict(table).tolist()
    assert set(labels) == {3, 1}


def test_an_array_has_columns_x0_and_so_on(database):
    values = unequal_table().to_numpy(np.float32)
    model = TWOSTEP(n_clusters=3).fit(values)
    table = pd.DataFrame(values, columns=["x0", "x1", "x2"])
    assert database.labels(model.to_sql(dialect=database.dialect), table) == model.labels_.tolist()


@cache
def wide_model():
    table = generated.mixed(1500, numbers=80, categories=20, clusters=15, seed=0)[0]
    return TWOSTEP(n_clusters=15).fit(table), table[:100]


def test_a_hundred_columns_and_fifteen_clusters(database):
    model, rows = wide_model()
    assert model.n_clusters_ == 15
    labels = database.labels(model.to_sql(dialect=database.dialect), rows)
    assert labels == model.predict(rows).tolist()


def test_a_model_that_is_too_large_is_refused():
    model = fitted("gmm")[0].model_
    copies = model.keep(np.zeros(2000, int))
    with pytest.raises(InputError, match=r"too large for exact SQL.*rules\.sql"):
        copies.scoring()


def test_round_trip_points_to_the_rules():
    model = pyclust.RoundTripKNN().fit(unequal_table())
    with pytest.raises(InputError, match=r"impossible.*rules\.sql.*find_rules"):
        model.to_sql()

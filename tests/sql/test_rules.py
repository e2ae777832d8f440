"""The tree's SQL, and the rules.sql of every method."""

import numpy as np
import pandas as pd
import pytest
import sqlglot

import pyclust
from pyclust.expression.sql_dialects import DIALECTS

TINY, LEVEL = 'rate "per" 天', "select"
LEVELS = ["it's", 'say "hi"', "高级", "back\\slash", "NULL", "x\ny"]


def awkward(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    group = random.integers(6, size=rows)
    frame = pd.DataFrame(
        {
            TINY: (group % 2 * 3 + random.random(rows)) * 1e-6,
            LEVEL: np.array(LEVELS)[np.where(random.random(rows) < 0.9, group, group[::-1])],
            "order": random.poisson(3 + 4 * (group // 2)),
            "member": random.integers(2, size=rows),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.04)


def on_and_beside_every_cut(model):
    rows = [awkward(seed=1), awkward(60).assign(**{LEVEL: "unseen"})]
    for node in model.model_.tree.nodes:
        if cut := getattr(node.condition, "high", None):
            values = np.resize([np.nextafter(cut, 0), cut, np.nextafter(cut, 99)], 60)
            rows.append(awkward(60).assign(**{node.condition.column: values}))
    return pd.concat(rows, ignore_index=True)


@pytest.mark.parametrize("n_clusters", [1, "auto", 30])
def test_the_tree_s_sql_equals_predict(database, n_clusters):
    model = pyclust.RecursiveTree(n_clusters=n_clusters).fit(awkward())
    rows = on_and_beside_every_cut(model)
    expected = model.predict(rows).tolist()
    assert database.labels(model.to_sql(dialect=database.dialect), rows) == expected
    assert len(set(expected)) == model.n_clusters_ >= (1 if n_clusters == 1 else 5)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses(dialect):
    model = pyclust.RecursiveTree(formulas={"ratio": f"col('order') / col({TINY!r})"}, n_clusters=9)
    assert len(sqlglot.parse(model.fit(awkward()).to_sql("a.b", dialect), dialect)) == 1


def test_labels_that_are_text_stay_text(database):
    table = awkward().dropna()
    found = pyclust.find_rules(table, LEVEL)
    database.load(table)
    labels = database.query(found.to_sql(dialect=database.dialect))["cluster"]
    assert labels.tolist() == found.predict(table).tolist()
    assert labels.nunique() == 6


@pytest.mark.parametrize("method", ["twostep", "roundtrip", "mcdc", "recursive"])
def test_a_run_s_rules_agree_as_far_as_they_say(database, write_spec, method):
    table = awkward().replace("NULL", "nil").replace("x\ny", "xy")
    steps = [
        {"step": "filter", "keep": "col('order') > 0"},
        {"step": "log", "columns": [TINY]},
        {"step": "pca", "components": 2},
    ]
    spec = write_spec(
        table,
        algorithm={"method": method, "n_clusters": 5},
        preprocess=steps,
        sql={"table": "shop", "dialect": database.dialect},
    )
    run = pyclust.run(spec, direct=True)
    labels, sql = (
        pd.read_csv(run.path / "labels.csv")["cluster"],
        (run.path / "rules.sql").read_text(),
    )
    is_right = database.labels(sql, table, "shop") == labels
    assert is_right[~(table["order"] > 0)].all()
    if method == "recursive":
        assert is_right.all()
        assert sql.startswith("-- EXACT")
    else:
        assert sql.startswith(
            f"-- APPROXIMATE: these rules give {is_right[table['order'] > 0].mean():.1%}"
        )
    assert "LN(" not in sql, "rules are in the table's own units"
    if method == "roundtrip":
        assert "There is no score.sql" in run.summary["notes"][-1]
    else:
        assert (
            database.labels((run.path / "score.sql").read_text(), table, "shop") == labels.tolist()
        )

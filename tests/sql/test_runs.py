"""A run's SQL includes its preprocessing."""

import itertools
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import pyclust
from pyclust.spec.model import Spec


def customers(rows=400):
    random = np.random.default_rng(0)
    group = random.integers(0, 3, rows)
    spend = np.exp(group + random.normal(3, 0.5, rows)).round(2)
    frame = pd.DataFrame(
        {
            "spend": spend,
            "spend twice": 2 * spend,
            "age": pd.array(15 + 15 * group + random.integers(0, 25, rows), "Int64"),
            "balance": random.normal(100 * group - 100, 60).round(1),
            "rate": (group + random.integers(0, 4, rows)) * 1e-6,
            "plan": np.array(["free", "plus", "高级", "it's"])[group + random.integers(0, 2, rows)],
            "town": [f"Town {each}" for each in random.geometric(0.3, rows) + group],
            "grade": np.array(["a", "A", "b"])[(group + (random.random(rows) < 0.2)) % 3],
            "member": pd.array(random.random(rows) < 0.2 + 0.3 * group, "boolean"),
            "joined": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(300 * group + random.integers(0, 500, rows), "D"),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.03)


def formula(name, text):
    return {"step": "formula", "name": name, "formula": text}


STEPS = {
    "powers": [
        {"step": "filter", "keep": "age >= 18 and grade != 'b' or member"},
        {"step": "drop_correlated"},
        {"step": "impute", "columns": ["spend", "member"], "value": 0, "indicator": True},
        {"step": "log", "columns": ["spend"]},
        {"step": "box_cox", "columns": ["age"]},
        {"step": "yeo_johnson", "columns": ["balance"]},
        {"step": "flag_outliers", "columns": ["balance"], "factor": 0.2},
        {"step": "clip", "tail": 0.05},
        {"step": "scale", "method": "robust"},
    ],
    "levels": [
        {"step": "ordinal", "columns": ["plan"], "order": ["free", "plus", "高级", "it's"]},
        {"step": "pool", "columns": ["town"], "max_levels": 4},
        {"step": "target_encode", "columns": ["grade"], "target": "spend"},
        {"step": "bin", "columns": ["rate"], "edges": [1e-6, 3e-6]},
        {"step": "bin", "columns": ["age", "joined"]},
        {"step": "impute"},
        {"step": "pca", "components": 2},
    ],
    "formulas": [
        formula("per year", "spend / (age - 30) if member else -sqrt(abs(balance))"),
        formula("decade", "age // 10 + age % 10 / 10 + min(floor(balance), ceil(spend), 0) ** 2"),
        formula("early", "joined < '2022-01-01' and plan in ['FREE', \"it's\"]"),
        formula("kind", "'new' if is_blank(joined) else coalesce(plan, town)"),
        formula("top", "grade == 'A'"),
        formula("spend", "log(spend) * exp(max(rate * 1e5, 0.1))"),
        {"step": "filter", "keep": "not is_blank(spend)"},
    ],
    "codes": [],
}
CODES = {"age": [30, 31], "plan": ["plus"], "joined": ["2021-01-01"], "grade": ["b"]}


@cache
def fitted(case, method):
    table = customers()
    data = {"path": "table.csv", "case_sensitive": ["grade"]}
    spec = {
        "version": 1,
        "name": "test",
        "data": data | ({"missing": CODES} if case == "codes" else {}),
        "preprocess": STEPS[case],
        "algorithm": {"method": method, "n_clusters": 5},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "table.csv", index=False)
        (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
        return pyclust.load(pyclust.run(folder / "spec.yaml", out=folder / "run", direct=True).path)


def new_rows():
    table, random = customers(), np.random.default_rng(1)
    mixed = table.apply(lambda series: series.sample(frac=1, random_state=random).array)
    mixed.loc[:19, "plan"] = ["unseen", "n/a"] * 10
    mixed.loc[10:29, "town"] = ["Nowhere", " TOWN 2"] * 10
    mixed.loc[20:39, "spend"] = [-5, 0, 1e-300, 1e9] * 5
    mixed.loc[30:49, "joined"] = pd.Timestamp("2021-01-01 12:00")
    return pd.concat([table, mixed], ignore_index=True)


@pytest.mark.parametrize(
    ("case", "method"), [*itertools.product(STEPS, ["twostep", "recursive"]), ("formulas", "mcdc")]
)
def test_sql_equals_predict(database, case, method):
    model, rows = fitted(case, method), new_rows()
    expected = model.predict(rows).tolist()
    assert database.labels(model.to_sql(dialect=database.dialect), rows) == expected
    assert len(set(expected) - {-1}) > 2
    assert (-1 in expected) == any(step["step"] == "filter" for step in STEPS[case])


def test_the_cases_cover_every_step():
    definitions = Spec.model_json_schema()["$defs"].values()
    steps = {each.get("properties", {}).get("step", {}).get("const") for each in definitions}
    assert steps - {None} == {step["step"] for case in STEPS.values() for step in case}

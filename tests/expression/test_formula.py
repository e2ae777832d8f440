import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyclust import InputError
from pyclust.expression.evaluate import evaluate
from pyclust.expression.formula import parse_formula
from pyclust.table.convert import from_frame

BLANK = np.nan
TABLE = from_frame(
    pd.DataFrame(
        {
            "a": [6, -3, 0, BLANK],
            "net income": np.array([100, 100, 0, 127], np.int8),
            "ｂ": [1, 2, 3, 4],
            "plan": ["Plus", "free", None, "free"],
            "flag": pd.Categorical([0, 1, 1, 0]),
            "day": pd.to_datetime(["2024-01-01", "2024-03-01", None, "2023-12-31"]),
        }
    )
)


def result(formula):
    return evaluate(parse_formula(formula), TABLE)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-a + 2 * ｂ ** 2", [-4, 11, 18, BLANK]),
        ("col('net income') * 2 / a", [200 / 6, -200 / 3, BLANK, BLANK]),
        ("a // 4 + a % 4", [3, 0, 0, BLANK]),
        ("9 ** 9 ** 9", [BLANK] * 4),
        ("a ** 0", [1, 1, 1, BLANK]),
        ("sqrt(a) + log(abs(a))", [math.sqrt(6) + math.log(6), BLANK, BLANK, BLANK]),
        ("max(a, 1, ｂ)", [6, 2, 3, BLANK]),
        ("coalesce(a, 7) * flag", [0, -3, 0, 0]),
        ("-3 <= a < 6", [0, 1, 1, BLANK]),
        ("a > 0 or ｂ == 4", [1, 0, 0, 1]),
        ("a > 0 and ｂ < 4", [1, 0, 0, 0]),
        ("not a > 0", [0, 1, 1, BLANK]),
        ("1 if a > 0 else 2", [1, 2, 2, 2]),
        ("plan == 'plus'", [1, 0, BLANK, 0]),
        ("plan not in ['gold', 'free']", [1, 0, BLANK, 0]),
        ("is_blank(plan) or flag == True", [0, 1, 1, 0]),
        ("day >= '2024-01-01'", [1, 1, BLANK, 0]),
        (" + ".join(["ｂ"] * 200), [200, 400, 600, 800]),
    ],
    ids=lambda each: str(each)[:30],
)
def test_values(formula, expected):
    assert_allclose(result(formula).values, expected)


def test_text_results():
    column = result("'high' if a > 0 else coalesce(plan, 'none')")
    assert [column.levels[code] for code in column.codes] == ["high", "free", "none", "free"]


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("open('x', 'w')", "cannot call 'open'"),
        ("__import__('os')", "cannot call '__import__'"),
        ("a.to_csv('x')", "`a.to_csv` uses an attribute"),
        ("a[0]", "indexing"),
        ("(lambda: 1)()", "a lambda"),
        ("[x for x in a]", "a comprehension"),
        ("(b := 1)", "an assignment"),
        ("f'{a}'", "an f-string"),
        ("a ^ 2", "write ** for a power"),
        ("(a > 1) & (a < 2)", "write `and`"),
        ("a << 2", "LShift"),
        ("abs(*a)", "Starred"),
        ("a is None", "is_blank"),
        ("a + None", "`None`"),
        ("a = 1", "Write == to compare"),
        ("import os", "is not a formula"),
        ("lgo(a)", "Did you mean 'log'"),
        ("log(a, 2)", "one argument"),
        ("-" * 100 + "a", "nested at most"),
        ("(" * 900 + "a" + ")" * 900, "is not a formula"),
        ("a+" * 2000, "at most 2,000 characters"),
    ],
    ids=lambda each: each[:30],
)
def test_anything_else_is_refused_by_name(formula, named):
    with pytest.raises(InputError, match=re.escape(named)):
        parse_formula(formula)


def formulas():
    atoms = st.sampled_from(["a", "ｂ", "2", "0.5"])
    operators = st.sampled_from(["+", "-", "*", "<", ">=", "=="])
    return st.recursive(
        atoms, lambda inner: st.builds("({} {} {})".format, inner, operators, inner), max_leaves=12
    )


@given(formulas())
def test_formulas_agree_with_python(formula):
    expected = [eval(formula, {"a": a, "b": b}) for a, b in [(6, 1), (-3, 2), (0, 3)]]
    assert_allclose(result(formula).values[:3], expected)

import numpy as np
import pandas as pd
import pytest
from helpers import batches_of

from pyclust import InputError
from pyclust.table.roles import infer_roles

ROWS = 100
RANDOM = np.random.default_rng(0)


def role_of(name, values, **options):
    roles = infer_roles(
        batches_of(pd.DataFrame({name: values, "other": RANDOM.random(ROWS)})), **options
    )
    return (roles.inputs | roles.set_aside)[name]


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("code", [f"C{number}" for number in range(ROWS)], "id"),
        ("customerID", RANDOM.permutation(10_000)[:ROWS], "id"),
        ("customer", RANDOM.permutation(ROWS) + 1, "id"),
        ("account", RANDOM.permutation(ROWS * 2)[:ROWS] + 70_000, "id"),
        ("Order No", RANDOM.permutation(10**6)[:ROWS], "id"),
        (
            "remark",
            [f"she called about order {number // 2}" for number in range(ROWS * 2)][::2],
            "text",
        ),
        ("age", RANDOM.integers(18, 200, ROWS), "number"),
        ("joined", pd.date_range("2024", periods=ROWS), "date"),
        ("paid", RANDOM.permutation(10_000)[:ROWS], "number"),
        ("lipid", RANDOM.random(ROWS), "number"),
        ("same", [7] * ROWS, "constant"),
        ("same", ["x"] * ROWS, "constant"),
        ("ticked", ["x", None] * 50, "category"),
        ("nothing", [np.nan] * ROWS, "empty"),
        ("flag", [0, 1, 1, np.nan] * 25, "category"),
        ("share", [0, 0.5, 1, 1] * 25, "number"),
    ],
)
def test_roles(name, values, role):
    assert role_of(name, values) == role


def test_a_declared_column_keeps_its_kind():
    assert role_of("id", np.arange(ROWS), declared={"id"}) == "number"
    assert role_of("flag", [0, 1] * 50, declared={"flag"}) == "number"


def test_a_table_of_only_ids_is_refused():
    roles = infer_roles(batches_of(pd.DataFrame({"name": [f"n{i}" for i in range(ROWS)]})))
    with pytest.raises(InputError, match="'name' looks like an id"):
        roles.require_inputs()

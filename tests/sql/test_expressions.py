"""Each expression's SQL gives what `evaluate` gives."""

import datetime
import random
from decimal import Decimal
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import sqlglot

from pyclust.base.errors import InputError
from pyclust.expression.evaluate import evaluate
from pyclust.expression.formula import parse_formula
from pyclust.expression.sql import Renderer
from pyclust.expression.sql_dialects import DIALECTS
from pyclust.expression.sql_query import Query
from pyclust.expression.sql_sources import source_value
from pyclust.expression.tree import Bins, Function, Lookup, call, column
from pyclust.table.conform import conform
from pyclust.table.convert import from_frame
from pyclust.table.options import CellOptions

NUMBERS = [None, 0, 1, -1, 2, -3, 0.1, -0.5, 7.5, 1e-6, 1.151976, 800, -800, 1e100, 1e-200, 5e-324]


def mixed_table():
    frame = pd.DataFrame(product(NUMBERS, NUMBERS), columns=["x", "y"], dtype=float)
    generator = np.random.default_rng(0)

    def drawn(values, dtype=object):
        return pd.Series([*values, None], dtype=dtype).sample(
            len(frame), replace=True, random_state=generator, ignore_index=True
        )

    return frame.assign(
        n=drawn([0, 1, 2, -7, 2**53 + 2, 2**62], "Int64"),
        single=drawn([0.7, 0.1, 850], np.float32),
        price=drawn([Decimal("0.70"), Decimal("12.50"), Decimal("-3.00")]),
        member=drawn([True, False], "boolean"),
        flag=drawn([0, 1], float),
        code=drawn([0, 1, 7, -2], "Int64"),
        plan=drawn(["Plus", "it's", "高级", "a\\b", " free "]),
        wish=drawn(["PLUS", "free", "1", "other"]),
        day=drawn([datetime.date(2024, 1, 31), datetime.date(1969, 12, 30)]),
        moment=drawn(["2024-01-31", "2024-01-30 23:59:59.999", "2031-05-06 07:08:09"], "M8[us]"),
    )


FRAME = mixed_table()
KINDS = from_frame(FRAME).kinds | {"flag": "category", "code": "category"}


def to_query(expression, dialect, kinds=KINDS):
    query = Query("data", dialect, kinds)
    sources = {name: source_value(query, name, kind, CellOptions()) for name, kind in kinds.items()}
    return query.select(Renderer(query, sources).number(expression), "result")


def check(database, expressions, frame=FRAME, kinds=KINDS):
    """`expressions` are by what to call them if they fail."""
    table = conform(from_frame(frame), kinds)[0]
    database.load(frame)
    for name, expression in expressions.items():
        found = database.query(to_query(expression, database.dialect, kinds))["result"]
        expected = evaluate(call("add", expression, 0), table).values
        # Libraries round powers differently, and PostgreSQL's guard takes the least double for 0.
        np.testing.assert_allclose(
            found.to_numpy(float, na_value=np.nan), expected, 1e-12, 1e-320, err_msg=name
        )


FORMULAS = [
    *(f"x {operator} y" for operator in ("+", "-", "*", "/", "//", "%", "**")),
    *(f"x {operator} y" for operator in ("<", "<=", ">", ">=", "==", "!=", "and", "or")),
    *(f"{name}(x)" for name in ("abs", "sqrt", "log", "exp", "floor", "ceil", "is_blank", "-")),
    *(f"{name}(x, y, 1)" for name in ("min", "max", "coalesce")),
    *("not x", "--x", "x - -1", "x - (y - 1)", "x / (y / 2)", "x / (y * 2)", "(-2) ** x"),
    *("x ** 2", "x ** -1", "x ** 0", "x ** 0.5", "0 ** x", "x % 0.1", "x // 0.1", "x % 0", "x / 0"),
    *("x * x * x * x * y", "x ** 3 * 1e8 + y ** 3 * 1e8", "x ** 3 * 1e8 - y ** 3 * 1e8"),
    *("x + 1 / 0", "x if y else log(-1)", "coalesce(x, sqrt(-1), 3) / 2", "exp(coalesce(1000, x))"),
    *("n / 2", "n * n * n", "n + n", "n % 5", "n // -2", "n == 9007199254740994", "n > x"),
    *("x == 1.151976", "x >= 1e-6", "single < 0.7", "single <= 0.1", "single >= 850"),
    *("price / 3", "price <= 0.7", "price == 12.5", "(1 if x else 3) / (2 if y else 4)"),
    *("(x > 0) + (y > 0)", "(x > 0) / ((y > 0) + 1)", "(x > 0) == (y > 0)", "(x > 0) < 0.5"),
    *("x in [1, 0.1, y]", "x not in [1, 2]", "0 < x < y", "not (x > 0 or y > 0) and n"),
    *("member + 1", "member and flag", "not member", "x if member else y", "flag * 2.5"),
    *("member == 1", "member == 'True'", "flag == 'true'", "flag == member", "flag == (x > 0)"),
    *("code == 7", "code in [0, -2]", "code / 2", "code > 1", "code == x", "n == '1'", "n == 'a'"),
    *("plan == 'plus'", "plan != 'FREE'", "plan in [\"it's\", '高级', 'a\\\\b']", "plan == wish"),
    *("coalesce(plan, 'none') == 'none'", "(plan if x > 0 else wish) == 'other'"),
    *("('a' if x > 0 else 'b') == 'A'", "('1' if x > 0 else 2) * 3", "coalesce(flag, 0) + 1"),
    *("is_blank(plan)", "is_blank(day)", "is_blank(x > y)", "('a' if x else 'b') == 'c'"),
    *("moment - day", "day >= '2024-01-31'", "moment < '2024-01-31'", "moment == day"),
    *("coalesce(day, '2000-01-01') - moment", "day in ['2024-01-31']", "max(day, moment)"),
    "moment > '2024-01-30 23:59:59.999'",
]


def test_every_formula(database, caplog):
    check(database, {text: parse_formula(text) for text in FORMULAS})
    assert not caplog.messages  # sqlglot logs what a dialect lacks


def test_the_formulas_cover_every_function():
    written = "".join(parse_formula(text).model_dump_json() for text in FORMULAS)
    lacking = {name for name in get_args(Function) if f'"function":"{name}"' not in written}
    assert lacking == {"category", "arg_max"}  # which no formula can call


@pytest.mark.parametrize("dialect", DIALECTS[3:])
def test_the_other_dialects_parse(dialect, caplog):
    for text in FORMULAS:
        [query] = sqlglot.parse(to_query(parse_formula(text), dialect), dialect)
        assert query.named_selects == ["*", "result"]
    assert not caplog.messages


def random_formula(generator, depth):
    """Without the functions whose last bit depends on the library, which a step would magnify."""
    if depth == 0 or generator.random() < 0.1:
        return generator.choice([*["x", "y"] * 3, "n", "member", "code", "0", "2", "0.1", "1e250"])
    shapes = [
        *(
            f"({{}} {each} {{}})"
            for each in ("+", "-", "*", "/", "//", "%", "<", ">=", "and", "or")
        ),
        *(f"{name}({{}})" for name in ("abs", "sqrt", "floor", "ceil", "is_blank", "-")),
        *("min({}, {})", "max({}, {}, {})", "(not {})", "(({} + 0) == {} * 1)"),
        *("coalesce({} + 0, {} + 0)", "({} + 0 if {} else {} + 0)"),
    ]
    return generator.choice(shapes).format(*(random_formula(generator, depth - 1) for _ in "abc"))


def test_random_formulas(database):
    generator = random.Random(0)
    outermost = ["{}", "{}", "log({})", "exp({})", "({}) ** ({})"]
    texts = [
        generator.choice(outermost).format(*(random_formula(generator, 3) for _ in "ab"))
        for _ in range(120)
    ]
    frame = FRAME[(FRAME[["x", "y"]] != 5e-324).all(axis=1)]
    check(database, {text: parse_formula(text) for text in texts}, frame)


def test_long_and_deep_expressions(database):
    x, y = column("x"), column("y")
    size = call("abs", x)
    steps = [each for number in range(300) for each in (call("less", x, number), number)]
    expressions = {
        "sum": call("add", *(call("add", size, number) for number in range(1200))),
        "or": call("or", *(call("equal", x, number) for number in range(1200))),
        "max": call("max", *(call("add", x, number) for number in range(200))),
        "coalesce": call("coalesce", *[x] * 200, y),
        "arg_max": call("arg_max", x, *[y] * 200, 1, x),
        "if": call("if", *steps, -1),
        "nested": parse_formula("sqrt(1 + " * 19 + "x" + ")" * 19),
        "choices": parse_formula("".join(f"{n} if x < {n} else " for n in range(35)) + "y"),
        "tests": parse_formula(
            "1 if " + "(x > 0 or not (y > 0 and " * 12 + "n" + "))" * 12 + " else 2"
        ),
        "remainders": parse_formula("x" + " % (y + 1)" * 12),
        "product": parse_formula("x" + " * 1.5" * 60),
    }
    check(database, expressions, FRAME[::5])


SPELT = {
    "text": (
        ["Plus", "free", "a", "A", "Été", "İzmir", "ΟΔΟΣ", "two\nlines", "007", "yes.", "高级"],
        [" PLUS ", "Free", "a", "A", "a ", "Été", "été", "İzmir", "ΟΔΟΣ", "7", "Yes", "two\nlines"],
    ),
    "padded": (["007", "7", "08"], ["007", "7", "8", "08"]),
    "integers": (["0", "1", "007", "-2"], pd.array([0, 1, 7, -2, 3], "Int64")),
    "floats": (["0", "1", "0.5", "1e-06", "-2"], [0.0, 1.0, 0.5, 1e-6, -2.0, 3.0]),
    "booleans as flags": (["0", "1"], pd.array([True, False], "boolean")),
    "flags as booleans": (["False", "True"], [1.0, 0.0]),
    "dates": (["2024-01-31"], pd.to_datetime(["2024-01-31", "2024-02-01"])),
}


@pytest.mark.parametrize("case", SPELT)
def test_levels_are_found_in_columns_of_any_type(database, case):
    known, cells = SPELT[case]
    frame = pd.DataFrame({"c": cells}).reindex(range(len(cells) + 1))
    numbers = {level: float(place) for place, level in enumerate(known, 2)}
    lookups = {"numbers": Lookup(argument=column("c"), values=numbers, otherwise=-1, blank=-2)}
    for first, rest, otherwise, blank in product([0.0, 1.0], repeat=4):
        values = dict.fromkeys(known, rest) | {known[0]: first}
        test = Lookup(argument=column("c"), values=values, otherwise=otherwise, blank=blank)
        lookups[f"{test}"] = call("add", call("if", test, 2, 0), call("not", test))
    check(database, lookups, frame, {"c": "category"})


def test_levels_that_the_query_itself_makes(database):
    bins = Bins(argument=column("x"), edges=[0, 1e-6, 1.151976], labels=["a", "b", "A", "d"])
    pooled = Lookup(argument=column("plan"), values={"plus": "p"}, otherwise="(other)")
    arguments = [
        bins,
        Bins(argument=column("x"), edges=[], labels=["a"]),
        pooled,
        call("coalesce", pooled, "d"),
        *(call("category", column(name)) for name in ("x", "n", "day")),
        call("category", call("less", column("x"), 0)),
    ]
    known = ["a", "A", "D", "p", "(other)", "True", "0", "0.1", "1e-06", "002", "2024-01-31"]
    values = {level: float(place) for place, level in enumerate(known)}
    check(database, {f"{it}": Lookup(argument=it, values=values, blank=-1) for it in arguments})


def test_dates_with_a_time_zone(database):
    moments = pd.to_datetime(["2024-01-31 00:30", "2024-01-31 02:00"]).tz_localize("Europe/Paris")
    formulas = {text: parse_formula(text) for text in ("at + 0", "at < '2024-01-31'")}
    check(database, formulas, pd.DataFrame({"at": moments}), {"at": "date"})


def test_dates_cannot_become_text():
    with pytest.raises(InputError, match="cannot mix dates with text"):
        to_query(parse_formula("coalesce(day, plan) == 'a'"), "duckdb")

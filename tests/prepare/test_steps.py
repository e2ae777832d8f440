import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from numpy.testing import assert_allclose
from pydantic import TypeAdapter
from scipy import stats
from sklearn.decomposition import PCA

from pyclust import InputError
from pyclust.prepare.preparation import Preparation, Preparer
from pyclust.prepare.steps import AnyStep
from pyclust.table.columns import Numbers
from pyclust.table.convert import from_frame
from pyclust.table.roles import infer_roles

SMALL = pd.DataFrame({"x": [1, 2, 9, np.nan], "c": ["a", None, "b", "a"]})
RANDOM = np.random.default_rng(0)
LARGE = pd.DataFrame(
    {
        "spend": RANDOM.lognormal(3, 1, 6000).round(2),
        "balance": RANDOM.lognormal(size=6000) - 2,
        "size": RANDOM.choice(["S", "M", "L", "XL"], 6000, p=[0.5, 0.3, 0.195, 0.005]),
        "bought": RANDOM.choice(["no", "yes"], 6000),
    }
)


def fitted(frame, *steps, described=(), cuts=(1,), reference_date=None):
    batches = batches_of(frame, cuts)
    candidates = batches.select([name for name in frame if name not in described])
    preparer = Preparer(batches, infer_roles(candidates, needed=list(frame)), described)
    preparer.count_days(reference_date)
    for step in steps:
        preparer.add(TypeAdapter(AnyStep).validate_python(step))
    return preparer.finish()


def output(preparation, frame):
    """Through the saved form, and with only the columns that it says it needs."""
    saved = Preparation.model_validate_json(preparation.model_dump_json())
    table, _ = saved.apply(from_frame(frame[list(saved.sources)]))
    return {
        name: each.values.tolist()
        if isinstance(each, Numbers)
        else [each.levels[code] if code >= 0 else None for code in each.codes]
        for name, each in table.columns.items()
    }


def applied(frame, *steps, new=None, **options):
    return output(fitted(frame, *steps, **options).preparation, frame if new is None else new)


def test_impute():
    assert applied(SMALL, {"step": "impute"}) == {
        "x": [1, 2, 9, 2],
        "c": ["a", "(blank)", "b", "a"],
    }
    assert applied(SMALL, {"step": "impute", "columns": "c", "value": "B"})["c"] == [
        "a",
        "b",
        "b",
        "a",
    ]
    result = applied(SMALL, {"step": "impute", "columns": "x", "value": 0, "indicator": True})
    assert (result["x"], result["x_missing"]) == ([1, 2, 9, 0], ["0", "0", "0", "1"])


def test_scale():
    assert_allclose(applied(SMALL, {"step": "scale"})["x"], (SMALL.x - 4) / np.sqrt(19))
    assert_allclose(applied(SMALL, {"step": "scale", "method": "robust"})["x"], (SMALL.x - 2) / 8)


def test_a_groups_variance_follows_its_weight():
    frame = pd.DataFrame(RANDOM.normal(0, [1, 5, 9, 2], (500, 4)), columns=list("abcd"))
    step = {"step": "scale", "groups": {"sales": {"columns": ["a", "b", "c"], "weight": 1.5}}}
    assert_allclose(
        pd.DataFrame(applied(frame, step)).var(), np.array([0.5, 0.5, 0.5, 1]) * 4 / 2.5
    )


def test_filters_chain_and_can_read_a_column_that_is_no_input():
    frame = pd.DataFrame(
        {"x": [1, 2, 3, np.nan, 5, 6], "country": ["DE", "FR", "DE", "DE", "DE", None]}
    )
    steps = {"step": "filter", "keep": "country == 'de'"}, {"step": "filter", "keep": "x > 1"}
    prepared = fitted(frame, *steps, described=["country"], cuts=[3])
    assert [each.tolist() for each in prepared.rows] == [[2], [1]]
    assert prepared.notes[1].startswith("A filter left out 2 rows")
    table, rows = prepared.preparation.apply(from_frame(frame[1:].assign(country="DE")))
    assert (list(table.columns), rows.tolist()) == (["x"], [0, 1, 3, 4])


def test_formulas_add_numbers_and_flags():
    steps = [
        {"step": "formula", "name": "half", "formula": "x / 2"},
        {"step": "formula", "name": "big", "formula": "half >= 1"},
    ]
    result = applied(SMALL, *steps)
    assert_allclose(result["half"], SMALL.x / 2)
    assert result["big"] == ["0", "1", "1", None]


def test_log_with_zeros_and_with_new_rows_out_of_range():
    frame = pd.DataFrame({"x": [0, 4, 4, 96]})
    assert_allclose(applied(frame, {"step": "log"})["x"], np.log([4, 8, 8, 100]))
    new = pd.DataFrame({"x": [-50, -3, np.nan]})
    assert_allclose(applied(frame, {"step": "log"}, new=new)["x"], np.log([4, 1, np.nan]))


@pytest.mark.parametrize(
    ("step", "name", "scipys"),
    [("box_cox", "spend", stats.boxcox), ("yeo_johnson", "balance", stats.yeojohnson)],
)
def test_power_transforms_agree_with_scipy(step, name, scipys):
    frame = LARGE[[name]][:2000]
    ours = applied(frame, {"step": step})[name]
    assert_allclose(stats.zscore(ours), stats.zscore(scipys(frame[name])[0]), atol=0.01)


def test_clip_and_outlier_flags():
    frame = pd.DataFrame({"x": [*range(1, 100), 1000, np.nan]})
    assert_allclose(applied(frame, {"step": "clip", "upper": 50})["x"], frame.x.clip(upper=50))
    assert_allclose(applied(frame, {"step": "clip", "tail": 0.1})["x"], frame.x.clip(10.5, 90.5))
    assert applied(frame, {"step": "flag_outliers"})["is_outlier_x"] == ["0"] * 99 + ["1", "0"]


def test_bins():
    labels = applied(SMALL, {"step": "bin", "edges": [9, 2]})["x"]
    assert labels == ["under 2", "2 to under 9", "9 or more", None]
    sizes = pd.Series(applied(LARGE[:1000], {"step": "bin", "bins": 4})["balance"]).value_counts()
    assert sizes.tolist() == [250] * 4
    tied = pd.DataFrame({"x": [0] * 90 + list(range(1, 11))})
    assert pd.Series(applied(tied, {"step": "bin"})["x"]).value_counts().tolist() == [90, 10]


def test_ordinal_and_pool():
    new = pd.DataFrame({"size": ["m", "XL", "XXL", None]})
    ranks = applied(
        LARGE[["size"]],
        {"step": "ordinal", "columns": "size", "order": ["S", "M", "L", "XL"]},
        new=new,
    )
    assert_allclose(ranks["size"], [2, 4, np.nan, np.nan])
    assert applied(LARGE[["size"]], {"step": "pool"}, new=new)["size"] == [
        "M",
        "(other)",
        "(other)",
        None,
    ]
    assert set(applied(LARGE[["size"]], {"step": "pool", "max_levels": 1})["size"]) == {
        "S",
        "(other)",
    }


def test_target_encoding_by_hand():
    frame = pd.DataFrame(
        {"city": ["a", "a", "a", "b", None], "won": ["yes", "yes", "no", "no", "no"]}
    )
    step = {"step": "target_encode", "target": "won", "smoothing": 1}
    result = applied(
        frame, step, described=["won"], new=pd.DataFrame({"city": ["a", "b", None, "new"]})
    )
    assert_allclose(result["city"], [2.4 / 4, 0.4 / 2, 0.4 / 2, 0.4])


def test_pca_agrees_with_scikit_learn():
    frame = pd.DataFrame(
        RANDOM.normal(size=(400, 2)) @ RANDOM.normal(size=(2, 5)) + RANDOM.normal(0, 0.05, (400, 5))
    ).add_prefix("x")
    ours = pd.DataFrame(applied(frame, {"step": "pca", "components": 0.99}))
    assert list(ours) == ["component_1", "component_2"]
    assert_allclose(
        ours.abs(), np.abs(PCA(2).fit_transform((frame - frame.mean()) / frame.std())), atol=1e-9
    )


def test_dropping_correlated_columns():
    frame = LARGE.assign(cents=LARGE.spend * -100, Size_code=LARGE["size"].str.lower())
    prepared = fitted(frame, {"step": "drop_correlated"})
    assert set(prepared.preparation.sources) == {"balance", "bought", "cents", "size"}
    assert prepared.treatments["spend"] == ["dropped, as it repeats cents"]


def test_dates_count_days_to_a_stored_reference():
    frame = pd.DataFrame(
        {
            "joined": ["2024-01-01", "2024-01-21", None],
            "left": ["2024-01-05", "2024-01-31", "2024-01-31"],
        }
    ).astype("datetime64[s]")
    steps = (
        {"step": "impute", "columns": "joined", "value": 99},
        {"step": "formula", "name": "stay", "formula": "left - joined"},
    )
    prepared = fitted(frame, *steps)
    assert prepared.preparation.reference_date == "2024-01-31"
    result = output(prepared.preparation, frame[:1])
    assert result == {"days_since_joined": [30], "days_since_left": [26], "stay": [4]}
    assert output(prepared.preparation, frame)["days_since_joined"] == [30, 10, 99]
    assert applied(frame, reference_date="2024-02-01")["days_since_left"] == [27, 1, 1]


def test_a_formula_can_mend_a_date():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-01-11", "2024-01-21", None])})
    step = {"step": "formula", "name": "day", "formula": "coalesce(day, '2024-01-01')"}
    assert applied(frame, step) == {"days_since_day": [10, 0, 20]}
    with pytest.raises(InputError, match="2023 stands beside a date"):
        fitted(frame, {"step": "filter", "keep": "day > 2023"})


def test_a_filter_can_be_a_flag_and_a_misspelt_level_is_pointed_out():
    frame = pd.DataFrame({"x": [1, 2, 3], "paid": [True, False, True], "plan": ["free", "a", "b"]})
    assert applied(frame, {"step": "filter", "keep": "paid"})["x"] == [1, 3]
    assert (
        "Did you mean 'free'" in fitted(frame, {"step": "filter", "keep": "plan != 'fre'"}).notes[0]
    )


EVERY_STEP = [
    {"step": "filter", "keep": "spend > 1"},
    {"step": "formula", "name": "ratio", "formula": "balance / spend"},
    {"step": "formula", "name": "twice", "formula": "2 * spend"},
    {"step": "flag_outliers", "columns": "spend"},
    {"step": "clip", "columns": "ratio"},
    {"step": "drop_correlated"},
    {"step": "box_cox", "columns": "spend"},
    {"step": "yeo_johnson", "columns": "balance"},
    {"step": "pool"},
    {"step": "target_encode", "columns": "size", "target": "bought"},
    {"step": "impute"},
    {"step": "scale", "method": "robust"},
    {"step": "pca", "components": 3},
    {"step": "bin", "columns": "component_3"},
]


def test_row_order_column_order_and_batches_change_no_fitted_step():
    shuffled = LARGE.sample(frac=1, random_state=0).iloc[:, ::-1]
    first = fitted(LARGE, *EVERY_STEP, cuts=[]).preparation
    second = fitted(shuffled, *EVERY_STEP, cuts=[5, 2500]).preparation
    assert output(first, LARGE) == output(second, LARGE)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"step": "impute", "columns": "X"}, "Did you mean 'x'"),
        ({"step": "impute", "value": "none"}, "'x' holds numbers"),
        ({"step": "scale", "columns": "c"}, "'c' is not numeric"),
        ({"step": "pool", "columns": "x"}, "'x' is not categorical"),
        ({"step": "log", "offset": -1}, "goes down to 1.* yeo_johnson"),
        ({"step": "clip", "lower": 2, "upper": 1}, "Swap them"),
        ({"step": "ordinal", "columns": "c", "order": ["a", "z"]}, "'c' also has 'b'"),
        ({"step": "filter", "keep": "x > 100"}, "keeps no row"),
        ({"step": "filter", "keep": "x"}, "needs a comparison"),
        ({"step": "formula", "name": "y", "formula": "x * c"}, "'c' holds text such as 'a'"),
        ({"step": "formula", "name": "y", "formula": "x * 1e200"}, "too large"),
        ({"step": "pca"}, "at least 2 numeric columns"),
    ],
)
def test_mistakes(step, message):
    with pytest.raises(InputError, match=message):
        fitted(SMALL, step)


@pytest.mark.parametrize(
    ("levels", "expected"), [(["plus", "free"], "110"), (["plus", "Plus"], "010")]
)
def test_a_comparison_of_levels_does_not_depend_on_the_other_rows(levels, expected):
    step = {"step": "formula", "name": "is_plus", "formula": "plan == 'plus'"}
    preparation = fitted(pd.DataFrame({"plan": levels * 2}), step).preparation
    rows = pd.DataFrame({"plan": ["Plus", "plus", "free"]})
    assert "".join(output(preparation, rows)["is_plus"]) == expected
    assert "".join(output(preparation, rows[:1])["is_plus"]) == expected[0]

import numpy as np
import pandas as pd
import pytest

import pyclust
from pyclust.base.per_batch import PerBatch
from pyclust.explain.facts import FactFinder
from pyclust.explain.names import final_names, suggest_names
from pyclust.explain.segment_sample import SegmentSample
from pyclust.explain.words import Words
from pyclust.table.batches import Batches
from pyclust.table.convert import from_frame

RANDOM = np.random.default_rng(0)
GROUP = np.repeat([0, 1], [360, 240])
CUSTOMERS = pd.DataFrame(
    {
        "id": [f"C{number:03}" for number in RANDOM.permutation(600)],
        "tenure": RANDOM.normal(50 - 40 * GROUP, 4).round(),
        "bill": RANDOM.normal(30 + 60 * GROUP, 5).round(2),
        "InternetService": np.where(GROUP, "fibre", "copper"),
        "noise": RANDOM.normal(size=600).round(3),
        "churned": (RANDOM.random(600) < 0.1 + 0.4 * GROUP).astype(int),
    }
)
ROLES = {"id": "id", "describe": ["churned"]}


def finder_of(frame, labels):
    batches, labels = Batches([from_frame(frame)]), np.asarray(labels, np.int32)
    segments = batches.summarise_groups(PerBatch.held([labels]), labels.max() + 1)
    sample = SegmentSample.draw(batches, PerBatch.held([labels]), segments, batches.summary)
    return FactFinder(sample, Words(batches.summary, {}, None), list(frame))


def names_of(frame, labels):
    finder = finder_of(frame, labels)
    return suggest_names(finder.facts(range(max(labels) + 1)), finder)


def table_of(run, name):
    return pd.read_csv(run.path / f"tables/{name}.csv")


@pytest.mark.parametrize(
    ("column", "values", "names"),
    [
        ("MonthlyCharges", [10, 90], ["low monthly charges", "high monthly charges"]),
        ("tenure_months", [1, 9], ["short tenure", "long tenure"]),
        ("NumOrders", [1, 9], ["few orders", "many orders"]),
        ("age", [20, 70], ["younger", "older"]),
        ("Partner", ["No", "Yes"], ["no partner", "partner"]),
        ("is_active", [False, True], ["not active", "active"]),
        ("zone", ["1", "7"], ["zone 1", "zone 7"]),
        (
            "satisfaction_level",
            ["low", None],
            ["satisfaction level low", "satisfaction level blank"],
        ),
        ("income", [np.nan, 5], ["income blank", "income known"]),
        ("c", ["x" * 99, "长" * 99], ["x" * 35 + "…", "长" * 17 + "…"]),
    ],
)
def test_names_read_as_words(column, values, names):
    assert names_of(pd.DataFrame({column: [values[each] for each in GROUP]}), GROUP) == names


def test_segments_along_one_column_get_names_that_differ():
    labels = np.arange(1200) % 6
    names = names_of(pd.DataFrame({"x": RANDOM.normal(100 * labels, 5)}), labels)
    assert names[1:5] == [f"x near {100 * each}" for each in range(1, 5)]
    assert len(set(names)) == 6


def test_chance_gives_no_fact():
    frame = pd.DataFrame(RANDOM.normal(size=(600, 10))).add_prefix("x")
    assert names_of(frame.assign(c=RANDOM.choice(list("abc"), 600)), GROUP) == ["", ""]


def test_one_extreme_row_gives_no_fact():
    values = np.append(RANDOM.normal(size=599), 1e9)
    assert finder_of(pd.DataFrame({"x": values}), GROUP).facts([0, 1]) == [[], []]


def test_a_tiny_segment_of_a_large_table_is_sampled_and_described():
    labels = (np.arange(100_000) < 12).astype(int)
    frame = pd.DataFrame({"x": RANDOM.normal(50 * labels), "y": RANDOM.normal(size=100_000)})
    finder = finder_of(frame, labels)
    assert len(finder.sample.members[1]) == 12
    assert finder.sample.histograms("x", np.array([25])).round()[:2].tolist() == [
        [99_988, 0],
        [0, 12],
    ]
    assert names_of(frame, labels) == ["lower x", "high x"]


def test_pins_go_by_number_and_a_suggestion_gives_way():
    roster = final_names(["a", "b", "c", "c"], np.array([7, 0, 1, 2]), {0: "A"})
    assert roster.names == ["a (7)", "A", "c (1)", "c (2)"]
    named = roster.named(pd.DataFrame({"cluster": [1, 0, -1]}))
    assert named.to_numpy().tolist() == [[0, "A"], [7, "a (7)"], [-1, "Not assigned"]]


def test_facts_are_exact_and_in_the_units_of_the_file(write_spec):
    spec = write_spec(CUSTOMERS, data=ROLES, preprocess=[{"step": "scale"}])
    run = pyclust.run(spec, direct=True)
    assert set(run.summary["names"][1].split(", ")) == {"fibre", "short tenure", "high bill"}
    facts = table_of(run, "facts").set_index(["cluster", "column"])
    assert "noise" not in facts.index.get_level_values("column")
    means = CUSTOMERS[["bill", "churned"]].groupby(GROUP).mean()
    for column in means:
        assert facts["value"][:, column].tolist() == pytest.approx(means[column].tolist())
        assert facts["overall"][1, column] == pytest.approx(CUSTOMERS[column].mean())
    assert facts["fact"][1, "InternetService"] == "fibre: 100%, against 40% overall"
    described = table_of(run, "described").query("level == 1")
    assert described["value"].tolist() == pytest.approx(means["churned"].tolist())


def test_dates_stay_dates(write_spec):
    days = pd.to_timedelta(300 * GROUP + RANDOM.integers(-5, 6, 600), "D")
    table = pd.DataFrame({"last_order": pd.Timestamp("2024-01-15") + days})
    run = pyclust.run(write_spec(table, algorithm={"n_clusters": 2}), direct=True)
    assert run.summary["names"] == ["last order long ago", "recent last order"]
    assert table_of(run, "facts")["fact"][0].startswith("last order long ago: mean 2024-01-1")
    assert table_of(run, "typical_rows")["last_order"][0].startswith("2024-01-1")


def test_typical_rows_are_real_and_central(write_spec):
    steps = [{"step": "filter", "keep": "noise > -1"}]
    spec = write_spec(CUSTOMERS, data=ROLES, preprocess=steps, report={"typical_rows": 2})
    typical = table_of(pyclust.run(spec, direct=True), "typical_rows")
    assert typical["cluster"].tolist() == [0, 0, 1, 1]
    real = CUSTOMERS.set_index("id").loc[typical["id"]]
    assert typical[real.columns].to_numpy().tolist() == real.to_numpy().tolist()
    assert np.abs(typical["bill"] - [30, 30, 90, 90]).max() < 5


def test_real_rows_can_be_left_out(write_spec):
    run = pyclust.run(write_spec(CUSTOMERS, data=ROLES, report={"typical_rows": 0}), direct=True)
    assert not (run.path / "tables/typical_rows.csv").exists()
    page = run.report.read_text()
    assert not any(f">{each}<" in page for each in CUSTOMERS["id"])


def test_the_order_of_rows_and_columns_changes_nothing(write_spec):
    table = pd.concat([CUSTOMERS.assign(id=CUSTOMERS["id"] + copy) for copy in "ab"])
    runs = [
        pyclust.run(write_spec(each, data=ROLES), direct=True)
        for each in (table, table.sample(frac=1, random_state=1).iloc[:, ::-1])
    ]
    for name in ("facts", "typical_rows", "map", "map_axes"):
        pd.testing.assert_frame_equal(*(table_of(run, name) for run in runs))
    assert table_of(runs[0], "typical_rows")["id"].str.endswith("a").all()


def test_one_deciding_column_is_warned_of_and_shows_on_the_map(write_spec):
    table = (
        pd.DataFrame(RANDOM.normal(size=(600, 8))).add_prefix("x").assign(bill=CUSTOMERS["bill"])
    )
    run = pyclust.run(write_spec(table, algorithm={"n_clusters": 2}), direct=True)
    assert any("'bill' decides" in each for each in run.summary["warnings"])
    across = table_of(run, "map").groupby("cluster")["x"]
    assert across.max()[0] < across.min()[1]
    assert table_of(run, "map_axes")["high_end"][0] == "high bill"

    run = pyclust.run(write_spec(CUSTOMERS, data=ROLES), direct=True)
    assert not any("decides" in each for each in run.summary["warnings"])


def test_pinned_names_reach_every_file(write_spec):
    spec = write_spec(CUSTOMERS, data=ROLES, names={0: "Regulars", 9: "Ghosts"})
    run = pyclust.run(spec, direct=True)
    for name in ("labels.csv", "report.html", "rules.sql", "tables/sizes.csv", "tables/rules.csv"):
        assert "Regulars" in (run.path / name).read_text()
    assert any("no segment 9 ('Ghosts')" in each for each in run.summary["warnings"])
    assert pyclust.run(run.path / "spec.yaml", direct=True).summary["names"] == run.summary["names"]


@pytest.mark.parametrize("names", [{0: "Big", 1: "big"}, {1: "Not assigned"}])
def test_one_name_for_two_is_refused(write_spec, names):
    with pytest.raises(pyclust.InputError, match=r"line \d+: .* names both .* and segment 1"):
        pyclust.run(write_spec(CUSTOMERS, names=names), direct=True)


def test_groups_of_bare_nodes_are_named_after_their_hubs(write_spec):
    edges = pd.DataFrame(
        [
            (f"{team}{one}", f"{team}{other}")
            for team, size in (("a", 30), ("b", 20))
            for one in range(size)
            for other in range(size)
            if one != other and (4 in (one, other) or (one + other) % 3)
        ],
        columns=["source", "target"],
    )
    spec = write_spec(edges, data={"kind": "edges"}, algorithm={"method": "roundtrip"})
    assert pyclust.run(spec, direct=True).summary["names"] == ["around a4", "around b4"]
    nameless = pyclust.run(spec, direct=True, overrides=["report.typical_rows=0"])
    assert nameless.summary["names"] == ["group (0)", "group (1)"]


def test_columns_may_have_the_names_of_our_own(write_spec):
    table = CUSTOMERS[["tenure", "bill", "noise"]].set_axis(["row", "cluster", "label"], axis=1)
    typical = table_of(pyclust.run(write_spec(table), direct=True), "typical_rows")
    real = table.iloc[typical["row (in the file)"] - 1]
    assert typical["cluster (in the data)"].tolist() == real["cluster"].tolist()

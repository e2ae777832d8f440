import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import pyclust

SPECS = Path(__file__).parents[2] / "specs"
RANDOM = np.random.default_rng(0)
IS_RICH = np.arange(900) < 300
TABLE = pd.DataFrame(
    {
        "income": np.where(
            IS_RICH, RANDOM.uniform(9000, 30_000, 900), RANDOM.uniform(800, 1900, 900)
        ).round(2),
        "age": RANDOM.normal(45, 10, 900).round(1),
        "lost": RANDOM.choice(["no", "yes"], 900),
    }
)


def table_of(result, name):
    return pd.read_csv(result.path / f"tables/{name}.csv")


def test_the_shoppers_get_suggested_segments_and_have_no_gaps(tmp_path):
    result = pyclust.run(SPECS / "shoppers.yaml", direct=True, out=tmp_path / "run")
    assert 3 <= result.summary["n_clusters"] <= 8
    assert table_of(result, "rules")["share"].min() > 0.05
    assert set(table_of(result, "splits")["kind"]) == {"convenience"}
    assert "order_value" in (result.path / "tree.dot").read_text()
    assert json.loads((result.path / "tree.json").read_text())["nodes"][0]["rows"] == 4000
    assert "The tree" in result.report.read_text()

    auto = ["algorithm.n_clusters=auto"]
    result = pyclust.run(
        SPECS / "shoppers.yaml", direct=True, out=tmp_path / "auto", overrides=auto
    )
    assert result.summary["n_clusters"] == 1
    assert "No natural gaps found" in result.report.read_text()


@pytest.mark.parametrize(
    "steps", [[], ["log"], ["impute", "scale"], ["box_cox", "clip"], ["log", "pca"]]
)
def test_rules_keep_the_units_of_the_file(write_spec, steps):
    table = TABLE.assign(income=TABLE["income"].mask(np.arange(900) >= 700))
    spec = write_spec(
        table,
        algorithm={"method": "recursive", "max_depth": 1},
        preprocess=[{"step": each} for each in steps],
    )
    result = pyclust.run(spec, direct=True)
    assert table_of(result, "splits")["condition"][0].startswith("income < 5000")
    labels = pd.read_csv(result.path / "labels.csv")["cluster"]
    assert pyclust.load(result.path).predict(table).tolist() == labels.tolist()


def test_every_option_runs_from_a_spec_and_repeats(write_spec):
    options = {
        "method": "recursive",
        "fill": {"age": 40},
        "formulas": {"per year": "income / age"},
        "target": "lost",
        "never_log": "income",
        "flag_outliers": True,
    }
    scale = {"step": "scale", "groups": {"money": {"columns": ["income", "per year"], "weight": 3}}}
    result = pyclust.run(write_spec(TABLE, algorithm=options, preprocess=[scale]), direct=True)
    assert not any("no effect" in each for each in result.summary["warnings"])
    assert table_of(result, "columns").set_index("column")["role"]["lost"] == "described"
    labels = pd.read_csv(result.path / "labels.csv")
    assert (
        pyclust.load(result.path).predict(TABLE.drop(columns="lost")).tolist()
        == labels["cluster"].tolist()
    )
    again = pyclust.run(result.path / "spec.yaml", direct=True)
    assert pd.read_csv(again.path / "labels.csv").equals(labels)


@pytest.mark.parametrize("method", ["recursive", "twostep"])
def test_names_stay_text_in_rules_and_pictures(write_spec, method):
    name = "=<script>$收入$ & \\"
    result = pyclust.run(
        write_spec(TABLE.rename(columns={"income": name}), algorithm={"method": method}),
        direct=True,
    )
    assert "<script>" not in result.report.read_text()
    assert table_of(result, "rules")["rule"].str.contains(name, regex=False).any()
    assert not table_of(result, "rules")["rule"].str.startswith("=").any()
    if method == "recursive":
        assert name in "".join(ElementTree.parse(result.path / "tree.svg").getroot().itertext())


def test_the_command_explains_a_column_of_labels(cli):
    arguments = "rules", SPECS / "data/penguins.csv", "--labels", "species", "--max-rules", 3
    code, output, _ = cli(*arguments, "--ignore", "island")
    assert code == 0
    assert [line.split(":")[0] for line in output.splitlines()] == [
        "APPROXIMATE",
        "Adelie",
        "Chinstrap",
        "Gentoo",
    ]
    assert "THEN 'Chinstrap'" in cli(*arguments, "--sql", "postgres")[1]
    code, _, error = cli(*arguments, "--ignore", "iland")
    assert (code, error) == (2, "Error: There is no column 'iland'. Did you mean 'island'?\n")


def test_a_scale_step_does_not_hide_a_skew(write_spec):
    table = TABLE.assign(visits=RANDOM.lognormal(0, 1.2, 900))
    spec = write_spec(table, algorithm={"method": "recursive"}, preprocess=[{"step": "scale"}])
    columns = table_of(pyclust.run(spec, direct=True), "columns").set_index("column")
    assert "on a log scale" in columns["treatment"]["visits"]

import subprocess
import sys
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import agreement

SPECS = Path(__file__).parents[2] / "specs"
TABLE, _ = generated.mixed(300, numbers=3, categories=1, clusters=2)


def test_init_writes_a_spec_that_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd_names = {"x0": "no", "x1": "a: b #1", "c0": "two words"}
    table = TABLE.rename(columns=odd_names).assign(ID=np.arange(300) * 3, **{"010": "same"})
    table.to_csv("My Shop.csv", index=False)

    assert cli("init", "My Shop.csv", "--out", "specs/shop.yaml")[0] == 0
    text = Path("specs/shop.yaml").read_text()
    assert "id: ID" in text
    assert "- '010'  # is constant" in text
    assert cli("validate", "specs/shop.yaml")[1].endswith(
        "is valid: 300 rows, 4 columns to cluster on.\n"
    )

    code, output, _ = cli("run", "specs/shop.yaml", "--direct", "--set", "algorithm.n_clusters=3")
    assert code == 0
    assert output.splitlines()[1].startswith("3 segments in 300 rows")
    assert Path(output.split("Report: ")[1].strip()).is_file()

    code, _, errors = cli("init", "My Shop.csv", "--out", "specs/shop.yaml")
    assert (code, "exists already" in errors) == (2, True)
    assert Path("specs/shop.yaml").read_text() == text


@pytest.mark.parametrize("command", [["validate"], ["run", "--direct"]])
@pytest.mark.parametrize(
    ("table", "blocks", "message"),
    [
        (TABLE, {"algorithm": {"n_cluster": 3}}, "line 7: There is no setting 'n_cluster'"),
        (TABLE, {"algorithm": {"n_clusters": 0}}, "line 7: algorithm.n_clusters should be"),
        (TABLE, {"data": {"path": "gone.csv"}}, "line 4: There is no file gone.csv"),
        (
            TABLE,
            {"data": {"id": "x00"}},
            "line 5: table.csv has no column 'x00'. Did you mean 'x0'?",
        ),
        (TABLE, {"data": {"numeric": ["c0"]}}, "'c0' should hold numbers, but has 'v"),
        (
            TABLE,
            {"preprocess": [{"step": "scale", "columns": ["z"]}]},
            "line 8: There is no column 'z'",
        ),
        (TABLE, {"algorithm": {"mode": "classic", "distance": "euclidean"}}, "categories in 'c0'"),
        (TABLE, {"data": {"path": "~nobody-here/t.csv"}}, "There is no file"),
        (TABLE[:0], {}, "table.csv: It has no rows"),
        (TABLE.assign(x1=[1, np.inf] * 150), {}, "table.csv: Column 'x1' holds infinity in row 2"),
    ],
)
def test_a_mistake_gives_one_message_and_no_run(cli, write_spec, command, table, blocks, message):
    code, output, errors = cli(*command, write_spec(table, **blocks))
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not Path("runs").exists()


def test_mistakes_in_the_arguments(cli, write_spec):
    spec = write_spec(TABLE)
    for arguments, message in [
        (["run", "gone.yaml"], "There is no spec file gone.yaml"),
        (["run", spec, "--drect"], "--drect"),
        (["run", spec, "--direct", "--out", "."], "a run never replaces anything"),
        (["run", spec, "--direct", "--out", "table.csv/run"], "which is a file"),
    ]:
        code, _, errors = cli(*arguments)
        assert (code, message in errors) == (2, True)


def test_the_examples(cli, tmp_path):
    assert (
        "\n4 segments"
        in cli("run", SPECS / "customers.yaml", "--direct", "--out", tmp_path / "a")[1]
    )
    assert cli("run", SPECS / "penguins.yaml", "--direct", "--out", tmp_path / "b")[0] == 0
    species = pd.read_csv(SPECS / "data/penguins.csv").species
    assert agreement(species, pd.read_csv(tmp_path / "b/labels.csv").cluster) > 0.9


def test_importing_and_direct_runs_leave_prefect_and_the_environment_alone(tmp_path):
    program = f"""
import os, sys
before = dict(os.environ)
import pyclust, pyclust.cli.main
assert not {{"pandas", "numpy", "prefect"}} & set(sys.modules)
pyclust.run({str(SPECS / "penguins.yaml")!r}, direct=True)
assert "prefect" not in sys.modules and dict(os.environ) == before
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)

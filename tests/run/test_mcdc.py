import json
from pathlib import Path

import generated
import pandas as pd
import pytest
from helpers import agreement

import pyclust

SPECS = Path(__file__).parents[2] / "specs"


def test_the_fleet_has_its_three_levels(tmp_path):
    result = pyclust.run(SPECS / "fleet.yaml", direct=True, out=tmp_path / "run")
    fleet, levels = (
        pd.read_csv(SPECS / "data/fleet.csv"),
        pd.read_csv(result.path / "tables/levels.csv"),
    )
    assert result.summary["warnings"] == []
    assert levels.filter(like="level_").nunique().tolist() == [12, 4, 2]
    for level, name in enumerate(["model", "architecture", "tier"]):
        assert agreement(fleet[name], levels[f"level_{level}"]) > 0.97
    assert "How the levels nest" in result.report.read_text()


@pytest.mark.parametrize("options", [{}, {"refine": False}, {"n_clusters": 1}, {"n_clusters": 20}])
@pytest.mark.parametrize("clusters", [pytest.param(1, marks=pytest.mark.slow), 3])
def test_a_run_says_what_it_did_and_repeats(write_spec, clusters, options):
    table = generated.mixed(900, 4, 4, clusters=clusters)[0].assign(
        town=[f"<t{n % 40}>" for n in range(900)]
    )
    result = pyclust.run(
        write_spec(table, algorithm={"method": "mcdc", "max_values": 32, **options}), direct=True
    )
    labels, page = pd.read_csv(result.path / "labels.csv"), result.report.read_text()
    assert "were cut into bins" in page
    assert "31 levels kept, and 9 pooled" in page
    assert "<t1" not in page
    json.loads((result.path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert pyclust.load(result.path).predict("table.csv").tolist() == labels["cluster"].tolist()
    again = pyclust.run(result.path / "spec.yaml", direct=True)
    assert pd.read_csv(again.path / "labels.csv").equals(labels)

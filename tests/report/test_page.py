import re
from xml.etree import ElementTree

import generated
import numpy as np
import pandas as pd
import pytest

import pyclust
from pyclust.base.wording import clipped
from pyclust.report.grid import outline

TABLE = generated.mixed(600, numbers=4, categories=2, clusters=3)[0]
METHODS = ["twostep", "roundtrip", "mcdc", "recursive"]


def sections_of(run):
    return re.findall(r'<section id="(\w+)"', run.report.read_text())


def test_sections_come_in_order_and_can_be_selected(write_spec):
    run = pyclust.run(write_spec(TABLE, data={"describe": ["c0"]}), direct=True)
    assert " ".join(sections_of(run)) == (
        "rows segments profiles importance map described counts evidence rules"
    )
    assert not (run.path / "charts").exists()

    spec = write_spec(TABLE.assign(same=1), report={"sections": ["rules", "rows"]})
    run = pyclust.run(spec, direct=True)
    assert sections_of(run) == ["rows", "rules"]
    assert f"verdict {run.summary['verdict']}" in run.report.read_text()
    assert "is constant" in run.report.read_text().split("<section")[0]


@pytest.mark.parametrize("method", METHODS)
def test_chart_files_stand_alone_and_markup_stays_text(write_spec, method):
    name, levels = "</svg>$x$", np.array(["<script>", "=1+1", "_年\x07"])
    groups = np.arange(300) % 3
    table = pd.DataFrame(
        {name: groups * 9 + TABLE["x0"][:300] / 9, "c": levels[groups], "d": groups}
    )
    spec = write_spec(
        table,
        algorithm={"method": method, "n_clusters": 3},
        names={0: "<b>$a$ & co"},
        report={"charts": ["svg", "png"] if method == "recursive" else "svg"},
    )
    run = pyclust.run(spec, direct=True)
    assert not re.search(r"<script|<b>\$|</svg>\$", run.report.read_text())
    texts = {
        path.stem: list(ElementTree.parse(path).getroot().itertext())
        for path in run.path.glob("charts/*.svg")
    }
    assert {"sizes", "counts", "map", "importance", "profiles"} <= set(texts)
    assert "0 · <b>$a$ & co" in texts["map"]
    assert name in texts["importance"]
    assert {"<script>", "=1+1"} <= set(texts["profiles"])
    pictures = list(run.path.glob("charts/*.png"))
    assert {path.stem for path in pictures} == (set(texts) if method == "recursive" else set())
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in pictures)


@pytest.mark.parametrize(("numbers", "segments"), [(100, 15), (0, 100)])
@pytest.mark.slow
def test_the_page_stays_under_three_megabytes(write_spec, numbers, segments):
    """The map's points are all that grows with the rows, and this many rows reach their limit."""
    table = generated.mixed(4500, max(numbers, 1), 100 - numbers, levels=8, clusters=segments)[0]
    table = table.rename(columns=lambda name: f"{name} {'long name ' * 20}")
    spec = write_spec(
        table,
        data={"describe": list(table)[-45:]},
        algorithm={"n_clusters": segments, "mode": "classic"},
        evidence={"resamples": 0},
    )
    run = pyclust.run(spec, direct=True)
    assert run.summary["n_clusters"] == segments
    assert len(pd.read_csv(run.path / "tables/map.csv")) < 4000
    assert run.report.stat().st_size < 3e6


def test_a_histogram_by_hand():
    assert outline(np.array([0, 1, 0.001])) == "M0 30V30h1V0h1V29h1V30z"


def test_text_is_clipped_by_its_width():
    assert [clipped(each, 5) for each in ("abcde", "abcdef", "年齢", "年齢層")] == [
        *("abcde", "abcd…", "年齢", "年齢…")
    ]


@pytest.mark.parametrize(
    ("method", "heading"), [("twostep", "Jump"), ("roundtrip", "Salience"), ("recursive", "Added")]
)
def test_the_table_of_counts_explains_its_headings(write_spec, method, heading):
    spec = write_spec(TABLE, algorithm={"method": method}, evidence={"resamples": 0})
    page = pyclust.run(spec, direct=True).report.read_text()
    assert re.search(rf'<p class="note">[^<]*{heading} (is|compares) ', page)


@pytest.mark.parametrize("resamples", [0, 1])
def test_the_baseline_has_a_column_only_if_it_was_measured(write_spec, resamples):
    run = pyclust.run(write_spec(TABLE, evidence={"resamples": resamples}), direct=True)
    assert ("Shuffled columns" in run.report.read_text()) == bool(resamples)

"""Markup and formulas in a user's text are shown as they are, wherever a run puts them."""

import csv
import json
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from browser import needs_chromium, opened
from markdown_it import MarkdownIt
from playwright.sync_api import expect
from services import artifacts_of, lasting

import pyclust
from pyclust.workflow.artifacts import as_markdown

TAG = "<blink>a</blink>"  # no page or chart has this element of its own
ESCAPE_CODE = "\x1b[31mred"
LINKS = "[a](b) www.a.test a@a.test http://a.test"
COLUMNS = [TAG, "=2+2", f"**b** {LINKS}", f"$\\x$ {ESCAPE_CODE}"]
LEVELS = ["=1+1", '"><blink>', "[/bold]\x1b[2J", "<r>&</r>", "http://a.test", "{=A1}"]
NAMES = [f"=3+3 {TAG}", f"[red]{ESCAPE_CODE} **b** $\\x$ http://a.test"]
TITLE = f"</title>{TAG}"


@pytest.fixture
def spec_for(write_spec):
    """Three groups that every column shows, so that the run has to speak of all of them."""
    random = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [200, 150, 100])
    number, *categories = COLUMNS
    table = pd.DataFrame({number: 10 * group + random.normal(size=len(group))})
    for name in categories:
        strays = random.random(len(group)) < 0.05
        table[name] = np.take(LEVELS, np.where(strays, random.integers(3, 6, len(group)), group))
    table["@id"] = [f"=A{row}" for row in range(len(group))]
    table[f"{TAG} _c_ {LINKS}"] = "constant"  # for a warning that names it

    return lambda method="twostep": write_spec(
        table,
        data={"id": "@id"},
        algorithm={"method": method, "n_clusters": 3},
        names=dict(enumerate(NAMES)),
        report={"title": TITLE, "excel": True, "charts": "svg"},
    )


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data


def svg_text(document):
    root = ElementTree.fromstring(document)  # which also refuses control characters
    assert not [each for each in root.iter() if each.tag.endswith("blink")]
    return "".join(root.itertext())


@pytest.mark.parametrize("method", ["twostep", "roundtrip", "mcdc", "recursive"])
def test_in_the_files_of_a_run(spec_for, method):
    result = pyclust.run(spec_for(method), direct=True)

    page = Page(result.report.read_text())
    assert not {"blink", "script"} & set(page.tags)
    assert [each for each in (TITLE, TAG, NAMES[0], *LEVELS[:2]) if each not in page.text] == []
    notebook = Page(result._repr_html_())
    assert (list(notebook.tags), notebook.text) == (["iframe"], "")
    assert Page(notebook.tags["iframe"]["srcdoc"]).text == page.text

    assert TAG in "".join(svg_text(each.read_bytes()) for each in result.path.rglob("*.svg"))

    cells = {
        cell
        for path in result.path.rglob("*.csv")
        for line in csv.reader(path.read_text().splitlines(keepends=True))
        for cell in line
    }
    assert {"'=1+1", "'=2+2", "'@id", "'=A7", f"'{NAMES[0]}", TAG} <= cells
    assert [each for each in cells if each.startswith(("=", "@"))] == []

    book = openpyxl.load_workbook(result.path / "report.xlsx")
    cells = [cell for sheet in book for line in sheet for cell in line]
    assert [each for each in cells if each.data_type == "f" or each.hyperlink] == []
    assert {"=1+1", "=2+2", *LEVELS[3:], NAMES[0], TITLE} <= {each.value for each in cells}


def test_in_the_terminal(spec_for, cli):
    spec = spec_for()
    shown = [
        cli("run", spec, "--direct"),
        cli("validate", spec),
        cli("init", "table.csv"),
        cli("rules", "table.csv", "--labels", "=2+2", "--ignore", TAG),
        cli("validate", spec, "--set", "data.id=gone"),
        cli("validate", spec, "--set", "data.numeric=['=2+2']"),
    ]
    assert [code for code, *_ in shown] == [0, 0, 0, 0, 2, 2]
    assert [text for _, *texts in shown for text in texts if "\x1b" in text] == []
    assert all(name.replace("\x1b", " ") in shown[0][1] for name in NAMES)


@pytest.mark.parametrize(
    "text", [TAG, LINKS, "# a", "1. a", "@a `b` ![c](d) &amp; ~~e~~ \\", "a | b", "_高_ *价*"]
)
def test_in_markdown(text):
    page = Page(MarkdownIt("commonmark").render(as_markdown(text)))
    assert (list(page.tags), page.text.strip()) == (["p"], text)


def test_in_prefects_artifacts(spec_for):
    pyclust.run(spec_for(), out="marked")
    found = artifacts_of("marked")
    summary = Page(MarkdownIt("commonmark").render(found["summary"].data))
    assert set(summary.tags) == {"h2", "h3", "p", "strong", "ul", "li"}
    assert f"{TAG} _c_ {LINKS}" in summary.text
    assert [each["name"] for each in json.loads(found["segments"].data)][:2] == NAMES
    assert NAMES[0] in svg_text(b64decode(found["sizes"].data.split(",")[1]))


@pytest.mark.slow
@needs_chromium
def test_in_prefects_ui(spec_for, monkeypatch):
    monkeypatch.setenv("PYCLUST_HOME", str(Path("home").resolve()))
    with lasting("ui") as (_, address):
        pyclust.run(spec_for(), out="marked")
        found = artifacts_of("marked")
        with opened() as tab:
            for key, kind, text in (
                ("summary", "markdown", f"{TAG} _c_ {LINKS}"),
                ("segments", "table", NAMES[0]),
                ("segments", "table", "**b** $\\x$ http://a.test"),
            ):
                tab.page.goto(f"{address}/artifacts/artifact/{found[key].id}")
                shown = tab.page.get_by_test_id(f"{kind}-display")
                expect(shown).to_contain_text(text)
                assert shown.locator("blink, em, a[href*='a.test'], img").count() == 0

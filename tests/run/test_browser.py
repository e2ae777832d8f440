"""The report in a real browser, by itself and in a notebook."""

from pathlib import Path

import nbclient
import nbformat
import pytest
from browser import needs_chromium, opened

import pyclust

SPECS = Path(__file__).parents[2] / "specs"


@needs_chromium
@pytest.mark.parametrize("example", ["customers", "shapes", "calls", "fleet", "shoppers"])
@pytest.mark.slow
def test_each_methods_report_opens_offline_and_fits_a_phone(example, tmp_path):
    result = pyclust.run(SPECS / f"{example}.yaml", direct=True, out=tmp_path / "run")
    with opened(result.report.as_uri()) as tab:
        assert result.summary["names"][0] in tab.page.inner_text("body")
        for width in (1200, 400):
            tab.page.set_viewport_size({"width": width, "height": 800})
            assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
            tab.page.evaluate(
                "for (const each of document.querySelectorAll('details')) each.open = 1"
            )
            assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
    assert (tab.requests, tab.errors) == ([result.report.as_uri()], [])


@needs_chromium
@pytest.mark.slow
def test_the_comparison_opens_offline_and_leads_to_the_report(tmp_path):
    result = pyclust.run(SPECS / "compare.yaml", direct=True, out=tmp_path / "run")
    address = (result.path / "comparison.html").as_uri()
    with opened(address) as tab:
        assert "8 results compared" in tab.page.inner_text("body")
        tab.page.set_viewport_size({"width": 400, "height": 800})
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 400
        tab.page.click("footer a")
        assert result.summary["names"][0] in tab.page.inner_text("body")
    assert (tab.requests, tab.errors) == ([address, result.report.as_uri()], [])


@needs_chromium
def test_the_framed_report_keeps_its_styles_and_links_to_itself(tmp_path):
    result = pyclust.run(SPECS / "penguins.yaml", direct=True, out=tmp_path / "run")
    with result.report.open("a") as page:
        page.write('<a id="end" href="#end">the end</a>')
    host = tmp_path / "notebook.html"
    host.write_text(f'<meta charset="utf-8">{result._repr_html_()}')
    with opened(host.as_uri()) as tab:
        frame = tab.page.frames[1]
        frame.click("#end")
        assert result.summary["names"][0] in frame.inner_text("body")
        assert frame.evaluate("scrollY") > 0
        assert tab.page.evaluate("document.styleSheets.length") == 0
        assert tab.page.get_attribute("iframe", "sandbox") == ""
    assert (tab.requests, tab.errors) == ([host.as_uri()], [])


@pytest.mark.parametrize("direct", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_notebook_displays_the_result(direct, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.chdir(tmp_path)
    call = f"pyclust.run({str(SPECS / 'penguins.yaml')!r}, direct={direct})"
    cells = ["import asyncio, pyclust", call, f"await asyncio.sleep(0)\n{call}"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook)
    for cell in notebook.cells[1:]:
        [output] = cell.outputs
        assert output.data["text/html"].startswith("<iframe")
        assert output.data["text/plain"].startswith("<RunResult: 3 segments in 344 rows, verdict")

import re
import runpy
from pathlib import Path

import pytest

import pyclust

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_spec_reference_is_current():
    reference = runpy.run_path(ROOT / "scripts/spec_reference.py")["reference"]()
    assert (ROOT / "docs/spec.md").read_text() == reference + "\n", "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    (tmp_path / "specs").symlink_to(ROOT / "specs")
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
    for block in re.findall(r"```yaml\n(preprocess:.*?)```", text, re.DOTALL):
        Path("steps.yaml").write_text(
            Path("specs/customers.yaml").read_text().replace("data/", "specs/data/") + block
        )
        assert pyclust.run("steps.yaml", direct=True).summary["n_clusters"] > 1
    links = re.findall(r"\]\(([^):#]+)[)#]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []

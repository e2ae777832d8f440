"""What `pyclust.run` returns."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from pyclust.base.wording import counted

_VERDICTS = {"clear": "Clear structure", "weak": "Weak structure", "none": "No real structure"}


def verdict_line(summary: dict[str, Any]) -> str:
    return f"{_VERDICTS[summary['verdict']]}. {summary['verdict_reason']}"


@dataclass(frozen=True, repr=False)
class RunResult:
    path: Path
    summary: dict[str, Any]  # as in summary.json
    columns: list[str]  # all that were read or computed
    from_cache: list[str]  # the steps that were not done again

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def verdict(self) -> str:
        """In words, with its reason."""
        return verdict_line(self.summary)

    @property
    def count(self) -> str:
        """Such as "4 segments in 3,000 rows"."""
        summary = self.summary
        return f"{counted(summary['n_clusters'], 'segment')} in {counted(summary['rows'], 'row')}"

    def __repr__(self) -> str:
        return f"<RunResult: {self.count}, verdict {self.summary['verdict']!r}, at {self.path}>"

    def _repr_html_(self) -> str | None:
        """For notebooks. In a frame, the page's styles and the notebook's do not mix."""
        if not self.report.is_file():
            return None
        # Without a base of its own, a link within the page would load the notebook into the frame.
        page = self.report.read_text(encoding="utf-8").replace(
            "</title>", '</title><base href="about:srcdoc">', 1
        )
        return (
            f'<iframe title="pyclust report" sandbox srcdoc="{escape(page)}" '
            'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
        )

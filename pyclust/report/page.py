"""The pages. Each is one HTML file that needs no network and runs no script."""

from functools import partial
from typing import get_args

from pyclust.evaluate.baseline import Baseline
from pyclust.evaluate.drift import Drift
from pyclust.explain.roster import Roster
from pyclust.report.cards import Card
from pyclust.report.content import ReportContent
from pyclust.report.drift_phrases import bin_names
from pyclust.report.grid import profile_lines
from pyclust.report.options import Section
from pyclust.report.phrases import fact_values
from pyclust.report.templating import render

# More is not read, and the page would grow without bound. The run's tables have all of it.
_MOST_SEGMENTS = 20
_MOST_COLUMNS = 40
_MOST_LISTED = 100

_CRITERIA_HEADINGS = {
    "added": "Added",
    "between": "Columns between",
    "within": "Columns within",
    "change": "Change",
    "change_ratio": "Ratio of changes",
    "distance_ratio": "Ratio of distances",
    "gain": "Gain",
    "jump": "Jump",
    "margin": "Over the next",
    "overlap": "Overlap",
}


def render_pages(content: ReportContent) -> dict[str, str]:
    """By file name."""
    pages = {"report.html": render_report(content)}
    if content.comparison:
        pages["comparison.html"] = render("comparison_page.html", content=content)
    return pages


def render_report(content: ReportContent) -> str:
    choice, meaning = content.clustering.choice, content.meaning
    labels = content.profiles.labels[:_MOST_SEGMENTS]
    headings = {choice.criterion: choice.title, **_CRITERIA_HEADINGS}
    return render(
        "report.html",
        content=content,
        sections=_sections(content),
        roster=content.roster,
        meaning=meaning,
        charts=content.charts,
        choice=choice,
        segments=len(content.names),
        labels=labels,  # of the segments that are shown in full
        rows=content.profiles.rows(),
        shares=content.profiles.shares(),
        card_of=partial(Card.of, content),
        fact_values=partial(fact_values, meaning),
        profile_lines=partial(profile_lines, meaning, labels=labels),
        criteria_headings={
            name: text for name, text in headings.items() if name in choice.criteria
        },
        most_columns=_MOST_COLUMNS,
        most_listed=_MOST_LISTED,
    )


def render_drift(drift: Drift, roster: Roster, baseline: Baseline, **about: object) -> str:
    return render(
        "drift_page.html",
        drift=drift,
        roster=roster,
        baseline=baseline,
        bin_names=bin_names,
        most_listed=_MOST_LISTED,
        most_shown=_MOST_COLUMNS,
        **about,
    )


def _sections(content: ReportContent) -> dict[Section, str]:
    """Those that were asked for and have something to show, with their names in the contents."""
    meaning, is_split = content.meaning, len(content.names) > 1
    sections: dict[Section, tuple[str, object]] = {
        "rows": ("Data", True),
        "segments": ("Segments", True),
        "profiles": ("Profiles", meaning.inputs),
        "importance": ("Importance", content.clustering.importance.any()),
        "map": ("Map", meaning.map),
        "described": ("Described only", meaning.described),
        "counts": ("How many", True),
        "evidence": ("Evidence", not content.evidence.measures.empty or content.evidence.reference),
        "comparison": ("Comparison", content.comparison),
        "rules": ("Rules", content.rules and is_split),
        "changes": ("Changes", content.changes),
        "method": ("Method", content.graph or content.nesting or "tree" in content.charts),
    }
    return {
        name: sections[name][0]
        for name in get_args(Section)
        if name in content.options.sections and sections[name][1]
    }

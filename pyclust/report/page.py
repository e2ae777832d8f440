"""The report: one HTML file that needs no network and runs no script."""

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from pyclust.base.version import __version__
from pyclust.base.wording import counted, listed
from pyclust.explain.profiles import segment_name
from pyclust.methods.importance import column_importance
from pyclust.report import charts, graph_charts, nesting_charts
from pyclust.report.content import ReportContent
from pyclust.report.formats import colour_of, number, percent
from pyclust.report.grid import profile_lines

# A wider or longer grid is not read. The run's tables have all of it.
_MOST_SEGMENTS = 20
_MOST_COLUMNS = 40
_MOST_LISTED = 50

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


def render_report(content: ReportContent) -> str:
    templates = Environment(
        loader=PackageLoader("pyclust.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        colour=colour_of,
        counted=counted,
        missing=pd.isna,
        number=number,
        percent=percent,
        listed=listed,
        segment_name=segment_name,
    )

    choice, importance = content.clustering.choice, content.clustering.importance
    # The grid also has the columns that a step has replaced by others.
    profiled = [
        name
        for name in column_importance(content.profiles.segments).index
        if name not in content.described
    ]
    axes = sorted(profiled, key=lambda name: name not in content.table.numbers)[:2]
    headings = {choice.criterion: choice.title, **_CRITERIA_HEADINGS}
    return templates.get_template("report.html").render(
        content=content,
        version=__version__,
        choice=choice,
        sizes=list(content.profiles.sizes().itertuples()),
        segment_limit=min(_MOST_SEGMENTS, len(content.profiles.labels)),
        importance=importance.iloc[:_MOST_COLUMNS],
        hidden_columns=len(profiled) > _MOST_COLUMNS,
        input_lines={
            name: profile_lines(content.profiles, name) for name in profiled[:_MOST_COLUMNS]
        },
        described_lines={name: profile_lines(content.profiles, name) for name in content.described},
        criteria_headings={
            name: text for name, text in headings.items() if name in choice.criteria
        },
        criterion_curve=charts.criterion_curve(choice),
        scatter=charts.scatter(content.table, axes, content.labels) if axes else None,
        tree=content.tree_picture,
        icicle=_icicle(content),
        stage_curves=content.nesting
        and nesting_charts.stage_curves(content.nesting.tables["stages"]),
        most_columns=_MOST_COLUMNS,
        k_curves=content.graph and graph_charts.k_curves(content.graph),
        most_listed=_MOST_LISTED,
        most_points=charts.MOST_POINTS,
    )


def _icicle(content: ReportContent) -> str | None:
    if content.graph and len(content.profiles.labels) > 1:
        hierarchy, name = content.graph.hierarchy, nesting_charts.salience_name
        return nesting_charts.icicle(hierarchy, content.labels, name)
    if content.nesting and len(content.nesting.hierarchy.table) > 1:
        hierarchy = content.nesting.hierarchy
        return nesting_charts.icicle(
            hierarchy, content.labels, lambda _, count: counted(count, "group")
        )
    return None

"""The charts that every report has."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.clustering import CountChoice
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.report.canvas import GREY, INK, chart, element
from pyclust.report.formats import colour_of
from pyclust.table.columns import Column, Numbers, Table

MOST_POINTS = 2000
_LEAST_POINTS_PER_SEGMENT = 20
_MOST_LEVEL_TICKS = 10
_MOST_COUNTS_SPREAD = 30


def criterion_curve(choice: CountChoice) -> str:
    values = choice.criteria[choice.criterion]
    with chart(6, 3.6) as (axes, svg):
        axes.plot(values.index, values, color=GREY, marker="o", markersize=4, linewidth=1.2)
        for count, word, fill in (
            (choice.chosen, "chosen", colour_of(0)),
            (choice.runner_up, "runner-up", "white"),
        ):
            if count is not None and np.isfinite(values[count]):
                point = (count, values[count])
                axes.plot(*point, "o", markersize=10, color=colour_of(0), markerfacecolor=fill)
                axes.annotate(word, point, xytext=(7, 8), textcoords="offset points", color=INK)
        axes.xaxis.set_major_locator(MaxNLocator(15, integer=True, min_n_ticks=1))
        remark = " (lower is better)" if choice.is_cost else ""
        axes.set(xlabel="Segments", ylabel=f"{choice.title}{remark}")
    return element(svg)


def scatter(table: Table, names: Sequence[str], labels: Integers) -> str:
    """Rows by one or two columns. With one, the segments are spread along the other axis."""
    random = np.random.default_rng(0)
    rows = _points(labels, random)
    with chart(9, 5) as (axes, svg):
        places = [
            _place(axis, name, table.columns[name].take(rows), random)
            for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False)
        ]
        if len(places) == 1:
            places.append(labels[rows] + random.uniform(-0.3, 0.3, len(rows)))
            axes.set(ylabel="Segment", yticks=np.unique(labels[rows])[:30])
        for label in np.unique(labels[rows]):
            x, y = (place[labels[rows] == label] for place in places)
            axes.plot(
                x, y, "o", markersize=3.5, markeredgewidth=0, alpha=0.65, color=colour_of(label)
            )
    return element(svg)


def _points(labels: Integers, random: np.random.Generator) -> Integers:
    """A random choice of rows in which even the smallest segment shows."""
    sizes = np.bincount(labels + 1)
    chances = np.maximum(
        MOST_POINTS / len(labels), _LEAST_POINTS_PER_SEGMENT / np.maximum(sizes, 1)
    )
    return np.flatnonzero(random.random(len(labels)) < chances[labels + 1])


def _place(axis: Axis, name: str, column: Column, random: np.random.Generator) -> Floats:
    axis.set_label_text(textwrap.shorten(name, 60))
    if isinstance(column, Numbers):
        values = column.values.astype(np.float64)
        # A few whole numbers would hide each other.
        is_count = not np.any(values % 1 > 0) and len(np.unique(values)) <= _MOST_COUNTS_SPREAD
        return values + random.uniform(-0.3, 0.3, len(values)) * is_count
    codes, places = np.unique(column.codes, return_inverse=True)
    if len(codes) <= _MOST_LEVEL_TICKS:
        levels = [column.levels[code] if code >= 0 else BLANK_LEVEL for code in codes]
        axis.set_ticks(range(len(codes)), [textwrap.fill(level[:36], 14) for level in levels])
    else:
        axis.set_ticks([])
    return places + random.uniform(-0.3, 0.3, len(places))

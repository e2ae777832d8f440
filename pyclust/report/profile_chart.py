"""The top of the segment-by-column grid, as a picture for a slide. The page draws its own."""

import textwrap
from functools import partial

import numpy as np

from pyclust.base.wording import clipped, width_of
from pyclust.explain.meaning import Meaning
from pyclust.explain.roster import Roster
from pyclust.report.canvas import GREY, Axes, Chart
from pyclust.report.formats import colour_of
from pyclust.report.grid import Cell, Line, profile_lines

_MOST_COLUMNS, _MOST_SEGMENTS = 10, 15
# In inches, which are also the chart's units.
_NAME_WIDTH, _CELL_WIDTH, _HEADING_HEIGHT, _GAP = 3.4, 1.4, 0.6, 0.14
_HISTOGRAM_HEIGHT, _LEVEL_HEIGHT = 0.55, 0.22
_OVERALL_COLOUR = "#d5dbe3"


def profile_chart(meaning: Meaning, columns: list[str], roster: Roster) -> Chart:
    labels = range(min(len(roster.names), _MOST_SEGMENTS))
    draw = partial(_draw, meaning, columns[:_MOST_COLUMNS], roster, labels)
    # The height follows from the lines, which are not worked out before they are drawn.
    return Chart("Each segment over all rows, in grey", (_left(len(labels)), 1), draw)


def _left(label: int) -> float:
    return _NAME_WIDTH + (label + 1) * _CELL_WIDTH


def _draw(meaning: Meaning, columns: list[str], roster: Roster, labels: range, axes: Axes) -> None:
    colours = [colour_of(roster.number(label)) for label in labels]
    for label, title in enumerate(["All rows", *map(roster.title, labels)], -1):
        letters = 18 * len(title) // width_of(title)
        lines = textwrap.fill(clipped(title, 80), letters, max_lines=3, placeholder=" …")
        axes.text(_left(label), _HEADING_HEIGHT - 0.05, lines, va="bottom", size=8, weight="bold")
    top = _HEADING_HEIGHT
    for name in columns:
        axes.axhline(top, color=_OVERALL_COLOUR, linewidth=0.6)
        top += _GAP / 2
        title = meaning.words.dates.get(name, name)
        axes.text(0.05, top + 0.03, clipped(title, 22), va="top", size=9)
        for line in profile_lines(meaning, name, labels):
            height = _HISTOGRAM_HEIGHT if line.is_histogram else _LEVEL_HEIGHT
            label_style = {"va": "top", "ha": "right", "size": 8, "color": GREY}
            axes.text(_NAME_WIDTH - 0.1, top + 0.04, clipped(line.label, 24), label_style)
            cells = zip([line.overall, *line.segments], [None, *colours], strict=True)
            for label, (cell, colour) in enumerate(cells, -1):
                _cell(axes, line, cell, colour, _left(label), top)
            top += height
        top += _GAP / 2
    axes.figure.set(layout_engine="none", figheight=top)
    axes.set(position=(0, 0, 1, 1), xlim=(0, _left(len(labels))), ylim=(top, 0))
    axes.axis("off")


def _cell(axes: Axes, line: Line, cell: Cell, colour: str | None, left: float, top: float) -> None:
    width = _CELL_WIDTH - 0.2
    layers = [(line.overall, _OVERALL_COLOUR, 1.0), *([(cell, colour, 0.7)] if colour else [])]
    for each, fill, alpha in layers:
        if line.is_histogram:
            floor = top + _HISTOGRAM_HEIGHT
            edges = left + np.linspace(0, width, len(each.heights) + 1)
            tops = floor - np.r_[each.heights, 0] * (_HISTOGRAM_HEIGHT - 0.2)
            axes.fill_between(edges, tops, floor, step="post", color=fill, alpha=alpha, lw=0)
        else:
            span = left + 0.42, each.heights[0] * (width - 0.42)
            inset = 0.03 if alpha == 1 else 0.07
            axes.broken_barh([span], (top + inset, _LEVEL_HEIGHT - 2 * inset), color=fill, lw=0)
    weight = "bold" if cell.is_striking else "normal"
    axes.text(left, top + 0.05, cell.text, va="top", size=8, weight=weight)

"""The charts that every method has."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np
import pandas as pd

from pyclust.base.wording import clipped, width_of
from pyclust.explain.roster import Roster
from pyclust.explain.segment_map import Axis, SegmentMap
from pyclust.methods.clustering import NOISE, CountChoice
from pyclust.report.canvas import GREY, INK, Axes, Chart, whole_ticks
from pyclust.report.formats import colour_of, ink_on, percent

_MOST_BARS, _MOST_LETTERS = 50, 60
_MOST_BADGES = 30
_JITTER = 0.012  # of the width of the map


def legend_of(roster: Roster, labels: Sequence[int]) -> dict[str, str]:
    return {
        clipped(roster.title(label), _MOST_LETTERS): colour_of(roster.number(label))
        for label in labels
    }


def criterion_curve(choice: CountChoice) -> Chart:
    return Chart("The criterion for each count", (5.4, 3.4), partial(_draw_criterion, choice))


def _draw_criterion(choice: CountChoice, axes: Axes) -> None:
    values = choice.criteria[choice.criterion]
    axes.plot(values.index, values, color=GREY, marker="o", markersize=4, linewidth=1.2)
    for count, word, fill in (
        (choice.chosen, "chosen", colour_of(0)),
        (choice.runner_up, "runner-up", "white"),
    ):
        if count is not None and np.isfinite(values[count]):
            axes.plot(count, values[count], "o", ms=10, color=colour_of(0), mfc=fill, label=word)
    if np.isfinite(values[choice.chosen]):
        axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), handletextpad=0.1)
    whole_ticks(axes)
    axes.locator_params("y", nbins=5)
    remark = " (lower is better)" if choice.is_cost else ""
    axes.set(xlabel="Segments", ylabel=f"{choice.title}{remark}")


def size_bars(shares: pd.Series, roster: Roster) -> Chart:
    """`shares` is by label."""
    colours = [colour_of(roster.number(label)) for label in shares.index]
    return _bars("Share of the rows", shares.rename(roster.title), shares.map(percent), colours)


def importance_bars(importance: pd.Series) -> Chart:
    return _bars("Column importance", importance, importance.map("{:.2f}".format), [colour_of(0)])


def _bars(title: str, values: pd.Series, texts: pd.Series, colours: list[str]) -> Chart:
    values, texts = values.iloc[:_MOST_BARS], texts.iloc[:_MOST_BARS]
    return Chart(title, (8, 0.3 + 0.3 * len(values)), partial(_draw_bars, values, texts, colours))


def _draw_bars(values: pd.Series, texts: pd.Series, colours: list[str], axes: Axes) -> None:
    places = range(len(values))
    axes.bar_label(axes.barh(places, values, 0.7, color=colours), list(texts), padding=4)
    axes.set_yticks(places, [clipped(name, _MOST_LETTERS) for name in values.index], color=INK)
    axes.set(xticks=[], ylim=(len(values) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)


def map_chart(segment_map: SegmentMap, roster: Roster) -> Chart:
    legend = legend_of(roster, sorted(set(segment_map.points["cluster"])))
    return Chart("Map of the segments", (6.6, 5), partial(_draw_map, segment_map, roster), legend)


def _draw_map(segment_map: SegmentMap, roster: Roster, axes: Axes) -> None:
    points, random = segment_map.points.astype({"x": float, "y": float}), np.random.default_rng(0)
    if points.duplicated().mean() > 0.1:  # they would hide each other
        spans = np.ptp(points[["x", "y"]].to_numpy(), axis=0)
        points[["x", "y"]] += random.normal(0, _JITTER, (len(points), 2)) * spans
    if len(segment_map.axes) == 1:
        points["y"] = random.uniform(size=len(points))
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)

    for label, own in points.groupby("cluster"):
        number = roster.number(label)
        colour = colour_of(number)
        axes.plot(own["x"], own["y"], "o", markersize=3.6, mew=0, alpha=0.6, color=colour)
        if NOISE < label < _MOST_BADGES and len(roster.names) > 1:
            # On one of its rows, since the middle of a ring is not in the ring.
            offsets = (own[["x", "y"]] - own[["x", "y"]].median()) / points[["x", "y"]].std()
            x, y = own[["x", "y"]].iloc[np.square(offsets).sum(axis=1).argmin()]
            badge = {"boxstyle": "circle", "facecolor": colour, "edgecolor": "white"}
            style = {"ha": "center", "va": "center", "size": 9, "weight": "bold"}
            axes.text(x, y, str(number), color=ink_on(colour), bbox=badge, **style)  # type: ignore[arg-type]

    for drawn, axis in zip((axes.xaxis, axes.yaxis), segment_map.axes, strict=False):
        drawn.set_label_text(_axis_label(axis))
        if axis.column is None:
            drawn.set_ticks([])


def _axis_label(axis: Axis) -> str:
    if axis.column is not None:
        return clipped(axis.column, _MOST_LETTERS)
    fitting = [
        text
        for text in accumulate(axis.high_end, "{}, {}".format)
        if width_of(text) <= _MOST_LETTERS
    ]
    return f"{fitting[-1]}  →" if fitting else ""

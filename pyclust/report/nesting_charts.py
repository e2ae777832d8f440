"""The charts of groups inside groups, and of MCDC's competition."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from pyclust.base.wording import counted
from pyclust.explain.roster import Roster
from pyclust.methods.graph.hierarchy import NO_GROUP, Hierarchy
from pyclust.report.canvas import Axes, Chart, whole_ticks
from pyclust.report.charts import legend_of
from pyclust.report.formats import colour_of, ink_on

_GROUP_COLOUR = "#d5dbe3"
_LEAST_SHARE_DRAWN, _LEAST_SHARE_NAMED = 0.001, 0.025
_NEARLY_ALL = 0.9


def icicle(
    hierarchy: Hierarchy, members: pd.DataFrame, roster: Roster, name: Callable[[float, int], str]
) -> Chart:
    """Each group is a bar as wide as its rows, under the group that holds it.

    `members` has the `rows` of each innermost `group` and `segment`. `name` gets a level's
    scale and its count of groups.
    """
    groups = hierarchy.table
    depths = {NO_GROUP: -1}
    for group in groups.itertuples():
        depths[group.id] = depths[group.parent] + 1
    groups = groups.assign(
        depth=groups["id"].map(depths), segment=groups["id"].map(_segments(hierarchy, members))
    )
    levels = groups.groupby("depth")["scale"].agg(["first", "size"])
    names = list(map(name, levels["first"], levels["size"], strict=True))
    return Chart(
        "How the groups nest",
        (9, 0.9 + 0.45 * len(names)),
        partial(_draw_icicle, groups, names, roster),
        legend_of(roster, range(len(roster.names))),
    )


def _draw_icicle(groups: pd.DataFrame, names: list[str], roster: Roster, axes: Axes) -> None:
    next_start = {NO_GROUP: 0.0}
    total = groups["size"][groups["parent"] == NO_GROUP].sum()
    bars: list[list[tuple[float, float]]] = [[] for _ in names]
    colours: list[list[str]] = [[] for _ in names]
    for group in groups.itertuples():
        start, share = next_start[group.parent], group.size / total
        next_start[group.id], next_start[group.parent] = start, start + share
        if share < _LEAST_SHARE_DRAWN:
            continue
        number = None if np.isnan(group.segment) else roster.number(int(group.segment))
        colour = _GROUP_COLOUR if number is None else colour_of(number)
        bars[group.depth].append((start, share))
        colours[group.depth].append(colour)
        if number is not None and share >= _LEAST_SHARE_NAMED:
            middle = start + share / 2, group.depth
            axes.text(*middle, str(number), color=ink_on(colour), ha="center", va="center")
    for depth, (spans, fills) in enumerate(zip(bars, colours, strict=True)):
        axes.broken_barh(spans, (depth - 0.43, 0.86), facecolor=fills, edgecolor="white", lw=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Rows with a segment")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)


def count_name(scale: float, groups: int) -> str:
    return counted(groups, "group")


def salience_name(scale: float, groups: int) -> str:
    return {0: "parted by a mixture", np.inf: "not linked"}.get(scale, f"salience {scale:.2f}")


def _segments(hierarchy: Hierarchy, rows: pd.DataFrame) -> pd.Series:
    """By group, the segment that has nearly all of its rows, if any has."""
    layers = []
    while not (rows := rows[rows["group"] != NO_GROUP]).empty:
        layers.append(rows)
        rows = rows.assign(group=hierarchy.table["parent"].to_numpy()[rows["group"]])
    counts = pd.concat(layers).groupby(["group", "segment"], as_index=False).sum()
    sizes = hierarchy.table["size"].to_numpy()[counts["group"]]
    return counts[counts["rows"] >= _NEARLY_ALL * sizes].set_index("group")["segment"]


def stage_curves(stages: pd.DataFrame) -> dict[str, Chart]:
    if stages.empty:
        return {}
    size = 5.4, 3.2
    return {
        "stages": Chart("The stages of each run", size, partial(_draw_stages, stages)),
        "stage_weights": Chart("The weight of each stage", size, partial(_draw_weights, stages)),
    }


def _draw_stages(stages: pd.DataFrame, axes: Axes) -> None:
    _draw_runs(axes, stages, "stage", "n_clusters")
    axes.set(xlabel="Stage", ylabel="Clusters left, per run")


def _draw_weights(stages: pd.DataFrame, axes: Axes) -> None:
    _draw_runs(axes, stages, "n_clusters", "weight")
    axes.set(xlabel="Clusters in the partition", ylabel="Its weight")
    axes.yaxis.set_major_formatter("{x:.1%}")


def _draw_runs(axes: Axes, stages: pd.DataFrame, across: str, up: str) -> None:
    for _, run in stages.groupby("run"):
        axes.plot(run[across], run[up], "o-", markersize=3, lw=1, alpha=0.55, color=colour_of(0))
    axes.set_ylim(0, None)
    whole_ticks(axes)

"""The charts of groups inside groups, and of MCDC's competition."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from pyclust.base.arrays import Integers
from pyclust.methods.graph.hierarchy import NO_GROUP, Hierarchy
from pyclust.report.canvas import chart, element
from pyclust.report.formats import colour_of

_GROUP_COLOUR = "#d5dbe3"
_LEAST_SHARE_DRAWN, _LEAST_SHARE_NAMED = 0.001, 0.025
_NEARLY_ALL = 0.9


def icicle(hierarchy: Hierarchy, labels: Integers, name: Callable[[float, int], str]) -> str:
    """Each group is a bar as wide as its rows, under the group that holds it.

    `name` gets a level's scale and its count of groups.
    """
    groups, segments = hierarchy.table, _segments(hierarchy, labels)
    depths = {NO_GROUP: -1}
    next_start = {NO_GROUP: 0.0}
    for group in groups.itertuples():
        depths[group.id] = depths[group.parent] + 1
    levels = groups.groupby(groups["id"].map(depths))["scale"].agg(["first", "size"])
    total = groups["size"][groups["parent"] == NO_GROUP].sum()
    with chart(9, 0.9 + 0.45 * len(levels)) as (axes, svg):
        for group in groups.itertuples():
            start, share = next_start[group.parent], group.size / total
            next_start[group.id], next_start[group.parent] = start, start + share
            if share < _LEAST_SHARE_DRAWN:
                continue
            depth, segment = depths[group.id], segments.get(group.id)
            colour = _GROUP_COLOUR if segment is None else colour_of(segment)
            axes.barh(depth, share, 0.86, start, color=colour, edgecolor="white", linewidth=0.8)
            if segment is not None and share >= _LEAST_SHARE_NAMED:
                axes.text(
                    start + share / 2, depth, segment, color="white", ha="center", va="center"
                )
        axes.set_yticks(levels.index, list(map(name, levels["first"], levels["size"])))
        axes.set(xlim=(0, 1), ylim=(len(levels) - 0.5, -0.5), xlabel="Rows with a segment")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    return element(svg)


def salience_name(scale: float, groups: int) -> str:
    return {0: "parted by a mixture", np.inf: "not linked"}.get(scale, f"salience {scale:.2f}")


def _segments(hierarchy: Hierarchy, labels: Integers) -> pd.Series:
    """By group, the segment that has nearly all of its rows, if any has."""
    rows = pd.DataFrame({"group": hierarchy.leaves, "segment": labels}).value_counts().reset_index()
    layers = []
    while not (rows := rows[rows["group"] != NO_GROUP]).empty:
        layers.append(rows)
        rows = rows.assign(group=hierarchy.table["parent"].to_numpy()[rows["group"]])
    counts = pd.concat(layers).groupby(["group", "segment"], as_index=False).sum()
    sizes = hierarchy.table["size"].to_numpy()[counts["group"]]
    return counts[counts["count"] >= _NEARLY_ALL * sizes].set_index("group")["segment"]


def stage_curves(stages: pd.DataFrame) -> list[str]:
    if stages.empty:
        return []
    figures = []
    for across, up, titles in (
        ("stage", "n_clusters", {"xlabel": "Stage", "ylabel": "Clusters left, per run"}),
        ("n_clusters", "weight", {"xlabel": "Clusters in the partition", "ylabel": "Its weight"}),
    ):
        with chart(6, 3.4) as (axes, svg):
            for _, run in stages.groupby("run"):
                axes.plot(
                    run[across],
                    run[up],
                    "o-",
                    markersize=3,
                    linewidth=1,
                    alpha=0.55,
                    color=colour_of(0),
                )
            axes.set(**titles, ylim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.xaxis.set_minor_locator(NullLocator())
            if up == "weight":
                axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
        figures.append(element(svg))
    return figures

"""The charts of a hierarchy, and of how the graphs change with K."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter, ScalarFormatter

from pyclust.base.arrays import Integers
from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.methods.graph.hierarchy import NO_GROUP, Hierarchy
from pyclust.report.canvas import GREY, INK, chart, element
from pyclust.report.formats import colour_of

_GROUP_COLOUR = "#d5dbe3"
_LEAST_SHARE_DRAWN, _LEAST_SHARE_NAMED = 0.001, 0.025


def icicle(hierarchy: Hierarchy, labels: Integers) -> str:
    """Each group is a bar as wide as its rows, under the group that holds it."""
    groups = hierarchy.table.sort_values("id")
    segments = np.full(len(groups) + 1, NO_GROUP)
    segments[hierarchy.leaves] = labels
    scales = list(dict.fromkeys(groups["scale"]))
    total = groups["size"][groups["parent"] == NO_GROUP].sum()
    next_start = {NO_GROUP: 0.0}
    with chart(9, 0.9 + 0.45 * len(scales)) as (axes, svg):
        for group in groups.itertuples():
            start, share = next_start[group.parent], group.size / total
            next_start[group.id], next_start[group.parent] = start, start + share
            if share < _LEAST_SHARE_DRAWN:
                continue
            depth, segment = scales.index(group.scale), segments[group.id]
            colour = _GROUP_COLOUR if segment == NO_GROUP else colour_of(segment)
            axes.barh(depth, share, 0.86, start, color=colour, edgecolor="white", linewidth=0.8)
            if segment != NO_GROUP and share >= _LEAST_SHARE_NAMED:
                axes.text(
                    start + share / 2, depth, segment, color="white", ha="center", va="center"
                )
        axes.set_yticks(range(len(scales)), [_salience_name(scale) for scale in scales])
        axes.set(xlim=(0, 1), ylim=(len(scales) - 0.5, -0.5), xlabel="Rows with a segment")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    return element(svg)


def _salience_name(scale: float) -> str:
    return {0: "parted by a mixture", np.inf: "not linked"}.get(scale, f"salience {scale:.2f}")


def k_curves(findings: GraphFindings) -> list[str]:
    table = findings.tables["k_diagnostics"]
    if table.empty:
        return []
    panels = {
        "Share": {
            "round_trip_share": "edges that are round trips",
            "isolated_share": "nodes without one",
        },
        "Components": {"round_trip_components": "of round trips", "strong_components": "strong"},
    }
    figures = []
    for title, curves in panels.items():
        with chart(6, 3.4) as (axes, svg):
            for index, (column, name) in enumerate(curves.items()):
                axes.plot(
                    table["k"],
                    table[column],
                    "o-",
                    markersize=4,
                    color=colour_of(index),
                    label=name,
                )
            _mark_k(axes, findings.k, list(table["k"]))
            if title == "Share":
                axes.set_ylim(-0.03, 1.03)
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            else:
                axes.set(yscale="log", ylim=(0.8, 3 * table[list(curves)].max(axis=None)))
                axes.yaxis.set_major_formatter("{x:,.0f}")
                axes.yaxis.set_minor_locator(NullLocator())
            axes.set_ylabel(title)
            axes.legend(
                frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), labelcolor=INK
            )
        figures.append(element(svg))
    return figures


def _mark_k(axes: Axes, k: int | None, ks: list[int]) -> None:
    axes.set(xscale="log", xlabel="K")
    axes.set_xticks([each for each in (1, 2, 3, 5, 10, 20, 50, 100, 200) if each <= max(ks)])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.xaxis.set_minor_locator(NullLocator())
    if k:
        axes.axvline(k, color=GREY, linestyle=":", linewidth=1)

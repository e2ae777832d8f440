"""The charts of how the graphs change with K."""

from functools import partial

import pandas as pd

from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.report.canvas import GREY, Axes, Chart
from pyclust.report.formats import colour_of

_SIZE = 5.4, 3.2


def k_curves(findings: GraphFindings) -> dict[str, Chart]:
    table, k = findings.tables["k_diagnostics"], findings.k
    if table.empty:
        return {}
    return {
        "round_trips": Chart("Round trips for each K", _SIZE, partial(_draw_shares, table, k)),
        "components": Chart("Components for each K", _SIZE, partial(_draw_components, table, k)),
    }


def _draw_shares(table: pd.DataFrame, k: int | None, axes: Axes) -> None:
    curves = {
        "round_trip_share": "edges that are round trips",
        "isolated_share": "nodes without one",
    }
    _draw_curves(axes, table, curves, k)
    axes.set(ylabel="Share", ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter("{x:.0%}")


def _draw_components(table: pd.DataFrame, k: int | None, axes: Axes) -> None:
    curves = {"round_trip_components": "of round trips", "strong_components": "strong"}
    _draw_curves(axes, table, curves, k)
    axes.set(ylabel="Components", yscale="log", ylim=(0.8, 3 * table[list(curves)].max(axis=None)))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()


def _draw_curves(axes: Axes, table: pd.DataFrame, curves: dict[str, str], k: int | None) -> None:
    for index, (column, name) in enumerate(curves.items()):
        axes.plot(table["k"], table[column], "o-", markersize=4, color=colour_of(index), label=name)
    axes.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    axes.set(xscale="log", xlabel="K")
    ticks = [each for each in (1, 2, 3, 5, 10, 20, 50, 100, 200) if each <= table["k"].max()]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    if k:
        axes.axvline(k, color=GREY, linestyle=":", linewidth=1)

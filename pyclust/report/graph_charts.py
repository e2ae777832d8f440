"""The charts of how the graphs change with K."""

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter, ScalarFormatter

from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.report.canvas import GREY, INK, chart, element
from pyclust.report.formats import colour_of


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

"""How the graphs change with K, and over time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from pyclust.base.arrays import Integers
from pyclust.base.execution import report_progress
from pyclust.methods.graph.components import strong_components
from pyclust.methods.graph.cores import peel
from pyclust.methods.graph.graphs import Graphs, NeighborGraphs, sources_of
from pyclust.methods.graph.hierarchy import rising_ks


def k_diagnostics(graphs: Graphs, ks: Sequence[int] | None = None) -> pd.DataFrame:
    """A line per K, by default for about ten of them, and fewer in a large graph.

    `distance_ratio` is the median K-th distance over the first, with its quartiles beside it. The
    shares are of the edges that are round trips, and of the nodes that have none.
    """
    lines, ks = [], rising_ks(graphs, ks)
    for done, k in enumerate(ks):
        report_progress("Comparing values of K", done / len(ks))
        out, round_trip = graphs.out(k), graphs.round_trip(k)
        line: dict[str, Any] = {"k": k}
        if isinstance(graphs, NeighborGraphs):
            ratios = graphs.distance_ratios(min(k, graphs.most_k))
            names = "distance_ratio", "lower_quartile", "upper_quartile"
            line.update(zip(names, np.quantile(ratios, [0.5, 0.25, 0.75]), strict=True))
        line["round_trip_share"] = round_trip.nnz / out.nnz
        line["isolated_share"] = np.mean(np.diff(round_trip.indptr) == 0)
        # In a symmetric graph the strong components are the ordinary ones, and quicker to find.
        for name, graph in (("strong_components", out), ("round_trip_components", round_trip)):
            line[name] = connected_components(graph, connection="strong", return_labels=False)
        lines.append(line | {"top_core": peel(round_trip).max()})
    return pd.DataFrame(lines)


def change_alarm(
    snapshots: Mapping[Any, Graphs] | Iterable[Graphs],
    k: int = 3,
    threshold: float = 0.5,
    min_size: int = 1,
) -> pd.DataFrame:
    """A line per snapshot: its strong components of at least `min_size` nodes, the relative
    `change` in their count, and whether that is above the threshold.

    `new_links` are its one-way edges between nodes that were in different components before. Rows
    are matched by name (a DataFrame's index), or else by position.
    """
    named = dict(snapshots if isinstance(snapshots, Mapping) else enumerate(snapshots))
    components = [(graphs, _large_components(graphs, k, min_size)) for graphs in named.values()]
    counts = pd.Series([labels.max() + 1 for _, labels in components], dtype=int)
    change = counts.diff().abs() / counts.shift().clip(lower=1)
    links = [_new_links(*before, now, k) for before, (now, _) in pairwise(components)]
    return pd.DataFrame(
        {
            "snapshot": list(named),
            "components": counts,
            "change": change,
            "new_links": pd.array([None, *links][: len(named)], "Int64"),
            "alarm": change > threshold,
        }
    )


def _large_components(graphs: Graphs, k: int, min_size: int) -> Integers:
    labels = strong_components(graphs.out(k))
    return np.where(np.bincount(labels)[labels] >= min_size, labels, -1)


def _new_links(before: Graphs, components: Integers, now: Graphs, k: int) -> int:
    known = pd.Series(components[before.nodes], before.names)
    known = known[~known.index.duplicated()]
    names = range(len(now.nodes)) if now.names is None else now.names
    former = now.per_node(known.reindex(names, fill_value=-1))
    one_way = now.one_way(k)
    sources, targets = former[sources_of(one_way)], former[one_way.indices]
    return int(np.count_nonzero((sources != targets) & (sources >= 0) & (targets >= 0)))

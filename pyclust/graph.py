"""Graph tools that work by themselves, or on the `graphs_` of a fitted `RoundTripKNN`.

A single graph is a square SciPy sparse matrix: entry (i, j) weighs the edge from i to j.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pyclust.base.errors import warn
from pyclust.base.options import checked
from pyclust.evaluate import checks
from pyclust.evaluate.checks import Check
from pyclust.methods.graph.components import strong_components
from pyclust.methods.graph.cores import core_numbers, roles
from pyclust.methods.graph.diagnostics import change_alarm, k_diagnostics
from pyclust.methods.graph.edges import edge_graphs
from pyclust.methods.graph.flow import (
    bridge_candidates,
    flow_weights,
    hubs,
    imbalance,
    pagerank,
    pagerank_edge_weights,
)
from pyclust.methods.graph.graphs import Graphs
from pyclust.methods.graph.hierarchy import Hierarchy, core_hierarchy, scale_hierarchy
from pyclust.methods.graph.quality import modularity, purity
from pyclust.methods.neighbors.nearest import take_in
from pyclust.methods.roundtrip.estimator import RoundTripKNN
from pyclust.methods.roundtrip.method import RoundTripMethod
from pyclust.methods.roundtrip.neighborhoods import find_neighborhoods
from pyclust.methods.roundtrip.options import NeighborOptions

__all__ = [
    "Check",
    "Graphs",
    "Hierarchy",
    "bridge_candidates",
    "change_alarm",
    "check_bridge",
    "check_known_groups",
    "check_stability",
    "core_hierarchy",
    "core_numbers",
    "edge_graphs",
    "flow_weights",
    "hubs",
    "imbalance",
    "k_diagnostics",
    "modularity",
    "neighbor_graphs",
    "pagerank",
    "pagerank_edge_weights",
    "purity",
    "roles",
    "scale_hierarchy",
    "strong_components",
]


def neighbor_graphs(X: Any, k: int | None = None, **options: Any) -> Graphs:
    """The graphs of a table, an array or a sparse matrix, for every K up to `k_max`.

    The options are those of `RoundTripKNN` that concern the distance, K and the search.
    """
    settings = checked(NeighborOptions, {"k": k, **options}).with_one_k()
    cloud, notes = take_in(X, settings)
    around = find_neighborhoods(cloud, settings)
    warn([*notes, *around.warnings])
    return around.graphs.in_row_order(X.index if isinstance(X, pd.DataFrame) else None)


def check_bridge(**options: Any) -> Check:
    """Whether `RoundTripKNN(**options)` keeps two generated discs apart that a few rows link."""
    return checks.bridge(checked(RoundTripMethod, options).resolved())


def check_known_groups(
    model: RoundTripKNN, groups: Mapping[str, Iterable[Any]], least_share: float = 1
) -> Check:
    """Whether one cluster holds each group, whose rows are given by index label or position."""
    graphs = model.graphs_
    names = pd.RangeIndex(len(model.labels_)) if graphs.names is None else graphs.names
    rows = {name: checks.rows_named(members, names) for name, members in groups.items()}
    return checks.known_groups(model.labels_, core_hierarchy(graphs), rows, least_share)


def check_stability(model: RoundTripKNN) -> Check:
    """Refits on 80% of the model's rows and adds the rest in batches. It passes if each batch
    changes the cluster, and the membership of the core, of under 5% of the old rows."""
    check_is_fitted(model, "model_")
    return checks.stability(model.clustering_)

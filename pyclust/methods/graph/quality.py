"""How well labels suit a graph, or known classes."""

from typing import Any

import numpy as np
import pandas as pd

from pyclust.base.errors import InputError
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.graphs import as_graph, one_per_node, sources_of


def modularity(graph: Any, labels: Any) -> float:
    """The directed modularity (Leicht and Newman, 2008). Each noise node is a group of its own."""
    graph = as_graph(graph)
    labels = one_per_node(labels, graph.shape[0], "labels")
    groups = pd.factorize(labels, use_na_sentinel=False)[0]
    groups = np.where(labels == NOISE, len(groups) + np.arange(len(groups)), groups)
    if not (total := graph.data.sum()):
        return 0.0
    inside = graph.data[groups[sources_of(graph)] == groups[graph.indices]].sum()
    outgoing, incoming = (np.bincount(groups, graph.sum(axis=axis) / total) for axis in (1, 0))
    return float(inside / total - (outgoing * incoming).sum())


def purity(labels: Any, classes: Any) -> float:
    """The share of rows that are of their cluster's commonest class. Noise counts as wrong, and
    rows without a class are left out."""
    if len(labels) != len(classes):
        raise InputError(f"There are {len(labels):,} labels, but {len(classes):,} classes.")
    rows = pd.DataFrame({"label": np.asarray(labels), "class": np.asarray(classes)}).dropna()
    if rows.empty:
        raise InputError("No row has a class.")
    counts = rows[rows["label"] != NOISE].value_counts()
    return float(counts.groupby(level="label").max().sum() / len(rows))

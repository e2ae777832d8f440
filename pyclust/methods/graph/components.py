"""Which nodes hang together."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pyclust.base.arrays import Integers
from pyclust.methods.clustering import ranks_by_size
from pyclust.methods.graph.graphs import as_graph


def strong_components(graph: Any) -> Integers:
    """A label per node, from 0 by falling size. In a component, each node can reach each other."""
    labels = connected_components(as_graph(graph), connection="strong")[1]
    return ranks_by_size(np.bincount(labels))[labels]


def linked(count: int, sources: Any, targets: Any) -> Integers:
    """A label for each of `count` items, shared by those that a chain of the pairs joins."""
    ends = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
    pairs = sparse.coo_array((np.ones(len(sources), bool), ends), (count, count))
    return connected_components(pairs, directed=False)[1]

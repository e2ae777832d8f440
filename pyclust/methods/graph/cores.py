"""Core numbers, and the roles that they give."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError
from pyclust.base.execution import workers
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.graphs import Graph, as_graph, one_per_node


def core_numbers(graph: Any) -> Integers:
    """Per node, the highest c for which it is in the c-core: the largest part of the graph in
    which every node has c partners. A partner is linked either way, and counts once."""
    return peel(undirected(graph))


def undirected(graph: Any) -> Graph:
    links = as_graph(graph).astype(bool)
    links = links + links.T
    links.setdiag(False)
    links.eliminate_zeros()
    return links


def peel(symmetric: Graph) -> Integers:
    """Of a graph that is known to be symmetric and to have no self-loops."""
    partners = symmetric.indices.astype(np.int32, copy=False)
    return _core.core_numbers(symmetric.indptr, partners, workers("Peeling the graph"))


def roles(
    cores: Integers,
    labels: Integers | None = None,
    names: Mapping[str, int] | None = None,
    core_order: int = 3,
) -> pd.Categorical:
    """A name for each core number.

    `names` gives the least core number of each role. Without it, a node is `isolated` at 0,
    `fringe` below `core_order`, `core` at the highest number in its cluster, and else `member`.
    """
    cores = np.asarray(cores)
    if names:
        ranked = sorted(names, key=names.__getitem__)
        least = [names[name] for name in ranked]
        if len(set(least)) < len(least):
            raise InputError("Two roles have the same core number. Give each its own.")
        codes = np.searchsorted(least, cores, "right") - 1
        return pd.Categorical.from_codes(codes, ranked, ordered=True)

    labels = (
        np.zeros(len(cores), int) if labels is None else one_per_node(labels, len(cores), "labels")
    )
    highest = pd.Series(cores).groupby(labels).transform("max").to_numpy()
    is_member = cores >= core_order
    codes = np.sum([cores > 0, is_member, is_member & (cores == highest) & (labels != NOISE)], 0)
    return pd.Categorical.from_codes(codes, ["isolated", "fringe", "member", "core"], ordered=True)

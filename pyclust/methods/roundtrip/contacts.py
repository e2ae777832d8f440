"""The nodes of an edge list as points."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pyclust.base.arrays import Flags
from pyclust.methods.graph.graphs import Graph
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.space import SparseSpace
from pyclust.methods.roundtrip.walks import links_of


def in_large_parts(graph: Graph, least_size: int) -> Flags:
    """The nodes of connected parts that could be a cluster or, if none could, of the largest."""
    parts = connected_components(graph, directed=False)[1]
    sizes = np.bincount(parts)
    return sizes[parts] >= min(least_size, sizes.max())


def by_contacts(graph: Graph) -> Cloud:
    """Nodes are alike if they have the same contacts, of which a busy one counts for less.

    A node is its own contact too, or two that write only to each other would have none in common.
    """
    links, volumes = links_of(graph)
    contacts = (links + 2 * sparse.eye_array(len(volumes))) * (1 + volumes) ** -0.5
    return SparseSpace.fit(contacts, "cosine").cloud(contacts)

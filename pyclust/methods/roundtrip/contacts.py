"""The nodes of an edge list as points."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pyclust.base.arrays import Flags
from pyclust.methods.graph.graphs import Graph
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.sparse_space import SparseSpace
from pyclust.methods.roundtrip.walks import links_of

_MOST_CONTACTS = 1000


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
    weights = (1 + volumes) ** -0.5
    # All who share a contact must be compared, which a hub would make quadratic. It says little.
    is_hub = np.diff(links.indptr) > _MOST_CONTACTS
    contacts = links * np.where(is_hub, 0, weights) + sparse.diags_array(2 * weights)
    return SparseSpace.fit(contacts, "cosine").cloud(contacts)

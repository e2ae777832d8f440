"""Two ways to see a graph's nodes as points, whose directions the cosine distance compares."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pyclust.base.arrays import Flags, Floats
from pyclust.methods.graph.graphs import Graph
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.space import SparseSpace

_WALK_STEPS, _WALK_COLUMNS = 4, 64


def in_large_parts(graph: Graph, least_size: int) -> Flags:
    """The nodes of connected parts that could be a cluster or, if none could, of the largest."""
    parts = connected_components(graph, directed=False)[1]
    sizes = np.bincount(parts)
    return sizes[parts] >= min(least_size, sizes.max())


def by_contacts(graph: Graph) -> Cloud:
    """Nodes are alike if they have the same contacts, of which a busy one counts for less.

    A node is its own contact too, or two that write only to each other would have none in common.
    """
    links, volumes = _links(graph)
    contacts = (links + 2 * sparse.eye_array(len(volumes))) * (1 + volumes) ** -0.5
    return SparseSpace.fit(contacts, "cosine").cloud(contacts)


def by_walks(graph: Graph, random: np.random.Generator) -> Cloud:
    """Nodes are alike if short walks from them end in the same places. This sees a community so
    large or sparse that few of its members share a contact.

    Random signals spread along the edges, which is a random projection of the walks' ends.
    """
    links, volumes = _links(graph)
    roots = np.sqrt(1 + volumes)
    step = Graph((links + sparse.eye_array(len(volumes))) / roots[:, None] / roots)
    signals = random.standard_normal((len(volumes), _WALK_COLUMNS))
    for _ in range(_WALK_STEPS):
        signals = step @ signals
    # Where all walks end in the long run tells no two nodes apart.
    signals -= np.outer(roots, np.einsum("i,ij->j", roots, signals) / (1 + volumes).sum())
    lengths = np.maximum(np.linalg.norm(signals, axis=1, keepdims=True), 1e-9)
    return Cloud((signals / lengths).astype(np.float32), on_sphere=True)


def _links(graph: Graph) -> tuple[Graph, Floats]:
    """Edges in either direction, in units of the mean edge, and each node's total."""
    links = (graph + graph.T) / graph.data.mean()
    return links, links.sum(axis=1)

"""A graph's nodes as short walks see them, and the tests that such clusters must pass."""

import numpy as np
from scipy import sparse

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.clustering import NOISE, relabel
from pyclust.methods.graph.components import linked
from pyclust.methods.graph.graphs import Graph, sources_of
from pyclust.methods.neighbors.cloud import Cloud, Points
from pyclust.methods.roundtrip.evidence import valley_along

CLEAR_GAIN = 0.05  # in modularity
_WALK_STEPS, _WALK_COLUMNS = 4, 64
_CHANCE_MARGIN = 0.15
_LEAST_VALLEY_SCORE = 3
_MOST_ROWS_TESTED = 5000


def by_walks(graph: Graph, random: np.random.Generator) -> Cloud:
    """Nodes are alike if short walks from them end in the same places. This sees a community so
    large or sparse that few of its members share a contact.

    Random signals spread along the edges, which is a random projection of the walks' ends.
    """
    links, volumes = links_of(graph)
    roots = np.sqrt(1 + volumes)
    step = sparse.csr_array((links + sparse.eye_array(len(volumes))) / roots[:, None] / roots)
    signals = random.standard_normal((len(volumes), _WALK_COLUMNS))
    for _ in range(_WALK_STEPS):
        signals = step @ signals
    # Where all walks end in the long run tells no two nodes apart.
    signals -= np.outer(roots, np.einsum("i,ij->j", roots, signals) / (1 + volumes).sum())
    lengths = np.maximum(np.linalg.norm(signals, axis=1, keepdims=True), 1e-9)
    return Cloud((signals / lengths).astype(np.float32), on_sphere=True)


def links_of(graph: Graph) -> tuple[Graph, Floats]:
    """Edges in either direction, in units of the mean edge, and each node's total."""
    links = (graph + graph.T) / graph.data.mean()
    return links, links.sum(axis=1)


def modularity_by_chance(nodes: int, k: int, dimension: float) -> float:
    """More than any cut of evenly spread rows reaches: the shorter the edges are beside the whole,
    the fewer of them a cut crosses."""
    return 1 - (k / nodes) ** (1 / dimension) + _CHANCE_MARGIN


def join_without_valley(points: Points, graph: Graph, labels: Integers) -> Integers:
    """Walks also cut up a continuum. Adjacent clusters stay apart only if the rows thin out on the
    line between their means."""
    count = labels.max() + 1
    ends = np.sort([labels[sources_of(graph)], labels[graph.indices]], axis=0).astype(np.int64)
    adjacent = np.unique((ends[0] * count + ends[1])[(ends[0] != ends[1]) & (ends[0] != NOISE)])
    members = [np.flatnonzero(labels == label) for label in range(count)]
    means = [points[nodes].mean(axis=0) for nodes in members]
    joined = []
    for first, second in zip(*np.divmod(adjacent, count), strict=True):
        step = (len(members[first]) + len(members[second])) // _MOST_ROWS_TESTED + 1
        direction = means[second] - means[first]
        lower, upper = (points[members[it][::step]] @ direction for it in (first, second))
        gap, spread = upper.mean() - lower.mean(), np.sqrt((lower.var() + upper.var()) / 2)
        places = (np.append(lower, upper) - lower.mean()) / gap if gap > 0 else np.empty(0)
        separation = gap / max(spread, gap / 20, 1e-30)
        if valley_along(places, np.ones(len(places)), separation) < _LEAST_VALLEY_SCORE:
            joined.append((first, second))
    return relabel(labels, linked(count, *np.reshape(joined, (-1, 2)).T))

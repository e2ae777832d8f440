"""Where a directed graph's weight gathers: PageRank, imbalance and bridges."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from pyclust.base.arrays import Floats
from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.methods.graph.graphs import Graph, as_graph, one_per_node, reweighted, sources_of

_TOLERANCE = 1e-10


def pagerank(graph: Any, damping: float = 0.85) -> Floats:
    """The share of its time that a walk along the weighted edges spends at each node. It jumps to
    a random node with the chance 1 - damping, and from a node without edges."""
    if not 0 < damping < 1:
        raise InputError(f"damping should be between 0 and 1, but it is {damping}.")
    graph = as_graph(graph)
    size, totals = graph.shape[0], graph.sum(axis=1)
    passed_on = np.divide(damping, totals, out=np.zeros(size), where=totals > 0)
    ranks = np.full(size, 1 / size)
    most_steps = math.ceil(math.log(_TOLERANCE / 2, damping))
    for step in range(most_steps):
        report_progress("Ranking nodes", step / most_steps)
        before, ranks = ranks, graph.T @ (ranks * passed_on)
        ranks += (1 - ranks.sum()) / size
        if np.abs(ranks - before).sum() < _TOLERANCE:
            break
    return ranks


def hubs(ranks: Floats, count: int = 20) -> pd.DataFrame:
    """The nodes with the highest PageRank."""
    nodes = np.argsort(-np.asarray(ranks), kind="stable")[:count]
    return pd.DataFrame({"node": nodes, "pagerank": np.asarray(ranks)[nodes]})


def pagerank_edge_weights(graph: Any, ranks: Floats | None = None) -> Graph:
    """From i to j: rank(j) * out-degree(j) / (rank(i) * in-degree(i)), with at least 1 for that."""
    graph = as_graph(graph)
    size = graph.shape[0]
    ranks = pagerank(graph) if ranks is None else one_per_node(ranks, size, "ranks")
    pulls = ranks * np.diff(graph.indptr)
    holds = ranks * np.maximum(np.bincount(graph.indices, minlength=size), 1)
    return reweighted(graph, pulls[graph.indices] / holds[sources_of(graph)])


def flow_weights(graph: Any, flows: Any = None, angles: Any = None) -> Graph:
    """Multiplies each edge by its two ends' flows, and by (1 + cos) / 2 of the difference between
    their angles, which are in degrees."""
    graph = as_graph(graph)
    size, sources, targets = graph.shape[0], sources_of(graph), graph.indices
    weights = graph.data.copy()
    if flows is not None:
        flows = _amounts(flows, size, "flows")
        weights *= flows[sources] * flows[targets]
    if angles is not None:
        radians = np.radians(one_per_node(angles, size, "angles"))
        if not np.isfinite(radians).all():
            raise InputError("The angles must not be blank.")
        weights *= (1 + np.cos(radians[sources] - radians[targets])) / 2
    return reweighted(graph, weights)


def imbalance(graph: Any, threshold: float = 0.5) -> pd.DataFrame:
    """Per node, incoming less outgoing weight: signed, absolute, and as a share of both together.

    A `sink` has a positive imbalance and a `source` a negative one. A node is `lopsided` if its
    share is beyond the threshold either way.
    """
    graph = as_graph(graph)
    incoming, outgoing = graph.sum(axis=0), graph.sum(axis=1)
    totals = incoming + outgoing
    signed = np.where(np.isclose(incoming, outgoing, rtol=1e-12, atol=0), 0, incoming - outgoing)
    shares = np.divide(signed, totals, out=np.zeros(len(totals)), where=totals > 0)
    kinds = pd.Categorical.from_codes(np.sign(signed).astype(int) + 1, ["source", "even", "sink"])
    return pd.DataFrame(
        {
            "incoming": incoming,
            "outgoing": outgoing,
            "imbalance": signed,
            "absolute_imbalance": np.abs(signed),
            "relative_imbalance": shares,
            "balance": kinds,
            "lopsided": np.abs(shares) > threshold,
        }
    )


def bridge_candidates(graph: Any, profiles: Any, share: float = 0.1) -> pd.DataFrame:
    """The top `share` of the sinks, by in-degree times how much they differ from the nodes they
    point to: the mean Jensen-Shannon divergence, in bits, of their profiles.

    `profiles` has a line of non-negative amounts per node. A line of zeros counts as even.
    """
    graph = as_graph(graph)
    size = graph.shape[0]
    amounts = _amounts(profiles, size, "profiles").reshape(size, -1)
    amounts = np.where(amounts.any(axis=1, keepdims=True), amounts, 1)
    shares = amounts / amounts.sum(axis=1, keepdims=True)

    sinks = np.flatnonzero(imbalance(graph)["imbalance"] > 0)
    onward = graph[sinks]
    lines, targets = sources_of(onward), onward.indices
    entropies = entr(shares).sum(axis=1)
    blended = sum(entr((column[sinks[lines]] + column[targets]) / 2) for column in shares.T)
    bits = (blended - (entropies[sinks[lines]] + entropies[targets]) / 2).clip(0) / np.log(2)
    divergences = np.bincount(lines, bits, len(sinks)) / np.maximum(np.diff(onward.indptr), 1)

    in_degrees = np.bincount(graph.indices, minlength=size)[sinks]
    table = pd.DataFrame({"node": sinks, "in_degree": in_degrees, "divergence": divergences})
    table["score"] = in_degrees * divergences
    best = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    return best.head(math.ceil(share * len(sinks)))


def _amounts(values: Any, nodes: int, what: str) -> Floats:
    amounts = one_per_node(values, nodes, what).astype(float)
    if not ((amounts >= 0) & (amounts < np.inf)).all():
        raise InputError(f"The {what} must not be negative or blank.")
    return amounts

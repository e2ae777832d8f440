"""A directed graph for every K, and the graphs that follow from it, as SciPy sparse matrices."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.errors import InputError, warn
from pyclust.base.execution import workers

type Graph = sparse.csr_array  # entry (i, j) is the weight of the edge from node i to node j

_ROWS_FOR_QUANTILES = 50_000


@dataclass(frozen=True, repr=False)
class Graphs(ABC):
    """Each method takes a K, by default `k`."""

    nodes: Integers  # of each row. Identical rows are one node.
    k: int | None
    names: pd.Index | None = field(default=None, kw_only=True)  # of the rows, if they have any

    @property
    @abstractmethod
    def size(self) -> int:
        """The count of nodes."""

    @property
    @abstractmethod
    def most_k(self) -> int: ...

    @abstractmethod
    def out(self, k: int | None = None) -> Graph:
        """From each node to its K nearest, or along its K heaviest edges."""

    def incoming(self, k: int | None = None) -> Graph:
        """The transpose of `out`."""
        return self.out(k).T.tocsr()

    def round_trip(self, k: int | None = None) -> Graph:
        """The edges of `out` that have one back."""
        out = self.out(k)
        return out.multiply(out.T.astype(bool)).tocsr()

    def one_way(self, k: int | None = None) -> Graph:
        """The edges of `out` that have none back."""
        return self.out(k) - self.round_trip(k)

    def at(self, k: int) -> tuple[Self, list[str]]:
        """With another default K, and a warning if that had to be lowered."""
        return replace(self, k=k), []

    def per_node(self, values: Any) -> Any:
        """From a value per row to one per node: that of its first row."""
        first_rows = np.empty(self.size, np.intp)
        first_rows[self.nodes[::-1]] = np.arange(len(self.nodes))[::-1]
        return np.asarray(values)[first_rows]

    def in_row_order(self, names: pd.Index | None) -> Graphs:
        """With the nodes in the order of their first rows: without copies, node i is row i."""
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.size:,} nodes, K up to {self.most_k}>"

    def _usable(self, k: int | None) -> int:
        if k is not None and (not isinstance(k, int | np.integer) or k < 1):
            raise InputError(f"K should be a whole number from 1, but it is {k!r}.")
        return int(k or self.k or self.most_k)


@dataclass(frozen=True, repr=False)
class NeighborGraphs(Graphs):
    """Every edge has weight 1."""

    neighbors: Integers  # a line per node, nearest first
    distances: Floats

    @property
    def size(self) -> int:
        return len(self.neighbors)

    @property
    def most_k(self) -> int:
        return self.neighbors.shape[1]

    def out(self, k: int | None = None) -> Graph:
        return self._graph(np.ones((self.size, self._usable(k)), bool))

    def round_trip(self, k: int | None = None) -> Graph:
        return self._graph(self._returns(self._usable(k)))

    def one_way(self, k: int | None = None) -> Graph:
        return self._graph(~self._returns(self._usable(k)))

    def at(self, k: int) -> tuple[Self, list[str]]:
        return replace(self, k=min(k, self.most_k)), self._lowering(k)

    def distance_ratios(self, k: int) -> Floats:
        """The K-th distance over the first, for all nodes or an even spread of many."""
        distances = self.distances[:: self.size // _ROWS_FOR_QUANTILES + 1]
        firsts, lasts = distances[:, [0, k - 1]].T.astype(float)
        return np.divide(lasts, firsts, out=np.ones_like(lasts), where=firsts > 0)

    def in_row_order(self, names: pd.Index | None) -> NeighborGraphs:
        nodes, old_nodes = pd.factorize(self.nodes)
        renumbered = np.argsort(old_nodes).astype(np.int32)
        return replace(
            self,
            nodes=nodes,
            names=names,
            neighbors=renumbered[self.neighbors[old_nodes]],
            distances=self.distances[old_nodes],
        )

    @cached_property
    def _ranks(self) -> Any:
        if not self.most_k:
            return self.neighbors
        return _core.round_trip_ranks(self.neighbors, self.most_k, workers("Finding round trips"))

    def _returns(self, k: int) -> Flags:
        return (self._ranks[:, :k] > 0) & (self._ranks[:, :k] <= k)

    def _graph(self, kept: Flags) -> Graph:
        targets = self.neighbors[:, : kept.shape[1]][kept]
        starts = np.zeros(self.size + 1, sparse.get_index_dtype(maxval=len(targets)))
        np.cumsum(np.count_nonzero(kept, axis=1), out=starts[1:])
        return sparse.csr_array((np.ones(len(targets)), targets, starts), (self.size, self.size))

    def _usable(self, k: int | None) -> int:
        wanted = super()._usable(k)
        warn(self._lowering(wanted), stacklevel=3)
        return min(wanted, self.most_k)

    def _lowering(self, k: int) -> list[str]:
        cause = "there are no more rows" if self.most_k == self.size - 1 else "that is k_max"
        return [f"K was lowered from {k} to {self.most_k}: {cause}."] if k > self.most_k > 0 else []


def as_graph(matrix: Any) -> Graph:
    """From any square matrix of weights. It may share the matrix's memory."""
    if isinstance(matrix, Graphs):
        raise InputError("Pass one graph, such as graphs.out() or graphs.round_trip().")
    graph = sparse.csr_array(matrix, dtype=float)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or not graph.shape[0]:
        raise InputError(f"A graph is a square matrix, but this has the shape {graph.shape}.")
    graph.check_format(full_check=True)
    least, greatest = graph.data.min(initial=1), graph.data.max(initial=1)
    if not (least >= 0 and greatest < np.inf):
        raise InputError("A graph's weights must be finite and not negative.")
    if least == 0:
        graph = graph.copy()
        graph.eliminate_zeros()
    return graph


def sources_of(graph: Graph) -> Integers:
    """Of each stored edge. `graph.indices` has their targets."""
    return np.arange(graph.shape[0], dtype=graph.indices.dtype).repeat(np.diff(graph.indptr))


def reweighted(graph: Graph, weights: Floats) -> Graph:
    return sparse.csr_array((weights, graph.indices.copy(), graph.indptr.copy()), graph.shape)


def one_per_node(values: Any, nodes: int, what: str) -> Any:
    values = np.asarray(values)
    if values.ndim == 0 or len(values) != nodes:
        raise InputError(
            f"There are {nodes:,} nodes, but {values.size:,} {what}. Identical rows are one node: "
            "`graphs.per_node(values)` turns values of rows into values of nodes."
        )
    return values

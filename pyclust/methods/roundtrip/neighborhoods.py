"""The distinct rows as nodes, and the one neighbour search that everything else reads."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.base.wording import counted
from pyclust.methods.graph.graphs import NeighborGraphs
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.search import Index, Neighbors
from pyclust.methods.roundtrip.options import (
    LEAST_NEIGHBORS,
    MOST_CHOSEN_K,
    MOST_NEIGHBORS,
    NeighborOptions,
)

LEAST_REACH = 5
_FEW_NODES = 5
_MOST_USUAL_NEIGHBORS = 48


@dataclass(frozen=True)
class Neighborhoods:
    index: Index  # its positions are the nodes
    nodes: Integers  # of each input row
    lists: Neighbors
    k: int
    warnings: list[str]

    @property
    def cloud(self) -> Cloud:
        return self.index.cloud

    @property
    def size(self) -> int:
        return len(self.lists.rows)

    @property
    def width(self) -> int:
        return self.lists.rows.shape[1]

    @property
    def reach(self) -> int:
        """K, as far as clustering can use it."""
        return min(self.width, max(LEAST_REACH, self.k))

    @cached_property
    def copies(self) -> Integers:
        return np.bincount(self.nodes)

    @cached_property
    def weights(self) -> Floats:
        """Repeating every row equally often changes nothing."""
        if self.size == len(self.nodes):
            return np.ones(self.size)
        return self.copies / np.median(self.copies)

    def least_weight(self, rows: int) -> float:
        """Of a cluster of so many rows. Copies alone do not make a few nodes a dense region."""
        return max(rows * self.weights[0] / self.copies[0], min(rows, _FEW_NODES))

    @property
    def graphs(self) -> NeighborGraphs:
        lists, unit = self.lists, self.cloud.unit
        distances = lists.distances if unit == 1 else lists.distances.astype(float) * unit
        return NeighborGraphs(self.nodes, self.k, lists.rows, distances)


def usual_width(nodes: int) -> int:
    return min(_MOST_USUAL_NEIGHBORS, round(3.3 * math.log2(nodes)), nodes - 1)


def find_neighborhoods(cloud: Cloud, options: NeighborOptions, seed: int = 0) -> Neighborhoods:
    examples, of_row = cloud.distinct()
    index, size = Index(cloud, examples), len(examples)
    node_of_example = np.empty(size, np.int32)
    node_of_example[of_row[index.order]] = np.arange(size, dtype=np.int32)

    k = options.k or math.ceil((options.target_density or 0) * size)
    widest_k = MOST_CHOSEN_K if options.roundtrip_density else _capped(k, options)
    lists = Neighbors.empty(size, 0, np.float32)
    if width := _width_for(widest_k, options, size):
        lists = index.among_positions(width, options.search, seed)
    if options.roundtrip_density and width:
        k = _k_for_density(lists, options.roundtrip_density)
        width = _width_for(_capped(k, options), options, size)
        rows, distances = lists.rows[:, :width].copy(), lists.distances[:, :width].copy()
        lists = replace(lists, rows=rows, distances=distances)

    usable_k = min(width, _capped(k, options) or max(LEAST_REACH, math.ceil(width / 2)))
    warnings = list(_lowerings(k, options, width, size))
    return Neighborhoods(index, node_of_example[of_row], lists, usable_k, warnings)


def _capped(k: int, options: NeighborOptions) -> int:
    return k if options.k else min(k, MOST_CHOSEN_K)


def _lowerings(k: int, options: NeighborOptions, width: int, size: int) -> Iterator[str]:
    if _capped(k, options) < k:
        yield f"The density asked for needs a K above {MOST_CHOSEN_K}, so K is {MOST_CHOSEN_K}."
    cause = (
        f"there are only {counted(size, 'distinct row')}" if width == size - 1 else "that is k_max"
    )
    for name, wanted in (("K", _capped(k, options)), ("k_max", options.k_max or 0)):
        if wanted > width:
            yield f"{name} was lowered from {wanted} to {width}: {cause}."


def _width_for(k: int, options: NeighborOptions, size: int) -> int:
    wanted = max(LEAST_NEIGHBORS, 2 * k) if k else usual_width(size)
    return min(options.k_max or wanted, MOST_NEIGHBORS, size - 1)


def _k_for_density(lists: Neighbors, share: float) -> int:
    size, width = lists.rows.shape
    ranks = _core.round_trip_ranks(lists.rows, width, workers("Finding round trips"))
    linked = np.bincount(ranks[ranks > 0], minlength=width + 1).cumsum()
    return max(1, int(np.searchsorted(linked, share * size * (size - 1))))

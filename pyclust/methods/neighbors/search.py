"""The neighbour search: which index suits a cloud, and when approximating pays."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.methods.neighbors.cloud import Cloud, Points, Terms

Search = Literal["auto", "exact", "approximate"]

LEAST_RECALL = 0.98
_STAGE = "Finding neighbours"
_MOST_TREE_COLUMNS = 6  # beyond this, tiles are faster than a kd-tree
_PROBED_ROWS = 2000
_LEAST_ROWS_TO_APPROXIMATE = 20_000
_LEAST_DESCENT_WIDTH = 32
_LEAST_BREADTH, _MOST_BREADTH = 12, 64
# Rough counts, for choosing between two searches. They must not be timings, which vary.
_USUAL_DESCENT_PAIRS = 3000  # per row


@dataclass(frozen=True)
class Neighbors:
    """A line per query, nearest first."""

    rows: Integers
    distances: Floats
    recall: float | None = None  # if they are approximate: the share of true ones on some rows

    @classmethod
    def empty(cls, lines: int, count: int, precision: type) -> Neighbors:
        return cls(np.empty((lines, count), np.int32), np.empty((lines, count), precision))


class Index:
    """It keeps the points in an order in which near ones are close together: their positions."""

    def __init__(self, cloud: Cloud, rows: Integers | None = None) -> None:
        """Of all rows, or of the given ones."""
        columns, stage = cloud.points.shape[1], workers("Indexing rows")
        chosen = np.arange(cloud.rows, dtype=np.int32) if rows is None else rows
        self.core: _core.NeighborIndex
        if cloud.is_sparse:
            points = cloud.points[chosen]
            self.core = _core.SparseIndex(points)
            self.order, self.cloud = chosen, cloud.with_points(points)
            return
        if cloud.terms is not None or columns <= _MOST_TREE_COLUMNS:
            terms = cloud.terms or Terms.euclidean(columns)
            self.core = _core.TreeIndex(cloud.points, chosen, terms, stage)
        else:
            tiles = _core.ShortTileIndex if cloud.points.dtype == np.float32 else _core.TileIndex
            self.core = tiles(cloud.points, chosen, stage)
        self.order, self.cloud = self.core.order, cloud.with_points(self.core.points)

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.cloud.take(np.argsort(self.order)),)

    def nearest(self, queries: Points, count: int) -> Neighbors:
        """The rows nearest to other points. This is always exact."""
        found = Neighbors.empty(queries.shape[0], count, np.float32)
        if len(found.rows):
            self.core.search(queries, found.rows, found.distances, workers(_STAGE))
        return found

    def among_rows(self, count: int, search: Search, seed: int = 0) -> Neighbors:
        """Each row's nearest other rows, for an index of all rows."""
        if (found := self._approximate(count, search, seed, np.float64)) is None:
            return self._exact(count, _core.Numbering.rows, np.float64)
        positions = np.argsort(self.order)
        return Neighbors(
            self.order[found.rows[positions]], found.distances[positions], found.recall
        )

    def among_positions(self, count: int, search: Search, seed: int = 0) -> Neighbors:
        """The same, with positions for rows, so that later steps find neighbours close by."""
        found = self._approximate(count, search, seed, np.float32)
        return found or self._exact(count, _core.Numbering.positions, np.float32)

    def _exact(self, count: int, numbering: _core.Numbering, precision: type) -> Neighbors:
        found = Neighbors.empty(self.cloud.rows, count, precision)
        self.core.search_own(found.rows, found.distances, numbering, 1, workers(_STAGE))
        return found

    def _approximate(
        self, count: int, search: Search, seed: int, precision: type
    ) -> Neighbors | None:
        """By NN-descent. None where the exact search is wanted or is about as cheap."""
        rows, columns = self.cloud.points.shape
        is_easy = rows < _LEAST_ROWS_TO_APPROXIMATE or columns <= _MOST_TREE_COLUMNS
        if search == "exact" or self.cloud.is_sparse or (search == "auto" and is_easy):
            return None
        probe = _Probe(self.core, rows, count)
        exact_cost, descent_cost = self._costs_of_a_pair()
        affordable_pairs = probe.pairs_per_row * exact_cost / descent_cost
        if search == "auto" and affordable_pairs < 1.5 * _USUAL_DESCENT_PAIRS:
            return None

        width = min(max(count, _LEAST_DESCENT_WIDTH), rows - 1)
        descent = _core.Descent(self.core, width, seed, workers(_STAGE))
        widest = min(width, _MOST_BREADTH)
        breadth, pairs, recall = (
            min(max(_LEAST_BREADTH, count * 3 // 8), widest),
            0,
            probe.recall(descent),
        )
        while not probe.is_sure_of(recall):
            pairs += (measured := descent.improve(breadth, workers("Improving neighbours")))
            before, recall = recall, probe.recall(descent)
            is_stuck = breadth == widest and recall - before < 1e-4
            if is_stuck or (search == "auto" and pairs > affordable_pairs * rows):
                return None
            # Few new candidates and slow progress: this breadth has given what it can.
            if measured < 0.8 * breadth**2 * rows and 1 - recall > (1 - before) / 2:
                breadth = min(breadth * 7 // 5 + 1, widest)
        found = Neighbors.empty(rows, count, precision)
        descent.write(np.arange(rows, dtype=np.int32), found.rows, found.distances)
        return Neighbors(found.rows, found.distances, recall)

    def _costs_of_a_pair(self) -> tuple[float, float]:
        """In the exact search and in NN-descent, in units of about a nanosecond."""
        columns = self.cloud.points.shape[1]
        if isinstance(self.core, _core.TileIndex | _core.ShortTileIndex):
            return 0.012 * (self.core.sketch_width + 4), 10 + 0.2 * columns
        return 0.12 * columns, 6 + 0.4 * columns


class _Probe:
    """The exact neighbours of some rows from all over an index."""

    def __init__(self, index: _core.NeighborIndex, rows: int, count: int) -> None:
        found = Neighbors.empty(rows, count, np.float32)
        found.rows[:, 0] = -1
        stride = max(1, rows // _PROBED_ROWS)
        pairs = index.search_own(
            found.rows, found.distances, _core.Numbering.positions, stride, workers(_STAGE)
        )
        self._positions = np.flatnonzero(found.rows[:, 0] >= 0).astype(np.int32)
        self._limits = found.distances[self._positions, -1:]
        self._count = count
        self.pairs_per_row = pairs / len(self._positions)

    def recall(self, descent: _core.Descent) -> float:
        found = Neighbors.empty(len(self._positions), self._count, np.float32)
        descent.write(self._positions, found.rows, found.distances)
        return float((found.distances <= self._limits).mean())

    @staticmethod
    def is_sure_of(recall: float) -> bool:
        """With a margin, as the other rows may fare a little worse than these."""
        return recall >= LEAST_RECALL + 0.004

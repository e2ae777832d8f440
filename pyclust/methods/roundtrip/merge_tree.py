"""The merge tree from the core, and its cuts. cpp/roundtrip/merge_tree.hpp describes the fields."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import workers
from pyclust.methods.clustering import relabel
from pyclust.methods.graph.components import linked
from pyclust.methods.roundtrip.neighborhoods import LEAST_REACH, Neighborhoods, usual_width
from pyclust.methods.roundtrip.options import RoundTripOptions

_LEAST_DISTANCE_SHARE = 1e-9
# Added to the next salience, so that two near zero do not look like a clear lead.
_MARGIN_PADDING = 0.2


@dataclass(frozen=True)
class Cut:
    pieces: Integers  # per node; noise outside the roots
    # The merges that were undone: the two pieces, and the salience between them.
    ends: Integers
    saliences: Floats

    @property
    def size(self) -> int:
        return int(self.pieces.max()) + 1

    @classmethod
    def of_pieces(cls, pieces: Integers) -> Self:
        return cls(pieces, np.empty((2, 0), np.int32), np.empty(0))


@dataclass(frozen=True)
class MergeTree:
    basins: Integers
    merges: Any
    roots: Any
    dimension: float
    reach: int

    @classmethod
    def grow(
        cls, around: Neighborhoods, in_background: Flags, options: RoundTripOptions, width: int
    ) -> Self:
        """On the first `width` neighbours."""
        reach = max(LEAST_REACH, math.ceil(around.reach * width / around.width - 1e-9))
        usual_distance = float(np.median(around.lists.distances[:: around.size // 4096 + 1]))
        # Fewer neighbours give noisier densities, in which chance digs deeper.
        bar_factor = math.sqrt(max(1, usual_width(around.size) / around.width))
        fields = _core.merge_tree(
            around.index.core,
            around.lists.rows,
            around.lists.distances,
            around.weights,
            in_background,
            width,
            reach,
            max(_LEAST_DISTANCE_SHARE * usual_distance, 1e-37),
            around.cloud.horizon,
            options.core_order,
            _core.SalienceRule(
                around.least_weight(options.least_size), options.strand_guard, bar_factor
            ),
            workers("Peeling the graph"),
        )
        return cls(**fields, reach=reach)

    def ranked(self, kind: str = "salience") -> Floats:
        """The saliences of the roots and merges, falling. The n-th is what an n-th cluster has."""
        return np.sort(np.concatenate([self.roots[kind], self.merges[kind]]))[::-1]

    def margin(self, count: int) -> float:
        return float(margins(self.ranked(), count)[-1])

    def cut_above(self, least: float, kind: str) -> Cut:
        return self._cut(self.merges[kind] >= least, kind)

    def cut_into(self, count: int) -> tuple[Cut, Integers]:
        """Also returns the pieces that are roots too weak to be among so many clusters."""
        saliences = np.concatenate([self.roots["salience"], self.merges["salience"]])
        sizes = np.concatenate([self.roots["size"], self.merges["smaller_size"]])
        is_merge = np.arange(len(sizes)) >= len(self.roots)
        taken = np.zeros(len(sizes), bool)
        taken[np.lexsort((-sizes, is_merge, -saliences))[:count]] = True
        undone = taken[is_merge]
        weak_roots = self.roots["basin"][~taken[~is_merge]]
        return self._cut(undone, "salience"), self._pieces_of_basins(undone)[weak_roots]

    @cached_property
    def _ends(self) -> Integers:
        return np.array([self.merges["first_basin"], self.merges["second_basin"]])

    def _pieces_of_basins(self, undone: Flags) -> Integers:
        return linked(len(self.roots) + len(self.merges), *self._ends[:, ~undone])

    def _cut(self, undone: Flags, kind: str) -> Cut:
        pieces = self._pieces_of_basins(undone)
        return Cut(
            relabel(self.basins, pieces), pieces[self._ends[:, undone]], self.merges[kind][undone]
        )


def margins(ranked: Floats, most: int) -> Floats:
    """For 1 to `most` clusters: how many times the last one's salience is the next one's."""
    padded = np.pad(ranked[: most + 1], (0, max(0, most + 1 - len(ranked))))
    return padded[:-1] / (padded[1:] + _MARGIN_PADDING)

"""The tree with a given count of leaves whose rows lie closest to their leaves' means."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.execution import workers
from pyclust.methods.recursive.options import MOST_DEPTH
from pyclust.methods.recursive.space import Space, principal_axes
from pyclust.methods.rules.branch import CoreTree, leaf_count
from pyclust.methods.rules.sample import STAGE, Limits, RuleSample

_K_MEANS_RUNS, _K_MEANS_ROWS, _MOST_K_MEANS_CLUSTERS = 10, 2048, 63
_MOST_EXTRA_DRAWS, _CELLS_FOR_EXTRA_DRAWS = 2, 250_000
# The core adds 16 values at once, of which one counts rows. Small tables can afford more.
_BLOCK, _MOST_CELLS_SCANNED = 16, 1_000_000
_ERROR_WORTH_DEPTH = 0.85  # of a deeper tree, over that of a shallow one
_BALANCES = 0.2, 0.35, 0.45  # the least share of a node's rows on each side


@dataclass(frozen=True)
class Beam:
    limits: Limits
    by_count: list[list[CoreTree]]  # from one leaf up, as far as the limits allow

    @property
    def trees(self) -> list[CoreTree]:
        return self.by_count[-1]


@dataclass(frozen=True)
class Search:
    sample: RuleSample
    space: Space
    least_rows: int
    seed: int

    def beam(self, leaves: int, depth: int, *, may_go_deeper: bool) -> Beam:
        """Goes deeper where that is far better. Takes even cuts where the best leave no room."""
        limits = Limits(leaves, depth, self.least_rows)
        beam = self._beam(limits)
        if may_go_deeper and leaves > depth + 1:
            deep = replace(limits, depth=MOST_DEPTH)
            greedy = self.sample.grow(self._scanned_targets, deep, width=1)[-1][0]
            errors = [1 - self.explained(each) for each in (greedy, beam.trees[0])]
            if len(greedy) > len(beam.trees[0]) or errors[0] < _ERROR_WORTH_DEPTH * errors[1]:
                beam = self._beam(deep)
        for balance in _BALANCES:
            if len(beam.by_count) < leaves:
                even = self._beam(replace(beam.limits, balance=balance))
                beam = max(beam, even, key=lambda each: len(each.by_count))
        return beam

    def best_tree(self, beam: Beam, natural: CoreTree) -> CoreTree:
        """`natural` has the gaps, which the principal components can miss."""
        sample, limits = self.sample, replace(beam.limits, leaves=len(beam.by_count))
        if limits.leaves == 1:
            return beam.trees[0]
        starts = beam.trees[: sample.starts_refined]
        draws = 1 + min(_MOST_EXTRA_DRAWS, _CELLS_FOR_EXTRA_DRAWS // sample.cells)
        for draw in range(draws if limits.leaves <= _MOST_K_MEANS_CLUSTERS else 0):
            labels = self._k_means_labels(limits.leaves, draw)
            starts += sample.grow(labels, limits)[-1][: sample.starts_refined]
        if 1 < leaf_count(natural) <= limits.leaves:
            starts += sample.grow(self._scanned_targets, limits, natural, width=1)[-1]
        return sample.best_refined(starts, self.space.targets, self.least_rows, _core.Centre.mean)

    def explained(self, tree: CoreTree) -> float:
        """The share of the variance that lies between its leaves."""
        space = self.space
        if len(tree) == 1 or not space.variance:
            return 0
        squares = -self.sample.columns.cost(space.targets, tree, _core.Centre.mean)
        between = squares / len(space.matrix) - space.centre @ space.centre
        return float(np.clip(between / space.variance, 0, 1))

    def _beam(self, limits: Limits) -> Beam:
        return Beam(limits, self.sample.grow(self._scanned_targets, limits))

    @cached_property
    def _scanned(self) -> Floats:
        width = max(1, _MOST_CELLS_SCANNED // self.sample.cells) * _BLOCK - 1
        matrix = self.space.matrix
        return matrix if self.space.width <= width else matrix @ principal_axes(matrix, width)

    @cached_property
    def _scanned_targets(self) -> _core.Targets:
        is_whole = self._scanned is self.space.matrix
        return self.space.targets if is_whole else _core.Targets(self._scanned)

    def _k_means_labels(self, clusters: int, draw: int) -> _core.Targets:
        """One-hot, and scaled so that a small cluster counts as much as a large one."""
        points, some = self._scanned, self._scanned[:_K_MEANS_ROWS]
        runs = _K_MEANS_RUNS // (1 + draw) ** 2 + 1  # later draws are for variety
        seed = self.seed + 1000 * draw
        labels = _core.k_means(_core.Targets(some), clusters, runs, seed, workers(STAGE))
        members = (labels == np.unique(labels)[:, None]).astype(np.float32)
        centres = members @ some / members.sum(axis=1, keepdims=True)
        nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        heights = np.sqrt(len(points) / np.maximum(np.bincount(nearest), 1), dtype=np.float32)
        return _core.Targets(np.diag(heights)[nearest])

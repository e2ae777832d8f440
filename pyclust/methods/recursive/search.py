"""The tree with a given count of leaves whose rows lie closest to their leaves' means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.execution import workers
from pyclust.methods.recursive.space import Space, principal_axes
from pyclust.methods.rules.branch import CoreTree
from pyclust.methods.rules.sample import STAGE, RuleSample

_K_MEANS_RUNS, _K_MEANS_ROWS, _MOST_K_MEANS_CLUSTERS = 10, 2048, 63
_MOST_EXTRA_DRAWS, _CELLS_FOR_EXTRA_DRAWS = 2, 250_000
# The core adds 16 values at once, of which one counts rows. Small tables can afford more.
_BLOCK, _MOST_CELLS_SCANNED = 16, 1_000_000


@dataclass(frozen=True)
class Search:
    sample: RuleSample
    space: Space
    least_rows: int
    seed: int

    def trees_by_count(self, leaves: int, depth: int) -> list[list[CoreTree]]:
        """From one leaf up, as far as the limits allow."""
        return self.sample.grow(self._scanned_targets, leaves, depth, self.least_rows)

    def best_tree(self, beam: list[CoreTree], depth: int, natural: CoreTree | None) -> CoreTree:
        """`beam` has trees with the wanted count of leaves. `natural` has the gaps, which the
        principal components can miss."""
        leaves = (len(beam[0]) + 1) // 2
        if leaves == 1:
            return beam[0]
        kept = self.sample.starts_refined
        starts = beam[:kept]
        draws = 1 + min(_MOST_EXTRA_DRAWS, _CELLS_FOR_EXTRA_DRAWS // self.sample.cells)
        for draw in range(draws if leaves <= _MOST_K_MEANS_CLUSTERS else 0):
            labels = self._k_means_labels(leaves, draw)
            starts += self.sample.grow(labels, leaves, depth, self.least_rows)[-1][:kept]
        if natural and 1 < len(natural) <= len(beam[0]):
            starts += self.sample.grow(
                self._scanned_targets, leaves, depth, self.least_rows, natural
            )[-1]
        return self.sample.best_refined(
            starts, self.space.targets, self.least_rows, _core.Centre.mean
        )

    def explained(self, tree: CoreTree) -> float:
        """The share of the variance that lies between its leaves."""
        space = self.space
        between = -self.sample.columns.cost(space.targets, tree, _core.Centre.mean) / len(
            space.matrix
        )
        between -= float(space.centre @ space.centre)
        return (
            float(np.clip(between / space.variance, 0, 1))
            if space.variance and len(tree) > 1
            else 0.0
        )

    @cached_property
    def _scanned(self) -> Floats:
        matrix, width = (
            self.space.matrix,
            max(1, _MOST_CELLS_SCANNED // self.sample.cells) * _BLOCK - 1,
        )
        return matrix if self.space.width <= width else matrix @ principal_axes(matrix, width)

    @cached_property
    def _scanned_targets(self) -> _core.Targets:
        return (
            self.space.targets
            if self._scanned is self.space.matrix
            else _core.Targets(self._scanned)
        )

    def _k_means_labels(self, clusters: int, draw: int) -> _core.Targets:
        """One-hot, and scaled so that a small cluster counts as much as a large one."""
        points, some = self._scanned, self._scanned[:_K_MEANS_ROWS]
        runs = _K_MEANS_RUNS // (1 + draw) ** 2 + 1  # later draws are for variety
        labels = _core.k_means(
            _core.Targets(some), clusters, runs, self.seed + 1000 * draw, workers(STAGE)
        )
        one_hot = np.eye(clusters, dtype=np.float32)
        members = one_hot[labels][:, np.unique(labels)]
        centres = members.T @ some / members.sum(axis=0)[:, None]
        nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        sizes = np.bincount(nearest, minlength=clusters)
        return _core.Targets(
            (one_hot * np.sqrt(len(points) / np.maximum(sizes, 1), dtype=np.float32))[nearest]
        )

"""Plain MGCPL and CAME for any row: each stage labels it, and the nearest mode wins."""

from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.records import Array, Record
from pyclust.methods.mixture import Mixture
from pyclust.prepare.coding import CodedRows


class Committee(Record):
    scores: list[Array]  # per stage, clusters x slots
    modes: Array  # clusters x stages
    weights: Array

    @classmethod
    def of(cls, ensemble: _core.Ensemble, consensus: _core.Consensus) -> Self:
        scores = [each for run in ensemble.stages() for _, each in run]
        return cls(scores=scores, modes=consensus.modes, weights=consensus.weights)

    def take(self, clusters: Integers) -> Self:
        return self.replace(modes=self.modes[clusters])

    def best(self, view: _core.CodedTable, rows: int) -> Integers:
        starts = np.cumsum([0, *map(len, self.scores)], dtype=np.int32)
        slots = np.empty((len(self.scores), rows), np.int32)
        for stage, scores in enumerate(self.scores):
            slots[stage] = starts[stage] + _highest(view, scores)
        matches = np.zeros((len(self.modes), starts[-1]))
        np.put_along_axis(matches, starts[:-1] + self.modes, self.weights, axis=1)
        labels = CodedRows(np.empty((rows, 0)), slots.T, int(starts[-1]), np.empty(0))
        return _highest(labels.view(), matches)


def _highest(view: _core.CodedTable, scores: Floats) -> Integers:
    """The cluster with the highest sum of scores, which a mixture finds as the highest product."""
    clusters, nothing = len(scores), np.empty((len(scores), 0))
    mixture = Mixture(
        shares=np.ones(clusters),
        centres=nothing,
        variances=nothing,
        level_shares=np.exp(scores),
        whitening=np.empty((0, 0)),
        blur_penalties=np.zeros(clusters),
    )
    return mixture.assign(view, np.zeros(clusters)).labels

"""Plain MGCPL and CAME for any row: each stage labels it, and the nearest mode wins."""

from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.records import Array, Record
from pyclust.expression.tree import Expression
from pyclust.methods.mixture import Mixture
from pyclust.methods.scores import CodedColumns, SlotColumn, Worksheet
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
        starts = self._starts()
        slots = np.empty((len(self.scores), rows), np.int32)
        for stage, scores in enumerate(self.scores):
            slots[stage] = starts[stage] + _highest(view, scores)
        labels = CodedRows(np.empty((rows, 0)), slots.T, int(starts[-1]), np.empty(0))
        return _highest(labels.view(), self._matches())

    def score_columns(self, coded: CodedColumns, sheet: Worksheet) -> list[Expression]:
        """How well the row's labels in the stages match each cluster's mode."""
        stages = []
        for scores, start in zip(self.scores, self._starts().tolist(), strict=False):
            winner = sheet.winner(_summing(scores).score_columns(coded, sheet))
            stages.append(SlotColumn(winner, range(start, start + len(scores))))
        return _summing(self._matches()).score_columns(CodedColumns([], stages), sheet)

    def _starts(self) -> Integers:
        return np.cumsum([0, *map(len, self.scores)], dtype=np.int32)

    def _matches(self) -> Floats:
        starts = self._starts()
        matches = np.zeros((len(self.modes), starts[-1]))
        np.put_along_axis(matches, starts[:-1] + self.modes, self.weights, axis=1)
        return matches


def _highest(view: _core.CodedTable, scores: Floats) -> Integers:
    return _summing(scores).assign(view, np.zeros(len(scores))).labels


def _summing(scores: Floats) -> Mixture:
    """A mixture finds the highest sum of scores as the highest product."""
    clusters, nothing = len(scores), np.empty((len(scores), 0))
    return Mixture(
        shares=np.ones(clusters),
        centres=nothing,
        variances=nothing,
        level_shares=np.exp(scores),
        whitening=np.empty((0, 0)),
        blur_penalties=np.zeros(clusters),
    )

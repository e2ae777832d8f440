"""Fitted clusters that can score coded rows, and keep a subset of themselves."""

from typing import ClassVar, Literal, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.base.records import Array, Record
from pyclust.expression.tree import Expression
from pyclust.methods.clustering import Assignment, Detail
from pyclust.methods.scores import CodedColumns, Worksheet, squared_gaps, total, weighted_sum
from pyclust.prepare.coding import CodedRows

STAGE = "Labelling rows"


class Clusters(Record):
    shared_fields: ClassVar[tuple[str, ...]] = ()  # all other arrays have a line per cluster

    def _per_cluster(self) -> dict[str, Floats]:
        return {
            name: value
            for name, value in self
            if isinstance(value, np.ndarray) and name not in self.shared_fields
        }

    @property
    def size(self) -> int:
        return len(next(iter(self._per_cluster().values())))

    def take(self, clusters: Integers) -> Self:
        return self.replace(**{name: each[clusters] for name, each in self._per_cluster().items()})

    def followed_by(self, other: Self) -> Self:
        mine, theirs = self._per_cluster(), other._per_cluster()
        return self.replace(**{name: np.concatenate([mine[name], theirs[name]]) for name in mine})


class Mixture(Clusters):
    """Of TwoStep's refined mode, and of MCDC. cpp/mixture/mixture.hpp describes the fields."""

    shared_fields = ("whitening",)
    mode: Literal["refined"] = "refined"
    shares: Array
    centres: Array
    variances: Array
    level_shares: Array
    whitening: Array
    blur_penalties: Array

    def assign(self, table: _core.CodedTable, cutoffs: Floats, *details: Detail) -> Assignment:
        arrays = _core.assign_to_mixture(table, self, cutoffs, set(details), workers(STAGE))
        return Assignment(**arrays)

    def best_clusters(self, rows: CodedRows) -> Integers:
        return self.assign(rows.view(), np.zeros(self.size)).labels

    def score_columns(self, coded: CodedColumns, sheet: Worksheet) -> list[Expression]:
        """Each cluster's score, as cpp/mixture/mixture.cpp computes it."""
        sheet.expect_terms(self.centres.size + self.level_shares.size + self.whitening.size // 2)
        numbers = coded.numbers
        if self.whitening.size:
            numbers = sheet.columns(weighted_sum(numbers, line) for line in self.whitening)
        offsets = np.log(self.shares) + np.log(self.whitening.diagonal()).sum()
        offsets -= np.log(2 * np.pi * self.variances).sum(axis=1) / 2 + self.blur_penalties
        with np.errstate(divide="ignore"):
            level_scores = np.log(self.level_shares)
        lines = zip(offsets.tolist(), self.centres, self.variances, level_scores, strict=True)
        return sheet.columns(
            total(
                [
                    offset,
                    weighted_sum(squared_gaps(numbers, centres), -0.5 / variances),
                    coded.level_score(scores),
                ]
            )
            for offset, centres, variances, scores in lines
        )

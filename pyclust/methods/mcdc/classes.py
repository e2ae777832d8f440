"""A latent class model: within a cluster, the columns are independent."""

from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.base.records import Array, Record
from pyclust.methods.mixture import Mixture


class Classes(Record):
    """Its rows are weighted by their probabilities."""

    counts: Array
    level_counts: Array  # clusters x slots
    starts: list[int]
    smoothing: float

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def mixture(self) -> Mixture:
        return Mixture(**_core.latent_classes(self, self.starts, self.smoothing))

    @property
    def column_weights(self) -> Floats:
        return _core.column_weights(self, self.starts)

    def take(self, clusters: Integers) -> Self:
        return self.replace(counts=self.counts[clusters], level_counts=self.level_counts[clusters])

    def scaled(self, factor: float) -> Self:
        """With the same shares. A level that a sample lacks may still occur in the table."""
        level_counts = (self.level_counts + self.smoothing) * factor - self.smoothing
        return self.replace(counts=self.counts * factor, level_counts=level_counts)

    def plus(self, other: Self) -> Self:
        return self.replace(
            counts=self.counts + other.counts, level_counts=self.level_counts + other.level_counts
        )

    def followed_by(self, other: Self) -> Self:
        return self.replace(
            counts=np.append(self.counts, other.counts),
            level_counts=np.vstack([self.level_counts, other.level_counts]),
        )

    def memberships_of(self, view: _core.CodedTable) -> Self:
        """One round of EM: the counts of these rows under this model."""
        stage = workers("Refining on all rows")
        return self.replace(**_core.count_memberships(view, self.mixture, stage))

    def best(self, view: _core.CodedTable) -> Integers:
        return self.mixture.assign(view, np.zeros(self.size)).labels

    def best_scores(self, view: _core.CodedTable) -> tuple[Integers, Floats]:
        assignment = self.mixture.assign(view, np.zeros(self.size), "best_scores")
        return assignment.labels, assignment.best_scores

    def held_out_scores(self, view: _core.CodedTable, clusters: Integers) -> Floats:
        """Each row's log-likelihood in its cluster, with the row itself taken out of the counts."""
        slots, sizes = view.to_arrays()[1], np.diff(self.starts)
        counts, scores = self.level_counts, np.zeros(len(slots))
        if not len(sizes):
            return scores
        totals = np.add.reduceat(counts, self.starts[:-1], axis=1) + self.smoothing * sizes
        others = totals.repeat(sizes, axis=1) - np.minimum(counts, 1)
        shares = (np.maximum(counts - 1, 0) + self.smoothing) / others
        log_shares = np.pad(np.log(shares), ((0, 0), (0, 1)))  # the last slot is for blanks
        for column in slots.T:
            scores += log_shares[clusters, column]
        return scores

    def tree(self, *, counts_columns: bool) -> _core.Hierarchy:
        return _core.merge_clusters(self, self.starts, counts_columns, workers("Merging clusters"))

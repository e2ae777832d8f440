"""The fitted clusters of each mode. All can score coded rows, and keep a subset of themselves."""

from typing import ClassVar, Literal, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.base.records import Array, Record
from pyclust.methods.clustering import Assignment, Detail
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
    """Refined mode. cpp/mixture/mixture.hpp describes the fields."""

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


class ClusterFeatures(Clusters):
    """Classic mode. cpp/distance/cluster_feature.hpp describes the fields."""

    mode: Literal["classic"] = "classic"
    euclidean: bool = False
    counts: Array
    means: Array
    squared_deviations: Array
    level_counts: Array

    def assign(self, table: _core.CodedTable, cutoffs: Floats, *details: Detail) -> Assignment:
        def by_distance(euclidean: bool, *wanted: Detail) -> Assignment:
            return Assignment(
                **_core.assign_to_features(
                    table, self, euclidean, cutoffs, set(wanted), workers(STAGE)
                )
            )

        assignment = by_distance(self.euclidean, *details)
        if self.euclidean:  # the cutoffs are log-likelihoods
            assignment.outliers = by_distance(False).outliers
        return assignment

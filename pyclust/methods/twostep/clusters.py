"""The fitted clusters of classic mode."""

from typing import Literal

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.execution import workers
from pyclust.base.records import Array
from pyclust.methods.clustering import Assignment, Detail
from pyclust.methods.mixture import STAGE, Clusters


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

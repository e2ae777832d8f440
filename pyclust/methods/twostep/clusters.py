"""The fitted clusters of classic mode."""

from typing import Literal

import numpy as np
from scipy.special import xlogy

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.execution import workers
from pyclust.base.records import Array
from pyclust.expression.tree import Expression, call
from pyclust.methods.clustering import Assignment, Detail
from pyclust.methods.mixture import STAGE, Clusters
from pyclust.methods.scores import CodedColumns, Worksheet, squared_gaps, total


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

    def score_columns(self, coded: CodedColumns, sheet: Worksheet) -> list[Expression]:
        """Minus each cluster's log-likelihood distance: the rise in its cost if the row joined."""
        sheet.expect_terms(self.means.size + self.level_counts.size)
        return sheet.columns(self._score(coded, cluster) for cluster in range(self.size))

    def nearness_columns(self, coded: CodedColumns, sheet: Worksheet) -> list[Expression]:
        """Minus the squared Euclidean distance to each cluster."""
        return sheet.columns(
            call("negate", total(squared_gaps(coded.numbers, means))) for means in self.means
        )

    def _score(self, coded: CodedColumns, cluster: int) -> Expression:
        count, deviations = float(self.counts[cluster]), self.squared_deviations[cluster]
        joined = count + 1
        log_variances = [
            call("log", call("add", call("multiply", gap, count / joined**2), 1 + each / joined))
            for gap, each in zip(
                squared_gaps(coded.numbers, self.means[cluster]), deviations.tolist(), strict=True
            )
        ]
        return total(
            [
                float(count / 2 * np.log1p(deviations / count).sum()),
                call("multiply", total(log_variances), -joined / 2),
                coded.level_score(_rise(self.level_counts[cluster]) - _rise(np.array(count))),
            ]
        )


def _rise(counts: Floats) -> Floats:
    """Of n ln n, with one more row."""
    return xlogy(counts + 1, counts + 1) - xlogy(counts, counts)

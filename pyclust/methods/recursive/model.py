"""A fitted recursive tree."""

from typing import Literal

import numpy as np

from pyclust.methods.clustering import Assignment, Detail, Model
from pyclust.methods.rules.tree import RuleTree
from pyclust.prepare.step import Scoring
from pyclust.table.columns import Table
from pyclust.table.summary import Summary


class RecursiveModel(Model):
    method: Literal["recursive"] = "recursive"
    tree: RuleTree
    measures: dict[str, str]  # how each column counted in the fit, in words

    @property
    def n_clusters(self) -> int:
        return (len(self.tree.nodes) + 1) // 2

    def assign(self, table: Table, *details: Detail) -> Assignment:
        """A rule holds or it does not, so no row is in doubt and none is an outlier."""
        labels = self.tree.labels_of(self.tree.leaves_of(table))
        confidences = np.ones(table.rows if details else 0)
        return Assignment(
            labels, np.zeros(table.rows, bool), np.empty(0), confidences, np.empty((0, 0))
        )

    def scoring(self) -> Scoring:
        return Scoring([], self.tree.expression())

    def treatments(self, summary: Summary) -> dict[str, str]:
        return self.measures

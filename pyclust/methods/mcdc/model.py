"""A fitted MCDC model."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats, Integers
from pyclust.base.records import Array
from pyclust.methods.clustering import Assignment, Detail, Model, relabel
from pyclust.methods.levels import Levels
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.plain import Committee
from pyclust.methods.scores import CodedColumns, Worksheet, picked
from pyclust.prepare.step import Scoring
from pyclust.table.columns import Table
from pyclust.table.summary import Summary


class McdcModel(Model):
    method: Literal["mcdc"] = "mcdc"
    coding: LevelCoding
    classes: Classes
    committee: Committee | None  # without refinement it labels the rows, in the classes' place
    # Clusters keep the order of the fit, which breaks ties between scores. This gives their labels.
    labels: Array
    anomaly_threshold: float = 0
    # The same with each row left out of the counts. It is higher, as rows fit their own counts.
    threshold_for_new_rows: float = 0
    finest: Classes
    levels: Levels

    @property
    def n_clusters(self) -> int:
        return self.classes.size

    def assign(self, table: Table, *details: Detail) -> Assignment:
        binned = self.coding.binned(table)
        if not details:  # the quick way, without outliers
            labels = relabel(self.clusters_of(binned), self.labels)
            return Assignment(labels, np.empty(0, bool), np.empty(0), np.empty(0), np.empty((0, 0)))

        wanted: set[Detail] = {*details, "probabilities"} if self.committee else {*details}
        result, scores = self._scored(binned, *wanted)
        result.outliers = scores > self.anomaly_threshold
        if self.committee:
            result.labels = self.clusters_of(binned)
            result.confidences = result.probabilities[np.arange(table.rows), result.labels]
        result.labels = relabel(result.labels, self.labels)
        result.probabilities = result.probabilities[:, np.argsort(self.labels)]
        return result

    def clusters_of(self, binned: Table) -> Integers:
        """In the order of the fit."""
        view = self.coding.view(binned)
        return self.committee.best(view, binned.rows) if self.committee else self.classes.best(view)

    def scoring(self) -> Scoring:
        sheet = Worksheet(self.coding.columns)
        coded = CodedColumns([], sheet.slots(self.coding.columns))
        scorer = self.committee or self.classes.mixture
        winner = sheet.winner(scorer.score_columns(coded, sheet))
        return sheet.scoring(picked(winner, self.labels), before=[self.coding.numbers])

    def anomaly_scores(self, binned: Table) -> Floats:
        """Minus the log-likelihood per filled cell, or NaN for a row without any."""
        return self._scored(binned)[1]

    def levels_of(self, binned: Table) -> Integers:
        return self.levels.of(self.finest.best(self.coding.view(binned)))

    def with_rows(self, binned: Table) -> McdcModel:
        view = self.coding.view(binned)
        classes, finest = (it.plus(it.memberships_of(view)) for it in (self.classes, self.finest))
        return self.replace(classes=classes, finest=finest)

    def treatments(self, summary: Summary) -> dict[str, str]:
        return self.coding.treatments(summary)

    def modes(self) -> pd.DataFrame:
        def commonest(name: str, counts: Floats) -> Any:
            levels = np.array([*self.coding.level_names(name), None])
            return levels[np.where(counts.any(axis=1), counts.argmax(axis=1), -1)]

        counts = np.split(self.classes.level_counts, self.coding.starts[1:-1], axis=1)
        pairs = zip(self.coding.columns, counts, strict=False)
        return self._by_label({name: commonest(name, each) for name, each in pairs})

    def column_weights(self) -> pd.DataFrame:
        weights = self.classes.column_weights.T
        return self._by_label(dict(zip(self.coding.columns, weights, strict=True)))

    def _by_label(self, columns: dict[str, Floats]) -> pd.DataFrame:
        return pd.DataFrame(columns, pd.Index(self.labels, name="cluster")).sort_index()

    def _scored(self, binned: Table, *details: Detail) -> tuple[Assignment, Floats]:
        # An unseen level favours no cluster, but is as unlikely as one row in the whole table.
        mixture = self.classes.mixture
        unseen = np.full((mixture.size, 1), 1 / (self.classes.counts.sum() + 1))
        mixture = mixture.replace(level_shares=np.hstack([mixture.level_shares, unseen]))
        view = self.coding.view(binned, marks_unseen=True)
        result = mixture.assign(
            view, np.zeros(mixture.size), *details, "best_scores", "confidences"
        )
        cells = filled_cells(binned)
        surprise = np.log(result.confidences) - result.best_scores
        return result, np.divide(surprise, cells, out=np.full(binned.rows, np.nan), where=cells > 0)


def filled_cells(table: Table) -> Integers:
    cells = np.zeros(table.rows, np.int32)
    for column in table.columns.values():
        cells += ~column.blanks
    return cells

"""A fitted TwoStep model, and the last step of every fit: labelling the training rows."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.records import Array
from pyclust.base.wording import counted
from pyclust.expression.tree import call, column
from pyclust.methods.clustering import (
    NOISE,
    Assignment,
    CountChoice,
    Culling,
    Detail,
    Model,
    ranks_by_size,
    relabel,
)
from pyclust.methods.mixture import Mixture
from pyclust.methods.scores import Worksheet, picked
from pyclust.methods.twostep.clusters import ClusterFeatures
from pyclust.methods.twostep.gaussians import Gaussians
from pyclust.prepare.coding import Coding
from pyclust.prepare.step import Scoring
from pyclust.table.batches import Batches, Labels, joined
from pyclust.table.columns import Table
from pyclust.table.summary import Summary

AnyClusters = Annotated[Mixture | ClusterFeatures | Gaussians, Field(discriminator="mode")]


class TwoStepModel(Model):
    method: Literal["twostep"] = "twostep"
    coding: Coding
    clusters: AnyClusters
    cutoffs: Array  # per cluster, the score below which a row is an outlier
    # Clusters keep the order of the fit, which breaks ties between scores. This gives their labels.
    labels: Array
    drops_outliers: bool
    drops_blanks: bool

    @property
    def n_clusters(self) -> int:
        return self.clusters.size

    def assign(self, table: Table, *details: Detail) -> Assignment:
        result = self.clusters.assign(self.coding.view(table), self.cutoffs, *details)
        result.labels = self.labels[result.labels]
        result.probabilities = result.probabilities[:, np.argsort(self.labels)]
        if self.drops_outliers:
            result.labels[result.outliers] = NOISE
        if self.drops_blanks:
            incomplete = table.select(
                [*self.coding.numbers, *self.coding.categories]
            ).incomplete_rows()
            result.labels[incomplete], result.outliers[incomplete] = NOISE, False
        if "confidences" in details:
            result.confidences[result.labels == NOISE] = np.nan
        return result

    def scoring(self) -> Scoring:
        inputs = [*self.coding.numbers, *self.coding.categories]
        sheet = Worksheet(inputs)
        coded = sheet.coded(self.coding)
        scores = self.clusters.score_columns(coded, sheet)
        winner = likeliest = sheet.winner(scores)
        if isinstance(self.clusters, ClusterFeatures) and self.clusters.euclidean:
            winner = sheet.winner(self.clusters.nearness_columns(coded, sheet))
        label = picked(winner, self.labels)

        dropped = [call("is_blank", column(name)) for name in inputs if self.drops_blanks]
        if self.drops_outliers:
            dropped.append(call("less", call("max", *scores), picked(likeliest, self.cutoffs)))
        return sheet.scoring(call("if", call("or", *dropped), NOISE, label) if dropped else label)

    def treatments(self, summary: Summary) -> dict[str, str]:
        def with_blanks(name: str, treatment: str, fill: str) -> str:
            fate = "rows with a blank are not assigned" if self.drops_blanks else f"blanks {fill}"
            return f"{treatment}; {fate}" if summary.blanks(name).any() else treatment

        return {
            name: with_blanks(name, "standardised", f"become the median, {column.fill:zg}")
            for name, column in self.coding.numbers.items()
        } | {
            name: with_blanks(name, counted(len(column.levels), "level"), "are one more")
            for name, column in self.coding.categories.items()
        }

    def keep(self, clusters: Integers) -> TwoStepModel:
        return self.replace(
            clusters=self.clusters.take(clusters),
            cutoffs=self.cutoffs[clusters],
            labels=np.arange(len(clusters), dtype=np.int32),
        )

    def ranked_by(self, sizes: Floats) -> TwoStepModel:
        """Numbers the clusters from the largest down."""
        return self.replace(labels=ranks_by_size(sizes))


@dataclass
class Fit:
    """What a mode finds, before its clusters are numbered."""

    coding: Coding
    clusters: AnyClusters
    cutoffs: Floats
    choice: CountChoice
    warnings: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    shortage: str = "there are too few distinct rows."  # why a count could not be reached
    best_clusters: Labels | None = None  # if the fit has found them already


Labelled = tuple[TwoStepModel, Integers, Summary]


def label_training_rows(
    model: TwoStepModel, batches: Batches, known: Labels | None, culling: Culling
) -> Labelled:
    """Drops the clusters that win too few rows, and numbers the rest by size."""
    labels = known or model.labels_of(batches)
    summary = batches.summarise_groups(labels, model.n_clusters)
    if not summary.rows.any():
        raise InputError("Every row counts as an outlier. Switch `outliers` off.")
    while len(kept := culling.survivors(summary.rows)) < model.n_clusters:
        model = model.keep(kept)
        labels = model.labels_of(batches)
        summary = batches.summarise_groups(labels, model.n_clusters)

    model = model.ranked_by(summary.rows)
    renumbered = relabel(joined(labels), model.labels)
    return model, renumbered, summary.take(np.argsort(model.labels))

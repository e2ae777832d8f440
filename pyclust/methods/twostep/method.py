"""A TwoStep fit from start to end, in any mode."""

from dataclasses import dataclass

import numpy as np

from pyclust.base.errors import InputError
from pyclust.base.wording import counted, quoted
from pyclust.methods.clustering import Clustering
from pyclust.methods.twostep.classic import fit_classic
from pyclust.methods.twostep.gmm import fit_gmm
from pyclust.methods.twostep.model import Fit, TwoStepModel, label_training_rows
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.methods.twostep.refined import fit_refined
from pyclust.methods.twostep.tree import Tree
from pyclust.table.batches import Batches
from pyclust.table.summary import Summary


@dataclass
class TwoStepClustering(Clustering):
    tree: Tree | None = None  # in classic mode, for further batches


@dataclass(kw_only=True, eq=False, repr=False)
class TwoStepMethod(TwoStepOptions):
    def cluster(self, batches: Batches) -> TwoStepClustering:
        usable = self._usable_rows(batches)
        tree = None
        if self.mode == "classic":
            tree = Tree.grow(usable, self)
            fit = fit_classic(tree, self)
        else:
            fit = (fit_refined if self.mode == "refined" else fit_gmm)(usable, self)

        known = fit.best_clusters if usable is batches and not self.outliers else None
        model, labels, summary = label_training_rows(self._model(fit), batches, known)
        warnings = [*self._dropped(batches, usable), *self._warnings(fit, model.n_clusters)]
        return TwoStepClustering(model, labels, summary, fit.choice, warnings, fit.facts, tree)

    def cluster_further(self, batches: Batches, before: Tree | None) -> TwoStepClustering:
        """Classic mode on earlier rows and these. Labels and their summary cover only these."""
        usable = self._usable_rows(batches, may_be_none=before is not None)
        tree = Tree.grow(usable, self, before)
        fit = fit_classic(tree, self)
        model = self._model(fit)
        model = model.ranked_by(dict(fit.clusters)["counts"])
        labels = [model.assign(table).labels for table in batches]
        return TwoStepClustering(
            model,
            np.concatenate(labels),
            batches.summarise_groups(labels, model.n_clusters),
            fit.choice,
            [*self._dropped(batches, usable), *self._warnings(fit, model.n_clusters)],
            fit.facts,
            tree,
        )

    def check(self, batches: Batches) -> None:
        self._usable_rows(batches)

    def _usable_rows(self, batches: Batches, *, may_be_none: bool = False) -> Batches:
        summary = batches.summary
        if summary.categories and not self.takes_categories:
            raise InputError(
                f"The euclidean distance cannot use the categories in "
                f"{quoted(summary.categories)}. Leave them out, or use log_likelihood."
            )
        if self.missing != "drop" or not _columns_with_blanks(summary):
            return batches
        usable = batches.map(lambda table: table.take(np.flatnonzero(~table.incomplete_rows())))
        if not usable.summary.total_rows and not may_be_none:
            raise InputError(
                f"Every row has a blank, in {quoted(_columns_with_blanks(summary))}. "
                "Set missing to 'impute', or leave out the emptiest columns."
            )
        return usable

    def _model(self, fit: Fit) -> TwoStepModel:
        return TwoStepModel(
            coding=fit.coding,
            clusters=fit.clusters,
            cutoffs=fit.cutoffs,
            labels=np.arange(fit.clusters.size, dtype=np.int32),
            drops_outliers=self.outliers,
            drops_blanks=self.missing == "drop",
        )

    @staticmethod
    def _dropped(batches: Batches, usable: Batches) -> list[str]:
        if usable is batches:
            return []
        dropped = counted(batches.summary.total_rows - usable.summary.total_rows, "row")
        return [
            f"Blanks in {quoted(_columns_with_blanks(batches.summary))} left {dropped} with the "
            "label -1. Set missing to 'impute' to use such rows."
        ]

    def _warnings(self, fit: Fit, found: int) -> list[str]:
        warnings = [*fit.coding.notes(), *fit.warnings]
        if self.given_count and found < self.given_count:
            cause = "the others won no row."
            if fit.choice.chosen < self.given_count:
                cause = fit.shortage
            warnings.append(
                f"Found {counted(found, 'cluster')}, not the {self.given_count} asked for: {cause}"
            )
        if not self.given_count and fit.choice.chosen == self.most_clusters > 2:
            warnings.append(
                f"The count of {self.most_clusters} is the most allowed. Raise max_clusters to two "
                "or three times the largest count that you find plausible."
            )
        return warnings


def _columns_with_blanks(summary: Summary) -> list[str]:
    """The emptiest first."""
    blanks = {name: summary.blanks(name).sum() for name in (*summary.numbers, *summary.categories)}
    return sorted((name for name in blanks if blanks[name]), key=lambda name: -blanks[name])

"""A TwoStep fit from start to end, in any mode."""

from dataclasses import dataclass, replace

import numpy as np

from pyclust.base.errors import InputError
from pyclust.base.wording import counted, quoted
from pyclust.methods.clustering import Clustering
from pyclust.methods.limits import within_limits
from pyclust.methods.twostep.classic import fit_classic
from pyclust.methods.twostep.gmm import fit_gmm
from pyclust.methods.twostep.model import Fit, Labelled, TwoStepModel, label_training_rows
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.methods.twostep.refined import fit_refined
from pyclust.methods.twostep.tree import Tree
from pyclust.table.batches import Batches, joined
from pyclust.table.summary import Summary


@dataclass
class TwoStepClustering(Clustering):
    tree: Tree | None = None  # in classic mode, for further batches


@dataclass(kw_only=True, eq=False, repr=False)
class TwoStepMethod(TwoStepOptions):
    def cluster(self, batches: Batches) -> TwoStepClustering:
        usable = self._usable_rows(batches)
        tree = Tree.grow(usable, self) if self.mode == "classic" else None
        return within_limits(self, batches.rows, lambda it: it._cluster(batches, usable, tree))

    def cluster_further(self, batches: Batches, before: Tree | None) -> TwoStepClustering:
        """Classic mode on earlier rows and these. Labels and their summary cover only these."""
        usable = self._usable_rows(batches, may_be_none=before is not None)
        tree = Tree.grow(usable, self, before)
        rows = round(tree.entries.counts.sum())
        return within_limits(self, rows, lambda it: it._cluster_further(batches, usable, tree))

    def _cluster(self, batches: Batches, usable: Batches, tree: Tree | None) -> TwoStepClustering:
        if tree is not None:
            fit = fit_classic(tree, self)
        else:
            fit = (fit_refined if self.mode == "refined" else fit_gmm)(usable, self)
        known = fit.best_clusters if usable is batches and not self.outliers else None
        labelled = label_training_rows(self._model(fit), batches, known, self.culling)
        return self._result(fit, labelled, self._dropped(batches, usable), tree)

    def _cluster_further(self, batches: Batches, usable: Batches, tree: Tree) -> TwoStepClustering:
        fit = fit_classic(tree, self)
        # The earlier rows are gone, so the tree's counts stand for them.
        model, sizes = self._model(fit), dict(fit.clusters)["counts"]
        while len(kept := self.culling.survivors(sizes)) < len(sizes):
            model, sizes = model.keep(kept), sizes[kept]
        model = model.ranked_by(sizes)
        labels = model.labels_of(batches)
        summary = batches.summarise_groups(labels, model.n_clusters)
        labelled = model, joined(labels), summary
        return self._result(fit, labelled, self._dropped(batches, usable), tree)

    def _result(
        self, fit: Fit, labelled: Labelled, dropped: list[str], tree: Tree | None
    ) -> TwoStepClustering:
        choice, warnings = fit.choice, [*dropped, *fit.coding.notes(), *fit.warnings]
        if not self.given_count and choice.chosen == self.most_clusters > 2:
            choice = replace(choice, reason=f"{choice.reason} No higher count was allowed.")
            warnings.append(
                f"The count of {self.most_clusters} is the most allowed. Raise max_clusters to two "
                "or three times the largest count that you find plausible."
            )
        shortage = fit.shortage if choice.chosen < (self.given_count or 0) else self.culling.cause
        return TwoStepClustering(*labelled, choice, warnings, fit.facts, tree, shortage=shortage)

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


def _columns_with_blanks(summary: Summary) -> list[str]:
    """The emptiest first."""
    blanks = {name: summary.blanks(name).sum() for name in (*summary.numbers, *summary.categories)}
    return sorted((name for name in blanks if blanks[name]), key=lambda name: -blanks[name])

"""TwoStep as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

from sklearn.utils.metaestimators import available_if

from pyclust.base.arrays import Floats
from pyclust.base.execution import using_threads
from pyclust.methods.estimator import Clusterer
from pyclust.methods.intake import Training, prepare_training
from pyclust.methods.twostep.method import TwoStepMethod
from pyclust.table.batches import Batches


def _is_classic(estimator: TwoStep) -> bool:
    if estimator.mode != "classic":
        raise AttributeError("partial_fit needs mode='classic'.")
    return True


class TwoStep(Clusterer, TwoStepMethod):
    """Clusters a table of numbers, categories and blanks, and chooses how many clusters there are.

    Attributes
    ----------
    labels_ : array of shape (rows,)
        Clusters are numbered from 0 by falling size. -1 is a row that was set aside.
    n_clusters_ : int
    criteria_ : DataFrame
        The counts that were compared, with their "bic" and "aic" and what the rule made of them.
    importance_ : Series
        How strongly each column tells the clusters apart, from 1 down to 0.
    input_kinds_ : dict
        The columns that new rows need, each as "number", "category" or "date".
    """

    method = TwoStepMethod

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each cluster, of shape (rows, n_clusters_)."""
        return self._assign(X, "probabilities").probabilities

    @available_if(_is_classic)
    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Adds rows to the CF-tree and clusters it again, so labels may change between calls.

        `labels_` and `importance_` then describe only these rows.
        """
        method = self._checked_method()
        tree = getattr(self, "_tree", None)
        with using_threads(method.n_threads):
            training = None
            if tree is None:  # later rows may vary where these are constant
                training = prepare_training(X, replace(method.input_needs, constants=False))
            batches = training.batches if training else Batches([self.input_table(X)])
            self._keep(method.cluster_further(batches, tree), training)
        return self

    def _keep(self, clustering: Any, training: Training | None) -> None:
        self._tree = clustering.tree
        super()._keep(clustering, training)

"""MCDC as a scikit-learn estimator."""

from functools import cached_property
from typing import Any, Self

from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import warn
from pyclust.base.execution import using_threads
from pyclust.methods.estimator import Clusterer
from pyclust.methods.graph.hierarchy import Hierarchy
from pyclust.methods.intake import Training
from pyclust.methods.mcdc.method import McdcMethod
from pyclust.methods.mcdc.model import McdcModel
from pyclust.methods.mcdc.update import refit_advice
from pyclust.table.columns import Table


def _is_refined(estimator: MCDC) -> bool:
    if not estimator.refine:
        raise AttributeError("partial_fit needs refine=True.")
    return True


class MCDC(Clusterer, McdcMethod):
    """Clusters a table of categories, and finds the levels at which its groups nest.

    Attributes
    ----------
    labels_ : array of shape (rows,)
        Clusters are numbered from 0 by falling size.
    n_clusters_ : int
        1 means that no structure was found.
    levels_ : array of shape (rows, levels)
        The finest level first. Each nests exactly in the next.
    hierarchy_ : Hierarchy
        The same as a table of groups and their parents.
    modes_ : DataFrame
        Each cluster's commonest level in each column.
    column_weights_ : DataFrame
        Per cluster, how much each column sets it apart and is pure in it. Each line adds up to 1.
    stages_ : DataFrame
        Each run's curve of counts, and the weight that each of those partitions has in CAME.
    criteria_ : DataFrame
        Per count: the columns `between` and `within` its clusters, whether it is a `level`, and
        the `lead` of the first over the second.
    anomaly_threshold_ : float
        The anomaly score above which `predict_outliers` flags a row.
    refit_advised_ : bool
        Whether the last `partial_fit` met far more anomalies than expected.
    importance_ : Series
        How strongly each column tells the clusters apart, from 1 down to 0.
    """

    method = McdcMethod
    model_: McdcModel

    @cached_property
    def levels_(self) -> Integers:
        check_is_fitted(self, "model_")
        return self.model_.levels.of(self._finest_labels)

    @cached_property
    def hierarchy_(self) -> Hierarchy:
        check_is_fitted(self, "model_")
        return self.model_.levels.hierarchy(self._finest_labels)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's membership of each cluster, of shape (rows, n_clusters_)."""
        return self._assign(X, "probabilities").probabilities

    def predict_levels(self, X: Any) -> Integers:
        """Each row's group at each level, as in `levels_`."""
        with using_threads(self._checked_method().n_threads):
            binned = self._binned(X)
            return self.model_.levels_of(binned)

    def anomaly_scores(self, X: Any) -> Floats:
        """How unlikely each row is: minus its log-likelihood per filled cell."""
        with using_threads(self._checked_method().n_threads):
            binned = self._binned(X)
            return self.model_.anomaly_scores(binned)

    @available_if(_is_refined)
    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Fits or, once fitted, adds the rows to the clusters, whose count and labels stay.

        `labels_` and `levels_` then describe only these rows. It warns when a refit is due.
        """
        if not hasattr(self, "model_") or self.model_.committee:
            return self.fit(X)
        method = self._checked_method()
        with using_threads(method.n_threads):
            if not (binned := self._binned(X)).rows:
                return self
            advice = refit_advice(self.model_, binned, method.anomaly_quantile)
            model = self.model_.with_rows(binned)
            self.labels_ = model.labels[model.clusters_of(binned)]
            self._keep_model(model, model.finest.best(model.coding.view(binned)))
        self.refit_advised_ = bool(advice)
        warn(advice)
        return self

    def _binned(self, X: Any) -> Table:
        table = self.input_table(X)
        return self.model_.coding.binned(table)

    def _keep(self, clustering: Any, training: Training | None) -> None:
        self._keep_model(clustering.model, clustering.finest_labels)
        self.stages_ = clustering.stages
        self.anomaly_threshold_ = clustering.model.anomaly_threshold
        self.refit_advised_ = False
        super()._keep(clustering, training)

    def _keep_model(self, model: McdcModel, finest_labels: Integers) -> None:
        for name in ("levels_", "hierarchy_"):
            self.__dict__.pop(name, None)
        self.model_, self._finest_labels = model, finest_labels
        self.modes_, self.column_weights_ = model.modes(), model.column_weights()

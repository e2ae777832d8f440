"""Round-Trip kNN as a scikit-learn estimator."""

from functools import cached_property
from typing import Any, Self

from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pyclust.base.arrays import Integers
from pyclust.base.execution import using_threads
from pyclust.methods.clustering import Assignment, Detail
from pyclust.methods.estimator import Clusterer
from pyclust.methods.graph.edges import EdgeGraphs
from pyclust.methods.graph.graphs import Graphs
from pyclust.methods.graph.hierarchy import Hierarchy
from pyclust.methods.intake import Training
from pyclust.methods.roundtrip.method import RoundTripMethod
from pyclust.methods.roundtrip.model import RoundTripModel

_NOT_SET_BY_EVERY_FIT = (
    "feature_names_in_",
    "n_features_in_",
    "input_kinds_",
    "levels_",
    "hierarchy_",
    "graphs_",
)


class RoundTripKNN(Clusterer, RoundTripMethod):
    """Finds clusters of any shape and density, by which rows are among each other's nearest.

    Attributes
    ----------
    labels_ : array of shape (rows,)
        Clusters are numbered from 0 by falling size. -1 is noise.
    n_clusters_ : int
    outlier_scores_ : array of shape (rows,)
        How many times as far a row's neighbours are as is usual in its cluster.
    levels_ : array of shape (rows, levels)
        `labels_`, and then ever coarser groups. Each level nests in the next.
    hierarchy_ : Hierarchy
        The same as a table of groups and their parents.
    graphs_ : Graphs
        The out, in, round-trip and one-way graphs, for the functions of `pyclust.graph`.
    k_ : int
        The K of those graphs.
    recall_ : float or None
        The measured share of true neighbours that were found, or None if the search was exact.
    criteria_ : DataFrame
        For counts near the chosen one, the "salience" of the last cluster.
    importance_ : Series
        How strongly each column tells the clusters apart, from 1 down to 0.
    """

    method = RoundTripMethod
    model_: RoundTripModel

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the clusters of a table, an array, a sparse matrix or `graph.edge_graphs(...)`."""
        if not (sparse.issparse(X) or isinstance(X, EdgeGraphs)):
            return super().fit(X)
        method = self._checked_method()
        with using_threads(method.n_threads):
            self._keep(method.cluster_subject(X), None)
        return self

    @cached_property
    def levels_(self) -> Integers:
        check_is_fitted(self, "model_")
        return self.clustering_.levels.of(self.labels_)

    @cached_property
    def hierarchy_(self) -> Hierarchy:
        check_is_fitted(self, "model_")
        return self.clustering_.levels.hierarchy(self.labels_)

    @cached_property
    def graphs_(self) -> Graphs:
        check_is_fitted(self, "model_")
        return self.clustering_.graphs.in_row_order(self._row_names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _keep(self, clustering: Any, training: Training | None) -> None:
        for name in _NOT_SET_BY_EVERY_FIT:
            self.__dict__.pop(name, None)
        if clustering.model.space.source == "matrix":
            self.n_features_in_ = clustering.model.space.columns
        self._row_names = training and training.row_names
        self.clustering_ = clustering
        self.outlier_scores_ = clustering.outlier_scores
        self.k_ = clustering.graphs.k
        self.recall_ = clustering.lists.recall
        super()._keep(clustering, training)

    def _assign(self, X: Any, *details: Detail) -> Assignment:
        check_is_fitted(self, "model_")
        if self.model_.space.source == "table":
            return super()._assign(X.toarray() if sparse.issparse(X) else X, *details)
        with using_threads(self._checked_method().n_threads):
            return self.model_.assign(X, *details)

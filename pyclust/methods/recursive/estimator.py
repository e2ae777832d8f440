"""The recursive tree as a scikit-learn estimator."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from pyclust.methods.estimator import Clusterer
from pyclust.methods.intake import Training
from pyclust.methods.recursive import tables
from pyclust.methods.recursive.method import RecursiveMethod
from pyclust.methods.recursive.model import RecursiveModel


class RecursiveTree(Clusterer, RecursiveMethod):
    """Finds segments that are themselves short rules, such as `plan in {A, C} and spend >= 850`.

    Attributes
    ----------
    labels_ : array of shape (rows,)
        Leaves are numbered from 0 by falling size.
    n_clusters_ : int
        With `n_clusters="auto"`, 1 means that no natural gap was found.
    rules_ : DataFrame
        Per cluster: its rule, rows, share and purity, and why it was not split further.
    splits_ : DataFrame
        Per split: its condition, whether it is a gap, an association or a convenience, its
        purity and its gain.
    ranking_ : DataFrame
        Per split, the columns that tell its two sides apart most.
    criteria_ : DataFrame
        The share of the variance that each count of leaves explains.
    importance_ : Series
        How strongly each column tells the clusters apart, from 1 down to 0.
    """

    method = RecursiveMethod
    model_: RecursiveModel

    def to_dot(self) -> str:
        """The tree for Graphviz."""
        check_is_fitted(self, "model_")
        return tables.to_dot(self.model_.tree)

    def to_json(self) -> str:
        """The tree's nodes and conditions, with a format version."""
        check_is_fitted(self, "model_")
        return self.model_.tree.model_dump_json(indent=2)

    def _keep(self, clustering: Any, training: Training | None) -> None:
        tree = clustering.model.tree
        self.rules_, self.splits_ = tables.rule_table(tree), tables.split_table(tree)
        self.ranking_ = clustering.ranking
        super()._keep(clustering, training)

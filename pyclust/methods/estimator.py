"""What the scikit-learn estimators share: input, checks of their options, and fitted attributes."""

import inspect
import textwrap
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pyclust.base.arrays import Flags, Integers
from pyclust.base.errors import warn
from pyclust.base.execution import using_threads
from pyclust.base.options import checked, settings_model
from pyclust.methods.clustering import Assignment, Clustering, Detail, Method
from pyclust.methods.intake import Training, prepare_training
from pyclust.prepare.sql import to_sql
from pyclust.table.columns import Table
from pyclust.table.convert import is_frame

_SHARED_ATTRIBUTES = """\
runner_up_ : int or None
    The next best count, if the count was chosen automatically.
count_reason_ : str
    Why there are so many clusters."""


class Clusterer(ClusterMixin, BaseEstimator):
    """A subclass also inherits from its `method`, whose options become its parameters."""

    method: ClassVar[type[Method]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "method" not in vars(cls):
            return
        lines = [_SHARED_ATTRIBUTES, "", "Parameters", "----------"]
        for name, field in settings_model(cls.method).model_fields.items():
            lines.append(f"{name} : default={field.default!r}")
            lines += textwrap.wrap(
                field.description or "", 88, initial_indent="    ", subsequent_indent="    "
            )
        cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), *lines])

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the clusters of X: a DataFrame, anything with an Arrow stream, or a 2-D array."""
        method = self._checked_method()
        with using_threads(method.n_threads):
            training = prepare_training(X, method.input_needs)
            method = method.for_input(training.batches.kinds, has_own_scales=not is_frame(X))
            self._keep(method.cluster_prepared(training.prepared), training)
        return self

    def predict(self, X: Any) -> Integers:
        """Each row's cluster, or -1. Columns match by name, and only the inputs are needed."""
        return self._assign(X).labels

    def predict_outliers(self, X: Any) -> Flags:
        """Whether each row fits no cluster, whether or not such rows are labelled -1."""
        return self._assign(X, "best_scores").outliers

    def to_sql(
        self, table: str = "data", dialect: str = "duckdb", *, column: str | None = None
    ) -> str:
        """A query for the table's columns and `cluster` (or `column`), which `predict` would give.

        The dialects are duckdb, sqlite, postgres, bigquery, snowflake and spark.
        """
        check_is_fitted(self, "model_")
        scoring = self.model_.scoring()  # first, as a model of a graph has no intake
        preparation = self._intake.preparation
        return to_sql(preparation, scoring, table=table, dialect=dialect, column=column)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _checked_method(self) -> Any:
        keywords = {name: getattr(self, name) for name in settings_model(self.method).model_fields}
        return checked(self.method, keywords).resolved()

    def input_table(self, X: Any) -> Table:
        """The columns that the method sees for the rows of X."""
        check_is_fitted(self, "model_")
        table, notes = self._intake.apply(X, type(self).__name__)
        warn(notes, stacklevel=3)
        return table

    def _keep(self, clustering: Clustering, training: Training | None) -> None:
        """Only now does the estimator change, so a fit that fails leaves it as it was."""
        if training is not None:
            self._intake = training.intake
            self.n_features_in_ = len(training.intake.names)
            self.input_kinds_ = training.intake.preparation.sources
            self.__dict__.pop("feature_names_in_", None)
            if training.intake.by_name:
                self.feature_names_in_ = np.array(training.intake.names, dtype=object)
        self.model_ = clustering.model
        self.labels_ = clustering.labels
        self.n_clusters_ = clustering.model.n_clusters
        self.criteria_ = clustering.choice.criteria
        self.runner_up_ = clustering.choice.runner_up
        self.count_reason_ = clustering.choice.reason
        self.importance_ = clustering.importance
        warn([*(training.notes if training else ()), *clustering.warnings], stacklevel=3)

    def _assign(self, X: Any, *details: Detail) -> Assignment:
        check_is_fitted(self, "model_")
        with using_threads(self._checked_method().n_threads):
            return self.model_.assign(self.input_table(X), *details)

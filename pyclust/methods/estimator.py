"""What the scikit-learn estimators share: input, checks of their options, and fitted attributes."""

import inspect
import textwrap
import warnings
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.errors import InputError, PyclustWarning
from pyclust.base.execution import using_threads
from pyclust.base.options import complaint, settings_model
from pyclust.methods.clustering import Assignment, Clustering, Detail, Method
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.convert import as_frame, conform, from_array, from_frame, is_frame
from pyclust.table.roles import Roles, infer_roles


class Clusterer(ClusterMixin, BaseEstimator):
    """A subclass also inherits from its `method`, whose options become its parameters."""

    method: ClassVar[type[Method]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "method" not in vars(cls):
            return
        lines = ["", "Parameters", "----------"]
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
            batches, roles = self._training_input(X, flags=method.takes_categories)
            self._keep(method.cluster(batches), roles.notes())
        return self

    def predict(self, X: Any) -> Integers:
        """Each row's cluster, or -1. Columns match by name, and only the inputs are needed."""
        return self._assign(X).labels

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each cluster, of shape (rows, n_clusters_)."""
        return self._assign(X, "probabilities").probabilities

    def predict_outliers(self, X: Any) -> Flags:
        """Whether each row fits no cluster, whether or not such rows are labelled -1."""
        return self._assign(X).outliers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _checked_method(self) -> Any:
        values = {
            name: value.item() if isinstance(value, np.generic) else value
            for name in settings_model(self.method).model_fields
            for value in [getattr(self, name)]
        }
        try:
            settings_model(self.method)(**values)
        except ValidationError as failure:
            error = failure.errors()[0]
            raise InputError(f"{error['loc'][0]} {complaint(error)}.") from None
        return self.method(**values).resolved()

    def _training_input(
        self, X: Any, *, flags: bool, constants: bool = True
    ) -> tuple[Batches, Roles]:
        self.__dict__.pop("feature_names_in_", None)
        if is_frame(X):
            table = from_frame(as_frame(X))
            self.feature_names_in_ = np.array(list(table.columns), dtype=object)
            trusted: Iterable[str] = ()
        else:
            array = _checked_array(X)
            table = from_array(array, _array_names(array.shape[1]))
            trusted = table.numbers  # an array's numbers are measurements, whatever they look like
        if table.rows == 0:
            raise InputError("The table has no rows.")
        self.n_features_in_ = len(table.columns)

        batches = Batches([table])
        batches.require_finite()
        roles = infer_roles(batches, set(trusted), flags=flags, constants=constants)
        roles.require_inputs()
        self.input_kinds_ = roles.inputs
        return roles.apply(batches), roles

    def input_table(self, X: Any) -> Table:
        """The input columns of new rows, each of the kind that it had in the fit."""
        named = hasattr(self, "feature_names_in_")
        names = list(self.feature_names_in_) if named else _array_names(self.n_features_in_)
        if is_frame(X):
            frame = as_frame(X)
            if not named:
                self._require_width(frame.shape[1])
                frame = frame.set_axis(names, axis="columns")
            table = from_frame(frame.filter(list(self.input_kinds_)))
        else:
            array = _checked_array(X)
            self._require_width(array.shape[1])
            table = from_array(array, names)
        table = conform(table, self.input_kinds_)
        Batches([table.select(table.numbers)]).require_finite()
        return table

    def _require_width(self, columns: int) -> None:
        if columns != self.n_features_in_:
            raise InputError(
                f"X has {columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _keep(self, clustering: Clustering, notes: Iterable[str] = ()) -> None:
        self.model_ = clustering.model
        self.labels_ = clustering.labels
        self.n_clusters_ = clustering.model.n_clusters
        self.criteria_ = clustering.choice.criteria
        self.runner_up_ = clustering.choice.runner_up
        self.importance_ = clustering.importance
        for message in (*notes, *clustering.warnings):
            warnings.warn(message, PyclustWarning, stacklevel=3)

    def _assign(self, X: Any, *details: Detail) -> Assignment:
        check_is_fitted(self, "model_")
        with using_threads(self._checked_method().n_threads):
            return self.model_.assign(self.input_table(X), *details)


def _checked_array(X: Any) -> Any:
    array = check_array(X, dtype=None, ensure_all_finite=False)
    # NumPy turns a list's numbers into text if any cell is text.
    return np.array(X, dtype=object) if array.dtype.kind == "U" else array


def _array_names(columns: int) -> list[str]:
    return [f"x{index}" for index in range(columns)]

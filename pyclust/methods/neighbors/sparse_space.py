"""How the rows of a sparse matrix become points."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from pyclust.base.errors import InputError
from pyclust.base.records import Record
from pyclust.methods.neighbors.cloud import Cloud, Points, unit_for
from pyclust.methods.neighbors.distance import Metric
from pyclust.table.batches import LARGEST_NUMBER

_FARTHEST = 1e150  # whose squares can still be added up


class SparseSpace(Record):
    source: Literal["matrix", "edges"] = "matrix"
    metric: Literal["euclidean", "cosine"]
    columns: int
    unit: float = 1

    @classmethod
    def fit(cls, matrix: Any, metric: Metric) -> Self:
        if metric == "mixed":
            raise InputError("A sparse matrix takes the euclidean or cosine metric, not mixed.")
        sizes = np.abs(_canonical(matrix).data)
        unit = unit_for(float(np.median(sizes))) if metric == "euclidean" and sizes.size else 1
        return cls(metric=metric, columns=matrix.shape[1], unit=unit)

    def cloud(self, matrix: Any) -> Cloud:
        points = _canonical(matrix)
        if points.shape[1] != self.columns:
            raise InputError(
                f"X has {points.shape[1]} features, but RoundTripKNN is expecting {self.columns} "
                "features as input."
            )
        points.data = (
            np.clip(points.data, -_FARTHEST * self.unit, _FARTHEST * self.unit) / self.unit
        )
        if self.metric == "euclidean":
            return self.cloud_of(points)
        cells = np.diff(points.indptr)
        points.data /= abs(points).max(axis=1).toarray().ravel().repeat(cells)
        points.data /= np.sqrt(points.power(2).sum(axis=1)).repeat(cells)
        no_direction = sparse.csr_array((cells == 0)[:, None], dtype=float)
        return self.cloud_of(_canonical(sparse.hstack([points, no_direction])))

    def cloud_of(self, points: Points) -> Cloud:
        return Cloud(points, None, self.metric == "cosine", self.unit)


def _canonical(matrix: Any) -> sparse.csr_array:
    """A copy in which equal rows are stored alike."""
    matrix = matrix if sparse.issparse(matrix) else np.asarray(matrix)
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"The matrix should hold real numbers, but holds {matrix.dtype}.")
    points = sparse.csr_array(matrix, dtype=float, copy=True)
    points.check_format(full_check=True)
    points.sum_duplicates()
    points.eliminate_zeros()
    if points.ndim != 2 or 0 in points.shape:
        raise InputError(f"The matrix has the shape {points.shape}. It needs rows and columns.")
    if (wrong := np.flatnonzero(~(np.abs(points.data) <= LARGEST_NUMBER))).size:
        row = np.searchsorted(points.indptr, wrong[0], "right")
        raise InputError(
            f"The matrix holds {points.data[wrong[0]]} in row {row}. A sparse matrix can have no "
            "NaN, infinity or number that large."
        )
    return points

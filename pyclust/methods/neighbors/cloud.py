"""Rows as points with a distance: what a neighbour search works on."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.base.records import Record

Points = Any  # a matrix in row order, or a sparse one in canonical CSR form


class Terms(Record):
    """A term per column, whose sum is the distance. cpp/neighbors/points.hpp describes them."""

    ends: tuple[int, int, int, int]  # of the squared, absolute, relative and categorical columns
    weights: list[float]
    takes_root: bool

    @classmethod
    def euclidean(cls, columns: int) -> Self:
        return cls(ends=(columns,) * 4, weights=[1.0] * columns, takes_root=True)


@dataclass(frozen=True)
class Cloud:
    points: Points
    terms: Terms | None = None  # None for the Euclidean distance
    on_sphere: bool = False  # the rows have unit length, so only their directions count
    unit: float = 1  # what a distance of 1 is in the original values

    @property
    def rows(self) -> int:
        return self.points.shape[0]

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.points)

    @property
    def is_plain(self) -> bool:
        """Whether its columns are coordinates in which volumes and ellipses make sense."""
        return self.terms is None and not self.is_sparse and not self.on_sphere

    @property
    def horizon(self) -> float:
        """The distance of rows that have nothing in common, and so say nothing of each other."""
        return 1.414213 if self.is_sparse and self.on_sphere else np.inf

    def with_points(self, points: Points) -> Cloud:
        return replace(self, points=points)

    def take(self, rows: Integers) -> Cloud:
        return self.with_points(self.points[rows])

    def distinct(self) -> tuple[Integers, Integers]:
        """A row for each distinct point, in an order that only their values decide, and which of
        those each row equals."""
        if not self.is_sparse:
            return _core.distinct_rows(self.points)
        _, examples, of_row = np.unique(
            _row_hashes(self.points), return_index=True, return_inverse=True
        )
        return examples.astype(np.int32), of_row.astype(np.int32)


def unit_for(extent: float) -> float:
    """A power of two, so that dividing by it rounds nothing."""
    is_usable = 1e-9 < extent < 1e9 or not extent > 1e-300
    return 1.0 if is_usable else 2.0 ** math.frexp(extent)[1]


def _row_hashes(matrix: sparse.csr_array) -> Any:
    cells = _scrambled(_scrambled(matrix.data.view(np.uint64)) + matrix.indices.astype(np.uint64))
    running = np.append(np.uint64(0), cells.cumsum())
    return np.diff(running[matrix.indptr])


def _scrambled(bits: Any) -> Any:
    """SplitMix64's finaliser."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return bits ^ bits >> 31

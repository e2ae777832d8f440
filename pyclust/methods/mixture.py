"""Fitted clusters that can score coded rows, and keep a subset of themselves."""

from typing import ClassVar, Literal, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import workers
from pyclust.base.records import Array, Record
from pyclust.methods.clustering import Assignment, Detail
from pyclust.prepare.coding import CodedRows

STAGE = "Labelling rows"


class Clusters(Record):
    shared_fields: ClassVar[tuple[str, ...]] = ()  # all other arrays have a line per cluster

    def _per_cluster(self) -> dict[str, Floats]:
        return {
            name: value
            for name, value in self
            if isinstance(value, np.ndarray) and name not in self.shared_fields
        }

    @property
    def size(self) -> int:
        return len(next(iter(self._per_cluster().values())))

    def take(self, clusters: Integers) -> Self:
        return self.replace(**{name: each[clusters] for name, each in self._per_cluster().items()})

    def followed_by(self, other: Self) -> Self:
        mine, theirs = self._per_cluster(), other._per_cluster()
        return self.replace(**{name: np.concatenate([mine[name], theirs[name]]) for name in mine})


class Mixture(Clusters):
    """Of TwoStep's refined mode, and of MCDC. cpp/mixture/mixture.hpp describes the fields."""

    shared_fields = ("whitening",)
    mode: Literal["refined"] = "refined"
    shares: Array
    centres: Array
    variances: Array
    level_shares: Array
    whitening: Array
    blur_penalties: Array

    def assign(self, table: _core.CodedTable, cutoffs: Floats, *details: Detail) -> Assignment:
        arrays = _core.assign_to_mixture(table, self, cutoffs, set(details), workers(STAGE))
        return Assignment(**arrays)

    def best_clusters(self, rows: CodedRows) -> Integers:
        return self.assign(rows.view(), np.zeros(self.size)).labels

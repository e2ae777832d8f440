"""A fitted Round-Trip kNN model. It keeps the distinct rows, and labels new ones by their votes."""

from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.execution import workers
from pyclust.base.records import Array, Record
from pyclust.methods.clustering import NOISE, Assignment, Detail, Model
from pyclust.methods.neighbors.cloud import Cloud, Points
from pyclust.methods.neighbors.search import Index, Neighbors
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.neighbors.sparse_space import SparseSpace
from pyclust.methods.roundtrip.background import mean_distances, near_radii
from pyclust.methods.roundtrip.neighborhoods import LEAST_REACH
from pyclust.methods.roundtrip.refine import Refinement
from pyclust.table.summary import Summary

_ROWS_AT_ONCE = 2**18


class SparseRows(Record):
    data: Array
    indices: Array
    indptr: Array
    columns: int

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> SparseRows:
        columns = matrix.shape[1]
        return cls(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr, columns=columns)

    def matrix(self) -> sparse.csr_array:
        shape = len(self.indptr) - 1, self.columns
        matrix = sparse.csr_array((self.data, self.indices, self.indptr), shape)
        matrix.check_format(full_check=True)
        return matrix


class NoiseRule(Record):
    usual_radii: Array  # per cluster, the median of its nodes' mean distances to their neighbours
    factor: float
    trim: float | None
    background_radius: float | None

    def scores(self, radii: Floats, labels: Integers) -> Floats:
        """A row without a cluster is compared with the largest."""
        return radii / self.usual_radii[np.maximum(labels, 0)]

    def flags(self, lists: Neighbors, scores: Floats, outside_cores: Flags) -> Flags:
        is_noise = outside_cores & (scores > self.factor)
        if self.trim:
            is_noise |= scores > self.trim
        if self.background_radius:
            is_noise |= near_radii(lists.distances) >= self.background_radius
        return is_noise


class RoundTripModel(Model):
    method: Literal["roundtrip"] = "roundtrip"
    space: Annotated[TableSpace | SparseSpace, Field(discriminator="source")]
    # These have an entry per node.
    points: Array | None
    sparse_points: SparseRows | None
    labels: Array
    outliers: Array
    reaches: Array  # the distance to the last neighbour that can be a partner

    width: int
    reach: int
    core_order: int
    noise: NoiseRule
    refinements: list[Refinement]

    @property
    def n_clusters(self) -> int:
        return len(self.noise.usual_radii)

    def assign(self, table: Any, *details: Detail) -> Assignment:
        """Of a table or, if the model was fitted on one, a sparse matrix."""
        self.require_points()
        cloud = self.space.cloud(table)
        blocks = [
            self._assign(cloud.points[first : first + _ROWS_AT_ONCE])
            for first in range(0, max(cloud.rows, 1), _ROWS_AT_ONCE)
        ]
        labels, outliers, shares = map(np.concatenate, zip(*blocks, strict=True))
        return Assignment(labels, outliers, np.empty(0), shares, np.empty((0, 0)))

    def require_points(self) -> None:
        if self.space.source == "edges":
            raise InputError("A model of an edge list has labels only for its own nodes.")

    def treatments(self, summary: Summary) -> dict[str, str]:
        return self.space.treatments(summary) if isinstance(self.space, TableSpace) else {}

    def votes(self, cloud: Cloud, lists: Neighbors, own: Integers) -> tuple[Integers, Floats]:
        """The winning label where `own` has none, and each label's share of the votes."""
        stage = workers("Labelling rows")
        return _core.count_votes(
            lists.rows, lists.distances, self.reach, cloud.horizon, self.labels, own, stage
        )

    def __getstate__(self) -> dict[Any, Any]:
        """The index lives in the core, and is built again where it is needed."""
        state = super().__getstate__()
        return state | {"__dict__": {name: getattr(self, name) for name in type(self).model_fields}}

    @cached_property
    def _index(self) -> Index:
        points = self.sparse_points.matrix() if self.sparse_points else self.points
        return Index(self.space.cloud_of(points))

    def _assign(self, points: Points) -> tuple[Integers, Flags, Floats]:
        index = self._index
        lists, known = self._others_near(points)
        labels, _ = self.votes(index.cloud, lists, np.full(len(lists.rows), NOISE, np.int32))
        for refinement in self.refinements:
            inside = np.isin(labels, refinement.among)
            labels[inside] = refinement.assign(points[inside])

        scores = self.noise.scores(mean_distances(lists.distances), labels)
        near = slice(self.reach)
        partners = (lists.distances[:, near] <= self.reaches[lists.rows[:, near]]).sum(axis=1)
        outside_cores = (partners < self.core_order) & (self.reach >= LEAST_REACH)
        labels[self.noise.flags(lists, scores, outside_cores)] = NOISE
        outliers = (labels == NOISE) | (scores > self.noise.factor)

        is_known = known >= 0
        labels[is_known] = self.labels[known[is_known]]
        outliers[is_known] = self.outliers[known[is_known]]
        shares = self.votes(index.cloud, lists, labels)[1]
        return labels, outliers, np.where(labels == NOISE, np.nan, shares)

    def _others_near(self, points: Points) -> tuple[Neighbors, Integers]:
        """And the node that each point is, or -1. As in the fit, it does not vote for itself."""
        found = self._index.nearest(points, self.width + 1)
        is_known = found.distances[:, :1] == 0
        known = np.where(is_known[:, 0], found.rows[:, 0], -1)
        if not self.width:  # there is one node
            return found, known
        rows, distances = (
            np.where(is_known, each[:, 1:], each[:, :-1]) for each in (found.rows, found.distances)
        )
        return Neighbors(rows, distances), known

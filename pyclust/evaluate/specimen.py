"""The rows on which segments are put to the test: all of a small table, or a sample."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.clustering import Clustering, Method
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.options import DistanceOptions
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.roundtrip.method import RoundTripClustering, RoundTripMethod
from pyclust.prepare.preparation import Prepared
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Column, Table
from pyclust.table.joint_sample import draw_labelled

SAMPLE_ROWS = 10_000
_LEAST_ROWS_PER_SEGMENT = 60


@dataclass(frozen=True)
class Specimen(ABC):
    method: Method
    labels: Integers  # in a random order that only the rows' values decide
    sizes: Integers  # among all rows: of each segment, and last of the noise

    @property
    def count(self) -> int:
        return len(self.sizes) - 1

    @property
    def rows(self) -> int:
        return len(self.labels)

    @cached_property
    def weights(self) -> Floats:
        """How many rows each of these stands for, in the order of `sizes`."""
        sampled = np.bincount(self.labels % len(self.sizes), minlength=len(self.sizes))
        return self.sizes / sampled.clip(min=1)

    @property
    @abstractmethod
    def cloud(self) -> Cloud: ...

    @abstractmethod
    def refit(self, method: Method, rows: Integers) -> Integers:
        """The labels that a method gives those rows alone."""


@dataclass(frozen=True)
class TableSpecimen(Specimen):
    prepared: Prepared  # with only these rows
    space: TableSpace

    @classmethod
    def of(
        cls, method: Method, prepared: Prepared, labels: Labels, clustering: Clustering, rows: int
    ) -> Self:
        """`prepared` may hold an excerpt of the `rows` that were clustered."""
        parts = [prepared.inputs, prepared.measured, prepared.shown]
        tables, drawn = draw_labelled(
            parts, labels, SAMPLE_ROWS, method.seed, _LEAST_ROWS_PER_SEGMENT
        )
        sampled = _with_tables(prepared, tables)
        space = getattr(clustering.model, "space", None) or common_space(sampled.measured)
        return cls(method, drawn, _sizes(clustering, rows), sampled, space)

    @property
    def as_read(self) -> Table:
        """The inputs before any step: filled blanks and clipped tails would look like groups."""
        shown = self.prepared.shown.whole()
        return shown.select(name for name in shown.columns if name not in self.prepared.described)

    @cached_property
    def cloud(self) -> Cloud:
        return self.space.cloud(self.prepared.measured.whole())

    def refit(self, method: Method, rows: Integers) -> Integers:
        prepared = _with_tables(self.prepared, [each.take(rows) for each in self._tables])
        return method.cluster_prepared(prepared).labels

    def shuffled(self, random: np.random.Generator) -> Self:
        """Each column in an order of its own. The labels no longer go with the rows."""
        names = sorted({name for table in self._tables for name in table.columns})
        orders = {name: random.permutation(self.rows) for name in names}

        def shuffle(table: Table) -> dict[str, Column]:
            return {name: column.take(orders[name]) for name, column in table.columns.items()}

        tables = [table.with_columns(shuffle(table)) for table in self._tables]
        return replace(self, prepared=_with_tables(self.prepared, tables))

    @property
    def _tables(self) -> list[Table]:
        prepared = self.prepared
        return [each.whole() for each in (prepared.inputs, prepared.measured, prepared.shown)]


@dataclass(frozen=True)
class PointSpecimen(Specimen):
    """Of an edge list or a sparse matrix, which have no columns to shuffle."""

    clustering: RoundTripClustering
    nodes: Integers

    @classmethod
    def of(cls, clustering: RoundTripClustering) -> Self:
        method, labels = clustering.options, clustering.model.labels
        nodes = method.random().permutation(np.sort(clustering.nodes[clustering.nodes >= 0]))
        # The first nodes of all, and the first few of each segment.
        by_label = np.argsort(labels[nodes], kind="stable")
        ordered = labels[nodes][by_label]
        is_first = np.arange(len(nodes)) - ordered.searchsorted(ordered) < _LEAST_ROWS_PER_SEGMENT
        nodes = nodes[np.sort(by_label[is_first | (by_label < SAMPLE_ROWS)])]
        return cls(
            method, labels[nodes], _sizes(clustering, len(clustering.labels)), clustering, nodes
        )

    @cached_property
    def cloud(self) -> Cloud:
        return self.clustering.cloud.take(self.nodes)

    def refit(self, method: Method, rows: Integers) -> Integers:
        assert isinstance(method, RoundTripMethod)
        around = method.neighborhoods(self.cloud.take(rows))
        return method.cluster_points(self.clustering.model.space, around).labels


def common_space(batches: Batches) -> TableSpace:
    """That of `pyclust.silhouette(table, labels, scale=True)`, which favours no method."""
    options = DistanceOptions(scale=True).for_input(batches.kinds, has_own_scales=False)
    return TableSpace.fit(batches, options.metric or "euclidean", [], scale=True)


def _with_tables(prepared: Prepared, tables: list[Table]) -> Prepared:
    inputs, measured, shown = tables
    return prepared.holding(inputs, measured, inputs, shown)


def _sizes(clustering: Clustering, rows: int) -> Integers:
    return np.append(clustering.sizes, rows - clustering.sizes.sum())

"""The graph's own answer: a label for every node that can get one, before any is called noise."""

from dataclasses import dataclass, field, replace

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import workers
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.components import linked
from pyclust.methods.roundtrip.merge_tree import Cut, MergeTree
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods
from pyclust.methods.roundtrip.options import LEAST_NEIGHBORS, RoundTripOptions
from pyclust.methods.roundtrip.refine import Refinement
from pyclust.methods.roundtrip.surplus import join_closest, join_nearest

_NEARLY = 0.7
_SCALES_TRIED, _SCALE_STEP = 3, 0.7


@dataclass(frozen=True)
class Partition:
    labels: Integers
    cut: Cut  # the graph's pieces, which carry the hierarchy
    saliences: Floats  # falling
    reach: int  # the neighbours that vote
    refinements: list[Refinement] = field(default_factory=list)
    remarks: tuple[str, ...] = ()  # how it departs from the graph's own answer, for the report

    @classmethod
    def without_graph(cls, labels: Integers) -> Partition:
        """New rows take the label of the nearest, and none is outside the cores."""
        return cls(labels, Cut.of_pieces(labels), np.empty(0), reach=1)

    def remarking(self, remark: str) -> Partition:
        return replace(self, remarks=(*self.remarks, remark))


def natural_partition(around: Neighborhoods, tree: MergeTree, least: float) -> Partition:
    """Cuts wherever the salience is at least `least`."""
    if not len(tree.roots):
        return Partition.without_graph(np.zeros(around.size, np.int32))
    kind = "guarded_salience"
    # The guard must not hide the only valley of a shape that is merely oblong.
    if len(tree.roots) == 1 and _NEARLY * least <= tree.merges[kind].max(initial=0) < least:
        kind = "salience"
    cut = tree.cut_above(least, kind)
    return Partition(_spread(around, cut.pieces, tree.reach), cut, tree.ranked(kind), tree.reach)


def partition_into(
    count: int,
    around: Neighborhoods,
    tree: MergeTree,
    in_background: Flags,
    options: RoundTripOptions,
) -> Partition:
    """At the scale where so many clusters stand out most clearly from one more."""
    roots = tree.cut_above(np.inf, "salience").pieces
    large_roots = np.flatnonzero(np.bincount(roots - NOISE)[1:] >= around.width)
    if len(large_roots) > count:
        pieces = join_closest(around, roots, large_roots, count)
        labels = _spread(around, pieces, tree.reach)
        return Partition(labels, Cut.of_pieces(pieces), tree.ranked(), tree.reach)

    width, step = around.width, 1
    while width > LEAST_NEIGHBORS and (step < _SCALES_TRIED or not tree.margin(count)):
        width = max(LEAST_NEIGHBORS, round(around.width * _SCALE_STEP**step))
        finer = MergeTree.grow(around, in_background, options, width)
        # With few neighbours, a whole group can be peeled away.
        if np.isin(large_roots, roots[finer.basins != NOISE], kind="table").all():
            tree = max(tree, finer, key=lambda it: (it.margin(count), min(count, len(it.ranked()))))
        step += 1
    if not len(tree.roots):
        return Partition.without_graph(np.zeros(around.size, np.int32))
    cut, weak_roots = tree.cut_into(count)
    cut = replace(cut, pieces=join_nearest(around, cut.pieces, weak_roots))
    labels = _spread(around, _spread(around, cut.pieces, tree.reach), around.reach)
    return Partition(labels, cut, tree.ranked(), tree.reach)


def with_closed_groups(
    around: Neighborhoods, partition: Partition, in_background: Flags, options: RoundTripOptions
) -> Partition:
    """A group that has no core and no neighbour outside itself gets no vote, but it is no noise."""
    is_left = (partition.labels == NOISE) & ~in_background
    nodes, lists, first = np.flatnonzero(is_left), around.lists, partition.labels.max() + 1
    targets = lists.rows[nodes, : around.reach]
    is_edge = is_left[targets] & (lists.distances[nodes, : around.reach] < around.cloud.horizon)
    groups = linked(len(nodes), is_edge.nonzero()[0], nodes.searchsorted(targets[is_edge]))
    is_large = np.bincount(groups, around.weights[nodes]) >= around.least_weight(options.least_size)
    if not is_large.any():
        return partition
    labels, pieces = partition.labels.copy(), partition.cut.pieces.copy()
    labels[nodes] = np.where(is_large, is_large.cumsum() - 1 + first, NOISE)[groups]
    if options.given_count:
        labels = join_nearest(around, labels, np.arange(first, labels.max() + 1))
    pieces[nodes] = labels[nodes]
    return replace(partition, labels=labels, cut=replace(partition.cut, pieces=pieces))


def _spread(around: Neighborhoods, labels: Integers, reach: int) -> Integers:
    lists, stage = around.lists, workers("Attaching rows")
    return _core.spread_labels(
        lists.rows, lists.distances, reach, around.cloud.horizon, labels, stage
    )

"""The graph's answer, and the second opinions that can change it.

Neighbours see a valley only if it is deep and well sampled. In a few dimensions a Gaussian mixture
sees more, and in very many, walks on the graph do.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import serial_linear_algebra
from pyclust.base.wording import counted
from pyclust.methods.clustering import NOISE, relabel
from pyclust.methods.graph.components import linked
from pyclust.methods.graph.quality import modularity
from pyclust.methods.roundtrip import few, refine, walks
from pyclust.methods.roundtrip.levels import commonest_in_groups
from pyclust.methods.roundtrip.merge_tree import Cut, MergeTree
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods, find_neighborhoods
from pyclust.methods.roundtrip.options import NeighborOptions, RoundTripOptions
from pyclust.methods.roundtrip.partition import (
    Partition,
    natural_partition,
    partition_into,
    with_closed_groups,
)

_DOUBTFUL_SALIENCE = 2
# From these intrinsic dimensions on, walks are asked: for a given count, and for the count itself.
_LEAST_DIMENSION_FOR_WALKS, _LEAST_DIMENSION_TO_COUNT = 5, 15


def find_partition(
    around: Neighborhoods, in_background: Flags, radii: Floats, options: RoundTripOptions
) -> Partition:
    if around.size < few.LEAST_NODES:
        return Partition.without_graph(few.labels_of_few(around, options))
    partition = _with_graph(around, in_background, radii, options)
    found = _count(partition.labels)
    if around.size <= few.MOST_NODES and found < (options.given_count or 2):
        labels = few.labels_of_few(around, options)
        if _count(labels) > found:
            remark = "With so few distinct rows, the widest gaps between them decided."
            return Partition.without_graph(labels).remarking(remark)
    return partition


def _count(labels: Integers) -> int:
    return int(np.count_nonzero(np.bincount(labels - NOISE)[1:]))


def _with_graph(
    around: Neighborhoods, in_background: Flags, radii: Floats, options: RoundTripOptions
) -> Partition:
    tree = MergeTree.grow(around, in_background, options, around.width)
    natural = own = natural_partition(around, tree, options.min_salience)
    is_sure = False
    if count := options.given_count:
        own = partition_into(count, around, tree, in_background, options)
        is_sure = count in (1, natural.cut.size, np.sum(tree.ranked() >= options.min_salience))
    own = with_closed_groups(around, own, in_background, options)
    if is_sure or not options.refine:
        return own

    if refine.can_refine(around):
        # Strays would bend a mixture.
        is_stray = (tree.basins == NOISE) & (radii > options.noise_factor * np.median(radii))
        mixture = _Mixture(around, ~(is_stray | in_background), options, options.random())
        with serial_linear_algebra():
            other = mixture.rival(own, natural, count) if count else mixture.amend(own)
        if other.remarks:
            return other
    if tree.dimension >= (_LEAST_DIMENSION_FOR_WALKS if count else _LEAST_DIMENSION_TO_COUNT):
        return _by_walks(around, own, tree.dimension, options) or own
    return own


@dataclass(frozen=True)
class _Mixture:
    around: Neighborhoods
    is_usable: Flags
    options: RoundTripOptions
    random: np.random.Generator

    def rival(self, own: Partition, natural: Partition, count: int) -> Partition:
        last = own.saliences[count - 1] if count <= len(own.saliences) else 0
        usable = np.where(self.is_usable, own.labels, NOISE)
        least_size = self.options.least_size
        rival = refine.rival_partition(self.around, usable, count, least_size, last, self.random)
        if rival is None:
            return own
        labels = rival.assign(self.around.cloud.points)
        # It may not join what the graph is sure of, where the count leaves room for that.
        homes = commonest_in_groups(labels, natural.cut.pieces)
        if last and len(homes) <= count and len(np.unique(homes)) < len(homes):
            return own
        result = replace(natural, labels=labels, saliences=own.saliences, refinements=[rival])
        return result.remarking(
            "The graph did not show so many clearly, and a Gaussian mixture did."
        )

    def amend(self, own: Partition) -> Partition:
        return self._split(self._join(own))

    def _members(self, inside: Flags) -> Integers:
        return np.flatnonzero(inside & self.is_usable)

    def _join(self, own: Partition) -> Partition:
        """Undoes the doubtful cuts through what is a single Gaussian."""
        cut = own.cut
        is_undone = np.zeros(len(cut.saliences), bool)
        for merge in np.argsort(cut.saliences, kind="stable")[: refine.MOST_COMPONENTS]:
            if cut.saliences[merge] < _DOUBTFUL_SALIENCE:
                nodes = self._members(np.isin(own.labels, cut.ends[:, merge]))
                is_undone[merge] = refine.is_one_gaussian(self.around, nodes, self.random)
        if not is_undone.any():
            return own
        joined = linked(cut.size, *cut.ends[:, is_undone])
        cut = Cut(
            relabel(cut.pieces, joined), joined[cut.ends[:, ~is_undone]], cut.saliences[~is_undone]
        )
        return replace(own, labels=relabel(own.labels, joined), cut=cut).remarking(
            f"A single Gaussian explains both sides of {counted(int(is_undone.sum()), 'weak cut')}."
        )

    def _split(self, partition: Partition) -> Partition:
        labels, least_size = partition.labels.copy(), self.options.least_size
        refinements: list[refine.Refinement] = []
        waiting = np.argsort(-np.bincount(labels - NOISE)[1:], kind="stable").tolist()
        for label in islice(waiting, refine.MOST_COMPONENTS):  # parts join the end of the queue
            inside = labels == label
            split = refine.split_cluster(
                self.around, self._members(inside), least_size, self.random
            )
            if split is None:
                continue
            parts = np.r_[label, labels.max() + split.among[1:]].astype(np.int32)
            refinements = [
                each.replace(among=np.union1d(each.among, parts)) if label in each.among else each
                for each in refinements
            ]
            refinements.append(split.replace(labels=parts[split.labels], among=parts))
            labels[inside] = refinements[-1].assign(self.around.cloud.points[inside])
            waiting += parts.tolist()
        if not refinements:
            return partition
        return replace(partition, labels=labels, refinements=refinements).remarking(
            f"A Gaussian mixture found a clear valley inside {counted(len(refinements), 'group')}."
        )


def _by_walks(
    around: Neighborhoods, own: Partition, dimension: float, options: RoundTripOptions
) -> Partition | None:
    """The clusters of the nodes as walks see them, if those suit the graph clearly better."""
    if not options.given_count and around.cloud.terms is not None:
        return None  # without coordinates there is no test of a valley
    graph = around.graphs.out(around.reach)
    graph.data[around.lists.distances[:, : around.reach].ravel() >= around.cloud.horizon] = 0
    if not graph.data.any():
        return None
    view = walks.by_walks(graph, options.random())
    inner = find_neighborhoods(view, NeighborOptions(search=options.search), options.seed)
    nothing = np.zeros(inner.size, bool)
    found = find_partition(inner, nothing, np.empty(0), replace(options, refine=False))
    labels = found.labels[inner.nodes]

    least = modularity(graph, own.labels) + walks.CLEAR_GAIN
    if not options.given_count:
        labels = walks.join_without_valley(around.cloud.points, graph, labels)
        least = max(least, walks.modularity_by_chance(around.size, around.reach, dimension))
    if modularity(graph, labels) <= least:
        return None
    cut = replace(found.cut, pieces=found.cut.pieces[inner.nodes])
    return Partition(labels, cut, found.saliences, around.reach).remarking(
        "With so many dimensions, they were found by where short walks on the graph lead."
    )

"""From neighbourhoods to a label for every node that can get one, before any is called noise."""

from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import serial_linear_algebra, workers
from pyclust.methods.clustering import NOISE
from pyclust.methods.neighbors.search import Index
from pyclust.methods.roundtrip.merge_tree import Cut, MergeTree
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods
from pyclust.methods.roundtrip.options import LEAST_NEIGHBORS, RoundTripOptions
from pyclust.methods.roundtrip.refine import (
    MOST_COMPONENTS,
    Refinement,
    can_refine,
    rival_partition,
    split_cluster,
)

_LEAST_NODES = 10
_NEARLY = 0.7
_SCALES_TRIED, _SCALE_STEP = 3, 0.7


@dataclass(frozen=True)
class Partition:
    labels: Integers
    cut: Cut  # the graph's own pieces, which carry the hierarchy
    saliences: Floats  # falling
    reach: int  # the neighbours that vote; 1 where there is no graph to speak of
    dimension: float | None = None
    refinements: list[Refinement] = field(default_factory=list)


def find_partition(
    around: Neighborhoods,
    in_background: Flags,
    radii: Floats,
    options: RoundTripOptions,
    random: np.random.Generator,
) -> Partition:
    if around.size < _LEAST_NODES:
        return _without_graph(_few_rows(around, options))
    tree = MergeTree.grow(around, in_background, options, around.width)
    natural = _natural(around, tree, options)
    count = options.given_count
    result = _into_count(around, in_background, tree, options, count) if count else natural
    if not (options.refine and can_refine(around)) or count == 1:
        return result

    # Strays would bend a mixture.
    is_stray = (tree.basins == NOISE) & (radii > options.noise_factor * np.median(radii))
    usable = np.where(is_stray | in_background, NOISE, result.labels)
    with serial_linear_algebra():
        if not count:
            return _split_further(around, result, usable, options, random)
        if count in (natural.cut.size, np.count_nonzero(tree.ranked() >= options.min_salience)):
            return result
        last = result.saliences[count - 1] if count <= len(result.saliences) else 0
        if (rival := rival_partition(around, usable, count, last, random)) is None:
            return result
    labels = rival.assign(around.cloud.points)
    return replace(natural, labels=labels, saliences=result.saliences, refinements=[rival])


def _natural(around: Neighborhoods, tree: MergeTree, options: RoundTripOptions) -> Partition:
    if not len(tree.roots):
        return _without_graph(np.zeros(around.size, np.int32))
    kind, least = "guarded_salience", options.min_salience
    # The guard must not hide the only valley of a shape that is merely oblong.
    if len(tree.roots) == 1 and _NEARLY * least <= tree.merges[kind].max(initial=0) < least:
        kind = "salience"
    cut = tree.cut_above(least, kind)
    labels = _spread(around, cut.pieces, tree.reach)
    return Partition(labels, cut, tree.ranked(kind), tree.reach, tree.dimension)


def _into_count(
    around: Neighborhoods,
    in_background: Flags,
    tree: MergeTree,
    options: RoundTripOptions,
    count: int,
) -> Partition:
    """At the scale where so many clusters stand out most clearly from one more."""
    roots = tree.cut_above(np.inf, "salience").pieces
    large_roots = np.flatnonzero(np.bincount(roots - NOISE)[1:] >= around.width)
    width, step = around.width, 1
    while width > LEAST_NEIGHBORS and (step < _SCALES_TRIED or not tree.margin(count)):
        width = max(LEAST_NEIGHBORS, round(around.width * _SCALE_STEP**step))
        finer = MergeTree.grow(around, in_background, options, width)
        # With few neighbours, a whole group can be peeled away.
        if np.bincount(roots[finer.basins != NOISE] - NOISE, minlength=around.size + 1)[1:][
            large_roots
        ].all():
            tree = max(tree, finer, key=lambda it: (it.margin(count), min(count, len(it.ranked()))))
        step += 1
    if not len(tree.roots):
        return _without_graph(np.zeros(around.size, np.int32))
    cut, weak_roots = tree.cut_into(count)
    cut = replace(cut, pieces=_join_nearest(around, cut.pieces, weak_roots))
    labels = _spread(around, _spread(around, cut.pieces, tree.reach), around.reach)
    return Partition(labels, cut, tree.ranked(), tree.reach, tree.dimension)


def _join_nearest(around: Neighborhoods, pieces: Integers, leaving: Integers) -> Integers:
    """Each of the leaving pieces joins, whole, the piece that comes closest to it."""
    is_leaving = np.isin(pieces, leaving)
    if not is_leaving.any():
        return pieces
    staying = np.flatnonzero(~is_leaving & (pieces != NOISE))
    found = Index(around.cloud.take(staying)).nearest(around.cloud.points[is_leaving], 1)
    closest = pd.Series(found.distances[:, 0]).groupby(pieces[is_leaving]).idxmin()
    renamed = np.append(np.arange(pieces.max() + 1), NOISE).astype(np.int32)
    renamed[closest.index] = pieces[staying[found.rows[closest, 0]]]
    return renamed[pieces]


def _split_further(
    around: Neighborhoods,
    partition: Partition,
    usable: Integers,
    options: RoundTripOptions,
    random: np.random.Generator,
) -> Partition:
    labels, is_usable = partition.labels.copy(), usable != NOISE
    refinements: list[Refinement] = []
    sizes = np.bincount(usable - NOISE)[1:]
    waiting = np.argsort(-sizes, kind="stable").tolist()
    for label in islice(waiting, MOST_COMPONENTS):  # parts join the end of the queue
        inside = labels == label
        nodes = np.flatnonzero(inside & is_usable)
        if not (split := split_cluster(around, nodes, options.min_cluster_size, random)):
            continue
        parts = np.append(label, labels.max() + split.among[1:]).astype(np.int32)
        refinements = [
            each.replace(among=np.union1d(each.among, parts)) if label in each.among else each
            for each in refinements
        ]
        refinements.append(split.replace(labels=parts[split.labels], among=parts))
        labels[inside] = refinements[-1].assign(around.cloud.points[inside])
        waiting += parts.tolist()
    return replace(partition, labels=labels, refinements=refinements)


def _spread(around: Neighborhoods, labels: Integers, reach: int) -> Integers:
    lists, stage = around.lists, workers("Attaching rows")
    return _core.spread_labels(
        lists.rows, lists.distances, reach, around.cloud.horizon, labels, stage
    )


def _without_graph(labels: Integers) -> Partition:
    return Partition(labels, Cut.of_pieces(labels), np.empty(0), reach=1)


def _few_rows(around: Neighborhoods, options: RoundTripOptions) -> Integers:
    """Single linkage for a given count. Otherwise only piles of copies can be clusters."""
    distances = np.zeros((around.size, around.size))
    if around.size == 1:
        return np.zeros(1, np.int32)
    everyone = around.index.among_positions(around.size - 1, "exact")
    np.put_along_axis(distances, everyone.rows, everyone.distances, axis=1)
    if options.given_count:
        merges = linkage(squareform(distances, checks=False))
        return cut_tree(merges, min(options.given_count, around.size))[:, 0].astype(np.int32)
    piles = np.flatnonzero(around.copies >= options.min_cluster_size)
    return distances[:, piles if len(piles) else [0]].argmin(axis=1).astype(np.int32)

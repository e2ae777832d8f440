"""Tables with too few distinct rows for densities to show."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods
from pyclust.methods.roundtrip.options import RoundTripOptions

LEAST_NODES = 10  # for a graph
MOST_NODES = 200  # for the rules below, where a graph finds too little
_CLEAR_GAP = 3  # times the next widest


def labels_of_few(around: Neighborhoods, options: RoundTripOptions) -> Integers:
    """Single linkage for a given count. Otherwise only piles of copies can be clusters."""
    one = np.zeros(around.size, np.int32)
    if around.size == 1:
        return one
    distances = np.zeros((around.size, around.size))
    everyone = around.index.among_positions(around.size - 1, "exact")
    np.put_along_axis(distances, everyone.rows, everyone.distances, axis=1)

    if options.given_count:
        # A count outranks the default size, but not one that was given.
        for count in range(min(options.given_count, around.size), 1, -1):
            labels = single_linkage(distances, count)
            if np.bincount(labels, around.copies).min() >= (options.min_cluster_size or 1):
                return labels
        return one
    piles = np.flatnonzero(around.copies >= options.least_size)
    if len(piles) < 2:
        return one
    groups: Integers = np.arange(len(piles), dtype=np.int32)
    if len(piles) >= LEAST_NODES:  # so many may be the rounded values of one group
        groups = single_linkage(distances[np.ix_(piles, piles)], None)
    elif around.size >= LEAST_NODES:
        return one
    return groups[distances[:, piles].argmin(axis=1)]


def single_linkage(distances: Floats, count: int | None) -> Integers:
    """Into so many groups, or at the clearest gap if there is one."""
    merges = linkage(squareform(distances, checks=False))
    if count is None:
        gaps = merges[1:, 2] / np.maximum(merges[:-1, 2], 1e-30)
        gaps[: len(gaps) // 2] = 0  # the shortest links differ much by chance
        count = len(gaps) - gaps.argmax() + 1 if gaps.max() >= _CLEAR_GAP else 1
    return cut_tree(merges, count)[:, 0].astype(np.int32)

"""Joining pieces that no edge links, where there are more of them than clusters were asked for."""

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.methods.clustering import MOST_CLUSTERS, NOISE, relabel
from pyclust.methods.neighbors.search import Index
from pyclust.methods.roundtrip.few import single_linkage
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods

_NODES_COMPARED = 5000


def join_nearest(around: Neighborhoods, pieces: Integers, leaving: Integers) -> Integers:
    """Each of the leaving pieces joins, whole, the piece that comes closest to it."""
    is_leaving = np.isin(pieces, leaving)
    if not is_leaving.any():
        return pieces
    staying = np.flatnonzero(~is_leaving & (pieces != NOISE))
    found = Index(around.cloud.take(staying)).nearest(around.cloud.points[is_leaving], 1)
    closest = pd.Series(found.distances[:, 0]).groupby(pieces[is_leaving]).idxmin()
    return _renamed(pieces, closest.index, pieces[staying[found.rows[closest, 0]]])


def join_closest(around: Neighborhoods, pieces: Integers, large: Integers, count: int) -> Integers:
    """Single linkage among the large pieces, so that the widest gaps stay. The others follow."""
    sizes = np.bincount(pieces - NOISE)[1:]
    large = np.sort(large[np.argsort(-sizes[large], kind="stable")[: 2 * MOST_CLUSTERS]])
    each = _NODES_COMPARED // len(large)
    members = pd.Series(pieces).groupby(pieces).indices
    samples = [members[piece][:: -(-sizes[piece] // each)] for piece in large]
    starts = np.cumsum([0, *map(len, samples[:-1])])
    points = around.cloud.points[np.concatenate(samples)]
    gaps = np.array(
        [
            np.minimum.reduceat(
                Index(around.cloud.take(it)).nearest(points, 1).distances[:, 0], starts
            )
            for it in samples
        ]
    )
    groups = single_linkage(gaps, count)
    pieces = join_nearest(around, pieces, np.setdiff1d(range(len(sizes)), large))
    return _renamed(pieces, large, groups)


def _renamed(pieces: Integers, old: Integers, new: Integers) -> Integers:
    names = np.arange(pieces.max() + 1)
    names[old] = new
    return relabel(pieces, names)

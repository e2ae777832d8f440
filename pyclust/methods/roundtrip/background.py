"""Finds an even background of noise between the clusters.

Probes are dropped at random into the box that holds the rows. Without a background they land in
voids, far emptier than the surroundings of any row. With one, the rows of the background have
neighbours just as far as the probes do.
"""

import numpy as np

from pyclust.base.arrays import Floats
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods

_NEIGHBORS = 12  # few, as more would blur the edges of the clusters
_PROBES = 512
_MOST_COLUMNS = 32
_BOX_SAMPLE = 4096
_LEAST_ROWS = 2 * _NEIGHBORS
_MOST_SHARE = 0.7
# Radii that differ by less than this ratio are about the same: chance and edges explain so much.
_SAME_RADIUS = 1.5
# Half of a true background is emptier than the median probe, but hardly any of a cluster's tail.
_LEAST_SHARE_AS_EMPTY = 0.25


def near_radii(distances: Floats) -> Floats:
    return mean_distances(distances[:, :_NEIGHBORS])


def mean_distances(distances: Floats) -> Floats:
    return np.einsum("ij->i", distances) / distances.shape[1]


def background_radius(around: Neighborhoods, random: np.random.Generator) -> float | None:
    """The near radius from which a row is background, or None if there is no background."""
    points = around.cloud.points
    if not around.cloud.is_plain or not 2 <= points.shape[1] <= _MOST_COLUMNS:
        return None
    step = around.size // _BOX_SAMPLE + 1
    lows, highs = np.quantile(points[::step], [0.002, 0.998], axis=0)
    probes = random.uniform(lows, highs, (_PROBES, len(lows))).astype(points.dtype)
    probed = near_radii(around.index.nearest(probes, min(_NEIGHBORS, around.width)).distances)

    # Some probes land in clusters, so the level is read from the emptier ones.
    emptier, emptiest = np.quantile(probed, [0.8, 0.95])
    level = float(np.median(probed[probed >= emptier / _SAME_RADIUS]))
    radii = near_radii(around.lists.distances[::step])
    is_sparse = radii >= level / _SAME_RADIUS
    if is_sparse.sum() * step < _LEAST_ROWS or is_sparse.mean() > _MOST_SHARE:
        return None
    has_voids = emptiest > level * _SAME_RADIUS
    has_contrast = np.median(radii[~is_sparse]) < level / _SAME_RADIUS**2
    is_even = (radii[is_sparse] >= level).mean() >= _LEAST_SHARE_AS_EMPTY
    return level / _SAME_RADIUS if is_even and has_contrast and not has_voids else None

"""Halving a node's numbers, to find the direction in which a gap may lie."""

import warnings

import numpy as np

from pyclust.base.arrays import Flags, Floats
from pyclust.methods.recursive.options import Engine
from pyclust.methods.recursive.space import principal_axes

_MOST_ROUNDS, _MOST_FITTED_ROWS = 10, 2000
# A row gets no score if its blanks hold more than this share of the direction.
_MOST_BLANK_WEIGHT = 0.1


def halve(points: Floats, engine: Engine) -> Flags:
    """The points are centred, and in random order."""
    some = points[:_MOST_FITTED_ROWS]
    if engine == "agglomerative":
        from scipy.cluster.hierarchy import fcluster, ward

        return _to_nearer_mean(points, fcluster(ward(some), 2, "maxclust") == 1)
    sides = points @ principal_axes(points, 1)[:, 0] > 0
    for _ in range(_MOST_ROUNDS):
        sides, before = _to_nearer_mean(points, sides), sides
        if np.array_equal(sides, before):
            break
    if engine == "gmm" and sides.any() and not sides.all():
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(
            2,
            covariance_type="diag",
            init_params="random_from_data",
            means_init=_means(points, sides),
            random_state=0,
        )
        with warnings.catch_warnings(
            action="ignore"
        ):  # a fit that has not converged still gives a direction
            return mixture.fit(some.astype(np.float64)).predict(points) == 0
    return sides


def side_scores(points: Floats, sides: Flags, blanks: Flags) -> tuple[Floats, Floats]:
    """The squared distance to the mean of `sides`, less that to the other points' mean.

    A point's own mean is taken without it, or wide noise would always seem to have two sides.
    Also returns the direction between the means.
    """
    sizes = np.array([sides.sum(), (~sides).sum()])
    if sizes.min() < 2:
        return np.full(len(points), np.nan), np.zeros(points.shape[1])
    means = _means(points, sides)
    lengths = np.einsum("ij,ij->i", points, points)
    distances = (lengths - 2 * means @ points.T).astype(np.float64) + (means**2).sum(axis=1)[
        :, None
    ]
    distances *= np.where([sides, ~sides], (sizes / (sizes - 1))[:, None] ** 2, 1)
    scores, weights = distances[0] - distances[1], (means[0] - means[1]) ** 2
    if blanks.any():
        scores[blanks @ weights > _MOST_BLANK_WEIGHT * weights.sum()] = np.nan
    return scores, means[0] - means[1]


def _means(points: Floats, sides: Flags) -> Floats:
    """`sides` may cover only the first points."""
    members = np.array([sides, ~sides], points.dtype)
    return members @ points[: len(sides)] / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _to_nearer_mean(points: Floats, sides: Flags) -> Flags:
    first, second = _means(points, sides)
    return points @ (first - second) > (first @ first - second @ second) / 2

"""Tests of a mixture: does it describe the rows, and are its components really apart?"""

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.search import Index
from pyclust.methods.roundtrip.ellipses import Ellipses

_MISFIT_RANKS = slice(2, 5)
_LEAST_ROWS_DRAWN = 1000
_KERNEL_WIDTH = 0.4  # in deviations of the components
_MOST_VALLEY_SHARE = 0.65
_MOST_RIDGE_SHARE = 0.5


def misfit(ellipses: Ellipses, rows: Floats, random: np.random.Generator) -> float:
    """How much farther the rows are from rows that the mixture draws than from each other, as a
    mean log ratio. It is near 0 for Gaussian groups, and above 0.15 for rings, curves and bars."""

    def log_radius(distances: Floats) -> float:
        return float(np.log(distances[:, _MISFIT_RANKS].mean(axis=1)).mean())

    count = _MISFIT_RANKS.stop
    own = log_radius(Index(Cloud(rows)).among_positions(count, "exact").distances)
    drawn = [
        log_radius(Index(Cloud(ellipses.draw(len(rows), random))).nearest(rows, count).distances)
        for _ in range(np.clip(_LEAST_ROWS_DRAWN // len(rows), 1, 8))
    ]
    return float(np.mean(drawn)) - own


def valley_score(ellipses: Ellipses, pair: list[int], rows: Floats, weights: Floats) -> float:
    """How many standard errors deep the valley between two components is; 0 if it is shallow.

    Seen along one line, a curve or a corner also has a valley. So the model's own density must dip
    too, on the ridge that joins the two.
    """
    two = Ellipses(**{name: values[pair] for name, values in ellipses})
    if _ridge_share(two) > _MOST_RIDGE_SHARE:
        return 0.0
    gap, pooled = two.means[1] - two.means[0], two.covariances.mean(axis=0)
    direction = np.linalg.solve(pooled, gap)
    squared_separation = gap @ direction
    places = (rows - two.means[0]) @ direction / squared_separation
    variances = two.covariances @ direction @ direction / squared_separation**2
    if _is_even(places, weights, two.shares / two.shares.sum(), variances):
        return 0.0
    return valley_along(places, weights, np.sqrt(squared_separation))


def valley_along(places: Floats, weights: Floats, separation: float) -> float:
    """The same for places on a line, where two groups lie at 0 and 1, so many deviations apart."""
    offsets = (places - np.linspace(-0.1, 1.1, 25)[:, None]) * separation
    counts = np.exp(-((offsets / _KERNEL_WIDTH) ** 2) / 2) @ weights
    rims = _rims(counts)
    # A count through a Gaussian kernel has 1 / sqrt(2) of the variance of a plain one.
    scores = (rims - counts) / np.sqrt((rims + counts) / np.sqrt(2) + 1)
    return float(scores[counts < _MOST_VALLEY_SHARE * rims].max(initial=0))


def agreement_with_neighbors(labels: Integers, neighbor_labels: Integers) -> float:
    """1 if all neighbours share their row's label, and 0 if no more do than by chance."""
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    by_chance = float(shares @ shares)
    return ((neighbor_labels == labels[:, None]).mean() - by_chance) / max(1 - by_chance, 1e-9)


def _is_even(places: Floats, weights: Floats, shares: Floats, variances: Floats) -> bool:
    """Whether one flat stretch explains the places as well as Gaussians at 0 and 1 do.

    Two Gaussians fit such a stretch better than one, and can choose a line with a chance dip.
    """
    logs = (
        np.log(shares / np.sqrt(2 * np.pi * variances))
        - (places[:, None] - [0, 1]) ** 2 / variances / 2
    )
    likelihood = np.average(np.logaddexp(*logs.T), weights=weights)
    return bool(likelihood <= -np.log(np.ptp(places[weights > weights.max() / 2])))


def _ridge_share(two: Ellipses) -> float:
    """The least density on the ridgeline (Ray and Lindsay, 2005), over that of the lower peak."""
    steps = np.linspace(0, 1, 41) ** 2
    blends = np.column_stack([steps[::-1], steps])
    precisions = np.linalg.inv(two.covariances)
    pulls = np.einsum("cij,cj->ci", precisions, two.means)
    ridge = np.linalg.solve(np.tensordot(blends, precisions, 1), (blends @ pulls)[..., None])
    heights = np.logaddexp(*two.log_densities(ridge[..., 0]))
    return float(np.exp((heights - _rims(heights)).min()))


def _rims(heights: Floats) -> Floats:
    """How high water would stand on a profile."""
    from_left = np.maximum.accumulate(heights)
    return from_left.clip(max=np.maximum.accumulate(heights[::-1])[::-1])

"""Whether a small group of rows is parted from a cluster by a stretch with far fewer rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc

from pyclust.base.arrays import Floats
from pyclust.prepare.coding import CodedRows

_MOAT_DENSITY = 0.25  # at most, relative to the group's
# A discrete column's spread is at least this share of its step, or every rare value would be a
# group. It takes a difference in several such columns to make one.
_SPREAD_PER_STEP = 0.4


@dataclass(frozen=True)
class Cloud:
    rows: CodedRows
    means: Floats
    variances: Floats
    level_shares: Floats

    @classmethod
    def of(cls, rows: CodedRows, variance_floors: Floats) -> Self:
        means, variances = _moments(rows.numbers, rows.weights)
        cell_weights = rows.weights.repeat(rows.slots.shape[1])
        counts = np.bincount(rows.slots.ravel(), cell_weights, minlength=rows.slot_count)
        return cls(rows, means, variances + variance_floors, counts / rows.weights.sum())


def column_steps(numbers: Floats) -> Floats:
    """The least difference between two distinct values of each column."""
    gaps = np.diff(np.sort(numbers, axis=0), axis=0)
    return np.nan_to_num(gaps.min(axis=0, where=gaps > 0, initial=np.inf), posinf=0)


def chance_of_moat(
    group: Cloud, cluster: Cloud, bystanders: CodedRows, steps: Floats, evidence_per_row: float
) -> float:
    """The chance that evenly spread rows would leave so empty a moat, or 1 if there is none.

    Rows are placed on the line that best tells the group from the cluster. The group's core reaches
    two spreads either way, and the moat is at least two more towards the cluster.
    """
    slopes = 2 * (group.means - cluster.means) / (group.variances + cluster.variances)
    level_slopes = (group.level_shares - cluster.level_shares) / (2 * _SPREAD_PER_STEP**2)

    def place(rows: CodedRows) -> Floats:
        return (rows.numbers * slopes).sum(axis=1) + level_slopes[rows.slots].sum(axis=1)

    inside, across, between = place(group.rows), place(cluster.rows), place(bystanders)
    centre, group_variance = _moments(inside, group.rows.weights)
    far_centre, cluster_variance = _moments(across, cluster.rows.weights)
    level_steps = np.ptp(level_slopes[np.vstack([group.rows.slots, cluster.rows.slots])], axis=0)
    grain = _SPREAD_PER_STEP**2 * (np.square(slopes * steps).sum() + np.square(level_steps).sum())
    spread = np.sqrt(max(group_variance, cluster_variance, grain))
    if centre - far_centre <= 4 * spread:
        return 1.0

    # In spreads from the group's centre towards the cluster, whose rows never count as the core's.
    reach = (
        np.concatenate([centre - inside, centre - between, np.maximum(centre - across, 2 * spread)])
        / spread
    )
    weights = np.concatenate([group.rows.weights, bystanders.weights, cluster.rows.weights])
    weights = weights * evidence_per_row
    core = weights[np.abs(reach) < 2].sum()
    widths = np.geomspace(2, (centre - far_centre) / spread - 2, 24)
    moats = np.array([weights[(reach >= 2) & (reach < 2 + width)].sum() for width in widths])
    chances = betainc(core, moats + 1, 4 / (4 + widths))  # a binomial tail
    # A wide moat adds evidence only as long as every narrower one is sparse as well.
    sparse = np.logical_and.accumulate(moats / widths < _MOAT_DENSITY * core / 4)
    return float(chances.min(where=sparse, initial=1.0))


def _moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    means = np.average(values, axis=0, weights=weights)
    return means, np.average((values - means) ** 2, axis=0, weights=weights)

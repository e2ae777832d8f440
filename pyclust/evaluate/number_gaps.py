"""Whether the numbers thin out between two segments.

The rows are placed along the line that best tells the two apart. All rows near that line count,
whatever their segment: the two alone could seem parted just because a third has the rows between.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import cdist

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.methods.gaps.continuum import Continuum

_FOLDS, _MOST_COLUMNS = 5, 64
_SHARE_NEAR_THE_LINE = 0.9  # of the two segments' own rows
_ERRORS_ALLOWED_FOR = 2.5
_LEAST_DONOR_SHARE = 0.3
_LEAST_PLAIN_WEIGHT = 0.6


@dataclass(frozen=True)
class NumberGaps:
    numbers: Continuum
    labels: Integers
    weights: Floats  # how many rows each of a segment's stands for; last, each of the noise
    points: Floats  # the columns that differ most, standardised
    centres: Floats  # segments x all columns, in standard deviations within the segments
    # Squared, in the space that the centres span, and measured without the row's own fold.
    distances: Floats  # rows x segments
    divergences: Floats  # segments x segments

    @classmethod
    def of(
        cls, numbers: Continuum, labels: Integers, weights: Floats, random: np.random.Generator
    ) -> Self:
        count = len(weights) - 1
        points = _filled(numbers.spread, labels, random).T
        centres = _centres(points, labels, count)
        deviations = (points - centres[labels])[labels >= 0].std(axis=0).clip(min=1e-6)
        points, centres = points / deviations, centres / deviations
        points = points[:, np.argsort(-np.ptp(centres, axis=0), kind="stable")[:_MOST_COLUMNS]]

        distances, divergences = np.zeros((len(labels), count)), np.zeros((count, count))
        folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS  # each has every segment
        for fold in range(_FOLDS if points.size else 0):
            is_fitted = (folds != fold) & (labels >= 0)
            axes, places = _discriminants(points[is_fitted], labels[is_fitted], count)
            distances[folds == fold] = cdist(points[folds == fold] @ axes, places, "sqeuclidean")
            divergences += cdist(places, places, "sqeuclidean") / _FOLDS
        standard = np.ascontiguousarray(points / points.std(axis=0).clip(min=1e-9))
        return cls(numbers, labels, weights, standard, centres, distances, divergences)

    @cached_property
    def is_plain(self) -> Flags:
        """Per row. A segment with more than its share of the sample would be a peak."""
        weights = self.weights[self.labels]
        return weights > _LEAST_PLAIN_WEIGHT * np.median(weights)

    def scores(self, first: int, second: int) -> Floats:
        """Per row, the log odds of the second segment against the first."""
        return (self.distances[:, first] - self.distances[:, second]) / 2

    def depth(self, first: int, second: int) -> float:
        """By what share the density certainly falls at their border: 1 is an empty gap."""
        if (length := np.sqrt(self.divergences[first, second])) < 1e-9:
            return 0
        along = self.scores(first, second) / length
        across = self.distances[:, first] - (along + length / 2) ** 2
        members = self.labels == first, self.labels == second
        # With two segments there is only the line, and what is across it is rounding.
        radius = max(1, *(np.quantile(across[each], _SHARE_NEAR_THE_LINE) for each in members))
        own = np.sort(along[members[0] | members[1]])
        border = own[members[0].sum() - 1 :][:2].mean()

        is_near, weights = across <= radius, self.weights[self.labels]
        direction = self.centres[second] - self.centres[first]
        is_within = is_near & (own[0] <= along) & (along <= own[-1])
        by_shape = _depth_by_shape(
            along[is_within] - border, weights[is_within], self.numbers.repeats_along(direction)
        )
        if not self.is_plain[members[0] | members[1]].all():
            return by_shape
        purity, _ = self.numbers.valley(along[is_near & self.is_plain], direction, border)
        return max(by_shape, 1 - purity)

    def differences(self, first: int, second: int) -> dict[str, float]:
        """Per column, how far apart the two are."""
        squares = (self.centres[second] - self.centres[first]) ** 2
        return dict(zip(self.numbers.names, squares.tolist(), strict=True))


def _filled(columns: Floats, labels: Integers, random: np.random.Generator) -> Floats:
    """A blank takes a value from its own segment, as any fixed one would make a peak."""
    columns = columns.copy()
    for values in columns:
        blanks = np.isnan(values)
        for label in np.unique(labels[blanks]):
            is_member = labels == label
            donors = values[~blanks & is_member]
            if len(donors) < _LEAST_DONOR_SHARE * is_member.sum():
                donors = np.r_[values[~blanks], 0]
            values[blanks & is_member] = random.choice(donors, np.sum(blanks & is_member))
    return columns


def _centres(points: Floats, labels: Integers, count: int) -> Floats:
    members = (labels == np.arange(count)[:, None]).astype(np.float32)
    return members @ points / members.sum(axis=1, keepdims=True).clip(min=1)


def _discriminants(points: Floats, labels: Integers, count: int) -> tuple[Floats, Floats]:
    """Axes that span the centres and make the segments round, and the centres on those axes."""
    centres = _centres(points, labels, count)
    offsets = points - centres[labels]
    # Few rows cannot tell correlations from chance, so those are shrunk.
    shrinkage = points.shape[1] / (points.shape[1] + len(points))
    covariance = (1 - shrinkage) * offsets.T @ offsets / len(points)
    variances, directions = np.linalg.eigh(covariance)
    whitening = directions / np.sqrt(variances + shrinkage)
    axes = whitening @ orth(((centres - centres[0]) @ whitening).T)
    return axes, centres @ axes


def _depth_by_shape(offsets: Floats, weights: Floats, repeats: float) -> float:
    """From each side's mean and spread, which need fewer rows than a density does.

    Without a valley, the density falls away from the border on at least one side. That side's mean
    is then within √3 standard deviations of the border, as an even density's is.
    """
    reaches = []
    for side in (offsets < 0, offsets >= 0):
        if side.sum() < 3:
            return 0
        shares = weights[side] / weights[side].sum()
        mean = shares @ offsets[side]
        deviation = np.sqrt(shares @ (offsets[side] - mean) ** 2).clip(min=1e-9)
        error = np.sqrt(repeats * shares @ shares)
        reaches.append(abs(mean) / deviation - _ERRORS_ALLOWED_FOR * error * (1 + 3 * error))
    # Two bell curves that far from the border would leave this much of a valley.
    return float(1 - 2 * np.exp(-(min(reaches) ** 2) / 2)) if min(reaches) > np.sqrt(3) else 0

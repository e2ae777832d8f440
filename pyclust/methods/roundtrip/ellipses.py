"""A Gaussian mixture in which each component has its own full covariance."""

from typing import Self

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.base.records import Array, Record

_MOST_ITERATIONS = 30
_TOLERANCE = 1e-3  # of the log-likelihood per row
_VARIANCE_FLOOR = 1e-5  # in standardised units
_ROWS_AT_ONCE = 8192


class Ellipses(Record):
    shares: Array
    means: Array
    roots: Array  # lower Cholesky factors of the covariances

    @classmethod
    def fit(cls, rows: Floats, start: Integers) -> tuple[Self, float]:
        """By EM from the given labels. Also returns the mean log-likelihood."""
        memberships = (np.unique(start)[:, None] == start).astype(float)
        likelihood = -np.inf
        for _ in range(_MOST_ITERATIONS):
            ellipses = cls._maximise(rows, memberships)
            memberships, densities = _normalised(ellipses.log_densities(rows))
            before, likelihood = likelihood, float(densities.mean())
            if likelihood - before < _TOLERANCE:
                break
        return ellipses, likelihood

    @classmethod
    def _maximise(cls, rows: Floats, memberships: Floats) -> Self:
        columns = rows.shape[1]
        sizes = memberships.sum(axis=1) + 1e-9
        means = memberships @ rows / sizes[:, None]
        offsets = rows - means[:, None]
        scatters = (offsets.mT * memberships[:, None]) @ offsets
        # A few rows' worth of the pooled covariance keeps a small component from collapsing.
        prior = columns * scatters.sum(axis=0) / len(rows)
        covariances = (scatters + prior) / (sizes + columns)[:, None, None]
        roots = np.linalg.cholesky(covariances + _VARIANCE_FLOOR * np.eye(columns))
        return cls(shares=sizes / sizes.sum(), means=means, roots=roots)

    @property
    def size(self) -> int:
        return len(self.shares)

    @property
    def covariances(self) -> Floats:
        return self.roots @ self.roots.mT

    def log_densities(self, rows: Floats) -> Floats:
        """Components x rows, with the shares and without the constant."""
        whitened = (rows - self.means[:, None]) @ np.linalg.inv(self.roots).mT
        heights = np.log(self.shares) - np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return heights[:, None] - np.einsum("cij,cij->ci", whitened, whitened) / 2

    def memberships(self, rows: Floats) -> Floats:
        return _normalised(self.log_densities(rows))[0]

    def best(self, rows: Floats) -> Integers:
        blocks = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self.log_densities(block).argmax(axis=0) for block in blocks])

    def draw(self, rows: int, random: np.random.Generator) -> Floats:
        return np.vstack(
            [
                mean + random.standard_normal((count, len(mean))) @ root.T
                for count, mean, root in zip(
                    random.multinomial(rows, self.shares), self.means, self.roots, strict=True
                )
            ]
        )


def _normalised(log_densities: Floats) -> tuple[Floats, Floats]:
    """Each component's probability, and the logarithm of their total."""
    highest = log_densities.max(axis=0)
    densities = np.exp(log_densities - highest)
    totals = densities.sum(axis=0)
    return densities / totals, highest + np.log(totals)

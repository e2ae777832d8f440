"""The second look, which finds groups too small to show in the sample.

The labelling pass sees every row and keeps those that fit far worse than the sample's worst. These
misfits are clustered by themselves. A cluster of them counts as a group only if a moat, a stretch
with far fewer rows, parts it from every other cluster: a long tail or scattered noise has none.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from pyclust.base.arrays import Flags, Integers
from pyclust.methods.twostep.body import Body
from pyclust.methods.twostep.clusters import Mixture
from pyclust.methods.twostep.moat import Cloud, chance_of_moat, column_steps
from pyclust.methods.twostep.search import search_mixtures
from pyclust.prepare.coding import CodedRows
from pyclust.table.batches import Batches
from pyclust.table.sample import draw_sample

# A misfit's log-density is this much lower than that of all but this share of the sample.
_MISFIT_MARGIN = 8
_MISFIT_TAIL = 0.005
_MISFIT_SAMPLE = 1024
_MOST_CANDIDATES = 12
_FEWEST_ROWS = 3

# The chance of so empty a moat among evenly spread rows. A likely group is offered only a cluster
# that the user asked for and the body has no use for.
_CERTAIN = 1e-5
_LIKELY = 1e-2


@dataclass(frozen=True)
class RareGroup:
    members: CodedRows
    certain: bool

    @property
    def rows(self) -> float:
        return float(self.members.weights.sum())


def find_misfits(
    batches: Batches, body: Body, mixture: Mixture, random_state: int
) -> tuple[list[Integers], CodedRows]:
    """Each batch's best clusters, and a sample of the rows that fit theirs very badly."""
    sample = mixture.assign(body.rows.view(), np.zeros(mixture.size), "best_scores")
    typical = np.full(mixture.size, np.median(sample.best_scores))
    for cluster in np.unique(sample.labels):
        typical[cluster] = np.median(sample.best_scores[sample.labels == cluster])
    shortfall = np.quantile(typical[sample.labels] - sample.best_scores, 1 - _MISFIT_TAIL)
    cutoffs = typical - shortfall - _MISFIT_MARGIN

    labels, misfits = [], []
    for table in batches:
        assignment = mixture.assign(body.coding.view(table), cutoffs)
        labels.append(assignment.labels)
        misfits.append(table.take(np.flatnonzero(assignment.outliers)))
    return labels, body.coding.apply(draw_sample(Batches(misfits), _MISFIT_SAMPLE, random_state))


def find_rare_groups(body: Body, mixture: Mixture, misfits: CodedRows) -> list[RareGroup]:
    """The groups among the misfits, largest first."""
    if misfits.weights.sum() < _FEWEST_ROWS:
        return []
    candidate_of = _best_clusters(_fit_misfits(body, None, misfits, _MOST_CANDIDATES), misfits)
    sizes = np.bincount(candidate_of, misfits.weights)
    waiting = [each for each in np.argsort(-sizes, kind="stable") if sizes[each] >= _FEWEST_ROWS]

    survey = _Survey(body, mixture, misfits)
    groups: list[RareGroup] = []
    # An accepted group's rows no longer fill another's moat, so a second round may find more.
    for candidate in waiting * 2:
        members = (candidate_of == candidate) & survey.unclaimed
        if members.any() and (chance := survey.chance_of_moats(members)) < _LIKELY:
            groups.append(RareGroup(misfits.where(members), certain=chance < _CERTAIN))
            survey.claim(members)
    return sorted(groups, key=lambda group: -group.rows)


def add_groups(body: Body, mixture: Mixture, groups: list[RareGroup]) -> Mixture:
    clusters = [_fit_misfits(body, mixture, group.members, 1) for group in groups]
    rows = np.array([*mixture.shares * body.rows.weights.sum(), *(group.rows for group in groups)])
    return reduce(Mixture.followed_by, clusters, mixture).replace(shares=rows / rows.sum())


class _Survey:
    """The clusters that a candidate must be apart from, in the mixture's whitened space."""

    def __init__(self, body: Body, mixture: Mixture, misfits: CodedRows) -> None:
        self.unclaimed = np.ones(len(misfits.weights), dtype=bool)
        self._misfits = _whitened(misfits, mixture)
        self._evidence_per_row = _evidence_per_row(misfits)
        self._steps = column_steps(np.vstack([body.rows.numbers, misfits.numbers]))
        self._floors = body.variance_floors
        if mixture.whitening.size:
            self._steps = self._steps * mixture.whitening.diagonal()
            self._floors = self._floors * mixture.whitening.diagonal() ** 2

        # Each cluster comes with the misfits that it won, which may form its tail.
        rows, won = _whitened(body.rows, mixture), _best_clusters(mixture, misfits)
        labels = _best_clusters(mixture, body.rows)
        self._neighbours = [
            (Cloud.of(rows.where(labels == cluster), self._floors), won == cluster)
            for cluster in np.unique(labels)
        ]

    def chance_of_moats(self, members: Flags) -> float:
        """For the least convincing of the moats between these misfits and each cluster."""
        group = Cloud.of(self._misfits.where(members), self._floors)
        worst = 0.0
        for neighbour, tail in sorted(self._neighbours, key=lambda each: -each[1][members].sum()):
            bystanders = self._misfits.where(tail & self.unclaimed & ~members)
            chance = chance_of_moat(
                group, neighbour, bystanders, self._steps, self._evidence_per_row
            )
            if (worst := max(worst, chance)) >= _LIKELY:
                break
        return worst

    def claim(self, members: Flags) -> None:
        self.unclaimed &= ~members
        group = Cloud.of(self._misfits.where(members), self._floors)
        self._neighbours.append((group, np.zeros_like(members)))


def _fit_misfits(body: Body, space: Mixture | None, rows: CodedRows, most: int) -> Mixture:
    """The best mixture of up to `most` clusters, in the whitened space of another mixture."""
    floors = body.variance_floors
    if space is not None and space.whitening.size:
        rows, floors = _whitened(rows, space), (space.whitening**2 * floors).sum(axis=1)
    search = search_mixtures(
        replace(rows, weights=rows.weights * _evidence_per_row(rows)),
        range(1, min(most, int(rows.weights.sum())) + 1),
        variance_floors=floors,
        level_shares=body.level_shares,
        tied=False,
    )
    return search.mixtures[search.criteria["bic"].idxmin()]


def _evidence_per_row(misfits: CodedRows) -> float:
    return min(1.0, _MISFIT_SAMPLE / misfits.weights.sum())


def _whitened(rows: CodedRows, mixture: Mixture) -> CodedRows:
    if not mixture.whitening.size:
        return rows
    # Unlike the matrix product, einsum adds in one order on any number of threads.
    return replace(rows, numbers=np.einsum("ij,kj->ik", rows.numbers, mixture.whitening))


def _best_clusters(mixture: Mixture, rows: CodedRows) -> Integers:
    return mixture.assign(rows.view(), np.zeros(mixture.size)).labels

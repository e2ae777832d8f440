"""The second look, which finds groups too small to show in the sample.

The labelling pass sees every row and keeps those that fit far worse than the sample's worst. These
misfits are clustered by themselves. A cluster of them counts as a group only if a moat, a stretch
with far fewer rows, parts it from every other cluster: a long tail or scattered noise has none.
"""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from operator import itemgetter

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.distance import cdist

from pyclust.base.arrays import Flags, Integers
from pyclust.methods.mixture import Mixture
from pyclust.methods.twostep.body import Body
from pyclust.methods.twostep.moat import Cloud, chance_of_moat, column_steps
from pyclust.methods.twostep.search import Search, search_mixtures
from pyclust.prepare.coding import CodedRows
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Table
from pyclust.table.sample import draw_sample

# A misfit's log-density is this much lower than that of all but this share of the sample.
_MISFIT_MARGIN = 8
_MISFIT_TAIL = 0.005
_MISFIT_SAMPLE = 1024
_MOST_PIECES = 12
_FEWEST_ROWS = 3

# The chance of so empty a moat among evenly spread rows. A likely group is offered only a cluster
# that the user asked for and the body has no use for.
_CERTAIN = 1e-5
_LIKELY = 1e-2


@dataclass(frozen=True)
class Misfits:
    rows: CodedRows  # a sample of them
    others: CodedRows  # the body's rows that are no misfits


@dataclass(frozen=True)
class RareGroup:
    members: CodedRows
    certain: bool

    @property
    def rows(self) -> float:
        return float(self.members.weights.sum())


def find_misfits(
    batches: Batches, body: Body, mixture: Mixture, random_state: int
) -> tuple[Labels, Misfits]:
    """Each batch's best clusters, and the rows that fit theirs very badly."""
    sample = mixture.assign(body.rows.view(), np.zeros(mixture.size), "best_scores")
    typical = np.full(mixture.size, np.median(sample.best_scores))
    for cluster in np.unique(sample.labels):
        typical[cluster] = np.median(sample.best_scores[sample.labels == cluster])
    shortfall = np.quantile(typical[sample.labels] - sample.best_scores, 1 - _MISFIT_TAIL)
    cutoffs = typical - shortfall - _MISFIT_MARGIN

    coding = body.coding

    def look_at(table: Table) -> tuple[Integers, Table]:
        assignment = mixture.assign(coding.view(table), cutoffs)
        return assignment.labels, table.take(np.flatnonzero(assignment.outliers))

    found = batches.tables.derive(look_at).kept()
    labels, misfits = found.derive(itemgetter(0)), Batches(found.derive(itemgetter(1)))
    rows = coding.apply(draw_sample(misfits, _MISFIT_SAMPLE, random_state))
    return labels, Misfits(rows, body.rows.where(sample.best_scores >= cutoffs[sample.labels]))


def find_rare_groups(body: Body, mixture: Mixture, found: Misfits) -> list[RareGroup]:
    """The groups among the misfits, largest first."""
    misfits = found.rows
    if misfits.weights.sum() < _FEWEST_ROWS:
        return []
    search = _search(body, None, misfits, _MOST_PIECES)
    labels = search.mixtures[search.criteria["bic"].idxmin()].best_clusters(misfits)
    pieces = [
        labels == each
        for each in np.flatnonzero(np.bincount(labels, misfits.weights) >= _FEWEST_ROWS)
    ]

    # A group that is not Gaussian comes in several pieces, which would fill each other's moats. So
    # the pieces that lie far from every cluster are joined first.
    survey = _Survey(body, mixture, found)
    nobody = np.zeros(len(labels), dtype=bool)
    far = [piece for piece in pieces if survey.chance_of_moats(piece, nobody) < 1]
    joined = DisjointSet(range(len(far)))
    for first, second in combinations(range(len(far)), 2):
        if survey.belong_together(far[first], far[second]):
            joined.merge(first, second)
    candidates = [np.any([far[each] for each in subset], axis=0) for subset in joined.subsets()]

    # An accepted group's rows no longer fill another's moat, so a second round may find more.
    groups, unclaimed = [], ~nobody
    for members in (*candidates, *candidates, *far):
        if (
            unclaimed[members].all()
            and (chance := survey.chance_of_moats(members, unclaimed & ~members)) < _LIKELY
        ):
            groups.append(RareGroup(misfits.where(members), certain=chance < _CERTAIN))
            unclaimed &= ~members
    return sorted(groups, key=lambda group: -group.rows)


def add_groups(body: Body, mixture: Mixture, groups: list[RareGroup]) -> Mixture:
    clusters = [_search(body, mixture, group.members, 1).mixtures[1] for group in groups]
    rows = np.array([*mixture.shares * body.rows.weights.sum(), *(group.rows for group in groups)])
    return reduce(Mixture.followed_by, clusters, mixture).replace(shares=rows / rows.sum())


class _Survey:
    """The clusters that a candidate must be apart from, in the mixture's whitened space."""

    def __init__(self, body: Body, mixture: Mixture, found: Misfits) -> None:
        misfits = found.rows
        self._misfits = _whitened(misfits, mixture)
        self._evidence_per_row = _evidence_per_row(misfits)
        self._steps = column_steps(np.vstack([body.rows.numbers, misfits.numbers]))
        self._floors = body.variance_floors
        if mixture.whitening.size:
            self._steps = self._steps * mixture.whitening.diagonal()
            self._floors = self._floors * mixture.whitening.diagonal() ** 2

        # Each cluster comes with the misfits that it won, which may form its tail.
        rows, won = _whitened(found.others, mixture), mixture.best_clusters(misfits)
        labels = mixture.best_clusters(found.others)
        self._neighbours = [
            (Cloud.of(rows.where(labels == cluster), self._floors), won == cluster)
            for cluster in np.unique(labels)
        ]

    def chance_of_moats(self, members: Flags, others: Flags) -> float:
        """For the least convincing of the moats between some misfits and each cluster,
        where `others` are the misfits that may lie in it."""
        group = Cloud.of(self._misfits.where(members), self._floors)
        worst = 0.0
        for neighbour, tail in sorted(self._neighbours, key=lambda each: -each[1][members].sum()):
            bystanders = self._misfits.where(tail & others)
            chance = chance_of_moat(
                group, neighbour, bystanders, self._steps, self._evidence_per_row
            )
            if (worst := max(worst, chance)) == 1:
                break
        return worst

    def belong_together(self, first: Flags, second: Flags) -> bool:
        """Whether two pieces have no moat between them, or share what sets them apart: they then
        differ no more than the body's clusters do, and less than they differ from those."""
        clouds = [Cloud.of(self._misfits.where(each), self._floors) for each in (first, second)]
        means = [cloud.means for cloud in clouds]
        centres = [neighbour.means for neighbour, _ in self._neighbours]
        if cdist(means, means).max() < min(
            cdist(centres, centres).max(), cdist(means, centres).min()
        ):
            return True
        nobody = self._misfits.where(first & second)
        return (
            chance_of_moat(clouds[0], clouds[1], nobody, self._steps, self._evidence_per_row)
            >= _LIKELY
        )


def _search(body: Body, space: Mixture | None, rows: CodedRows, most: int) -> Search:
    """Mixtures of up to `most` clusters, in the whitened space of another mixture."""
    floors = body.variance_floors
    if space is not None and space.whitening.size:
        rows, floors = _whitened(rows, space), (space.whitening**2 * floors).sum(axis=1)
    return search_mixtures(
        replace(rows, weights=rows.weights * _evidence_per_row(rows)),
        range(1, min(most, int(rows.weights.sum())) + 1),
        variance_floors=floors,
        level_shares=body.level_shares,
        tied=False,
    )


def _evidence_per_row(misfits: CodedRows) -> float:
    return min(1.0, _MISFIT_SAMPLE / float(misfits.weights.sum()))


def _whitened(rows: CodedRows, mixture: Mixture) -> CodedRows:
    if not mixture.whitening.size:
        return rows
    # Unlike the matrix product, einsum adds in one order on any number of threads.
    return replace(rows, numbers=np.einsum("ij,kj->ik", rows.numbers, mixture.whitening))

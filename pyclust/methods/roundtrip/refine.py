"""What a Gaussian mixture says of the nodes. It is trusted only as far as it describes them."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans, vq

from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import serial_linear_algebra
from pyclust.base.records import Array, Record
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.components import linked
from pyclust.methods.roundtrip.ellipses import Ellipses
from pyclust.methods.roundtrip.evidence import agreement_with_neighbors, misfit, valley_score
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods
from pyclust.methods.twostep.search import Search, search_mixtures
from pyclust.prepare.coding import CodedRows

MOST_COMPONENTS = 100
_MOST_COLUMNS = 64
_FEW_COLUMNS = 3  # up to here the graph sees well, and the mixture must do more to overrule it
_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COMPONENT, _MOST_ROWS_TESTED = 1000, 40, 20_000
_LEAST_ROWS, _LEAST_ROWS_PER_COLUMN = 30, 6
_MOST_PARTS = 4
_LEAST_BIC_GAIN = 2  # it only nominates a split, which the other tests then judge
_MOST_GAIN_LEFT = 0.1
_VARIANCE_FLOOR = 5e-4
_LEAST_AGREEMENT = 1 / 3
_NEAR_NEIGHBORS = 10
_NO_EVIDENCE = 0.3  # chance gives such saliences in any table
_MOST_MISFIT_AGAINST_NOTHING = 0.25


class Refinement(Record):
    """It shares out the rows of some clusters anew."""

    columns: Array
    centres: Array
    scales: Array
    ellipses: Ellipses
    labels: Array  # of each component
    among: Array  # the clusters whose rows it shares out, those of later refinements included

    def assign(self, points: Floats) -> Integers:
        with serial_linear_algebra():
            rows = ((points[:, self.columns] - self.centres) / self.scales).clip(-1e6, 1e6)
            return self.labels[self.ellipses.best(rows)]


@dataclass(frozen=True)
class _Members:
    """A random choice of some nodes, standardised."""

    around: Neighborhoods
    nodes: Integers
    columns: Integers
    centres: Floats
    scales: Floats
    rows: Floats

    @classmethod
    def draw(cls, around: Neighborhoods, nodes: Integers, random: np.random.Generator) -> Self:
        nodes = random.choice(nodes, min(len(nodes), _MOST_ROWS_TESTED), replace=False)
        points = around.cloud.points[nodes].astype(float).clip(-1e100, 1e100)
        columns = np.flatnonzero(np.ptp(points[:_SAMPLE_ROWS], axis=0))
        points = points[:, columns]
        # Rounded values would show a valley between any two steps.
        gaps = np.diff(np.sort(points[:_SAMPLE_ROWS], axis=0), axis=0)
        steps = [np.median(each[each > 0]) for each in gaps.T]
        points += steps * random.uniform(-0.5, 0.5, points.shape)
        centres, scales = points.mean(axis=0), points.std(axis=0)
        return cls(around, nodes, columns, centres, scales, (points - centres) / scales)

    @property
    def has_few_columns(self) -> bool:
        return len(self.columns) <= _FEW_COLUMNS

    def refinement(self, ellipses: Ellipses, labels: Integers) -> Refinement:
        return Refinement(
            columns=self.columns,
            centres=self.centres,
            scales=self.scales,
            ellipses=ellipses,
            labels=labels.astype(np.int32),
            among=np.unique(labels),
        )

    @property
    def most_misfit(self) -> float:
        return 0.08 if self.has_few_columns else 0.15

    def labels_near(self, refinement: Refinement) -> tuple[Integers, Integers]:
        """Of some of the nodes, and of their neighbours."""
        nodes, points = self.nodes[:_SAMPLE_ROWS], self.around.cloud.points
        near = np.column_stack([nodes, self.around.lists.rows[nodes, :_NEAR_NEIGHBORS]])
        distinct, places = np.unique(near, return_inverse=True)
        labels = refinement.assign(points[distinct])[places.reshape(near.shape)]
        return labels[:, 0], labels[:, 1:]

    def distance_sees(self, refinement: Refinement) -> bool:
        """A mixture ignores the columns' scales, but a column that the user's distance hardly
        weighs must not decide the clusters."""
        return agreement_with_neighbors(*self.labels_near(refinement)) > _LEAST_AGREEMENT


def can_refine(around: Neighborhoods) -> bool:
    """Where most rows are copies, the distinct ones say little about the density."""
    cloud, has_few_copies = around.cloud, 2 * around.size >= len(around.nodes)
    return cloud.is_plain and cloud.points.shape[1] <= _MOST_COLUMNS and has_few_copies


def is_one_gaussian(around: Neighborhoods, nodes: Integers, random: np.random.Generator) -> bool:
    if _are_too_few(around, nodes):
        return False
    members = _Members.draw(around, nodes, random)
    rows = members.rows[:_SAMPLE_ROWS]
    if _search(rows, range(1, 4))[0].criteria["bic"].idxmin() > 1:
        return False
    return (
        misfit(Ellipses.fit(rows, np.zeros(len(rows), int))[0], rows, random) < members.most_misfit
    )


def _are_too_few(around: Neighborhoods, nodes: Integers) -> bool:
    return len(nodes) < max(_LEAST_ROWS, _LEAST_ROWS_PER_COLUMN * around.cloud.points.shape[1])


def split_cluster(
    around: Neighborhoods, nodes: Integers, least_size: int, random: np.random.Generator
) -> Refinement | None:
    """The parts of one cluster, numbered from 0, if the evidence for some is strong."""
    if _are_too_few(around, nodes):
        return None
    members = _Members.draw(around, nodes, random)
    rows = members.rows[:_SAMPLE_ROWS]
    search, coded = _search(rows, range(1, _MOST_PARTS + 1))
    bic = search.criteria["bic"]
    is_better = bic < bic.cummin().shift() - _LEAST_BIC_GAIN
    if members.has_few_columns:
        # A curve or a corner is served ever better by more components. Groups are not.
        is_better &= bic - bic.min() <= _MOST_GAIN_LEFT * (bic[1] - bic.min())
        is_better &= bic.index < _MOST_PARTS
    for count in bic.index[is_better]:
        starts = [search.mixtures[count].best_clusters(coded)]
        if (ellipses := _best_fit(rows, count, starts, random)) is None:
            continue
        parts = _parts(ellipses, members)
        sizes = np.bincount(parts, ellipses.shares) * around.copies[nodes].sum()
        if len(sizes) > 1 and sizes.min() >= least_size:
            refinement = members.refinement(ellipses, parts)
            fits = misfit(ellipses, rows, random) < members.most_misfit
            if fits and members.distance_sees(refinement):
                return refinement
    return None


def _parts(ellipses: Ellipses, members: _Members) -> Integers:
    """Components without a clear valley between them are one part."""
    memberships = ellipses.memberships(members.rows)
    least_score = 2.75 if members.has_few_columns else 2
    joined = [
        pair
        for pair in map(list, combinations(range(ellipses.size), 2))
        if valley_score(ellipses, pair, members.rows, memberships[pair].sum(axis=0)) < least_score
    ]
    return linked(ellipses.size, *np.reshape(joined, (-1, 2)).T)


def rival_partition(
    around: Neighborhoods,
    labels: Integers,
    count: int,
    least_size: int,
    last_salience: float,
    random: np.random.Generator,
) -> Refinement | None:
    """A mixture of `count` components, if it deserves more trust than the graph's `labels`."""
    nodes = np.flatnonzero(labels != NOISE)
    if count > MOST_COMPONENTS or len(nodes) < max(_LEAST_ROWS, 5 * count):
        return None
    members = _Members.draw(around, nodes, random)
    rows = members.rows[: max(2 * _SAMPLE_ROWS, _SAMPLE_ROWS_PER_COMPONENT * count)]
    search, coded = _search(rows, range(count, count + 3))
    starts = [each.best_clusters(coded) for size, each in search.mixtures.items() if size == count]
    starts.append(labels[members.nodes[: len(rows)]])
    if (ellipses := _best_fit(rows, count, starts, random)) is None:
        return None
    if ellipses.shares.min() * len(around.nodes) < least_size - 0.5:
        return None
    refinement = members.refinement(ellipses, np.arange(count))

    agreement = agreement_with_neighbors(*members.labels_near(refinement))
    if agreement <= _LEAST_AGREEMENT:
        return None
    if not last_salience:
        return refinement
    tested = members.nodes[:_SAMPLE_ROWS]
    near = labels[around.lists.rows[tested, :_NEAR_NEIGHBORS]]
    is_poor = (
        last_salience < _NO_EVIDENCE and agreement_with_neighbors(labels[tested], near) < agreement
    )
    most_misfit = _MOST_MISFIT_AGAINST_NOTHING if is_poor else members.most_misfit
    return refinement if misfit(ellipses, rows, random) < most_misfit else None


def _best_fit(
    rows: Floats, count: int, starts: list[Integers], random: np.random.Generator
) -> Ellipses | None:
    """From these starts and that of k-means, the likeliest fit whose components all win rows."""
    starts = [*starts, vq(rows, kmeans(rows, count, iter=2, thresh=1e-3, seed=random)[0])[0]]
    fits = [Ellipses.fit(rows, start) for start in starts if len(np.unique(start)) == count]
    whole = [fit for fit in fits if len(np.unique(fit[0].best(rows))) == count]
    return max(whole, key=lambda fit: fit[1])[0] if whole else None


def _search(rows: Floats, counts: range) -> tuple[Search, CodedRows]:
    coded = CodedRows(rows, np.empty((len(rows), 0), np.int32), 0, np.ones(len(rows)))
    floors = np.full(rows.shape[1], _VARIANCE_FLOOR)
    return search_mixtures(coded, counts, variance_floors=floors, level_shares=np.empty(0)), coded

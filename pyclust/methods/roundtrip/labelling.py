"""The last step of a fit: noise, and numbers for the clusters."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.methods.clustering import NOISE, ranks_by_size
from pyclust.methods.roundtrip.merge_tree import Cut
from pyclust.methods.roundtrip.model import NoiseRule
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods
from pyclust.methods.roundtrip.options import USUAL_MIN_CLUSTER_SIZE, RoundTripOptions
from pyclust.methods.roundtrip.partition import Partition
from pyclust.methods.roundtrip.refine import Refinement

_LEAST_RADIUS = 1e-30


@dataclass(frozen=True)
class Labelling:
    """The arrays have an entry per node."""

    labels: Integers
    scores: Floats
    outliers: Flags
    noise: NoiseRule
    refinements: list[Refinement]


def label_nodes(
    around: Neighborhoods,
    partition: Partition,
    radii: Floats,
    background_radius: float | None,
    options: RoundTripOptions,
) -> Labelling:
    labels = partition.labels.copy()
    # A refinement may name a cluster that ended without rows.
    named = [labels, *(it for each in partition.refinements for it in (each.labels, each.among))]
    count = max(each.max(initial=NOISE) for each in named) + 1
    medians = pd.Series(radii).groupby(labels).median().reindex(range(count))
    noise = NoiseRule(
        usual_radii=np.fmax(medians.fillna(medians.median()).to_numpy(float), _LEAST_RADIUS),
        factor=options.noise_factor,
        trim=options.trim,
        background_radius=background_radius,
    )
    scores = noise.scores(radii, labels)
    labels[noise.flags(around.lists, scores, partition.cut.pieces == NOISE)] = NOISE

    # A row that occurs often is no stray, however far from others it lies.
    least_pile = max(around.least_weight(options.least_size), USUAL_MIN_CLUSTER_SIZE)
    piles = np.flatnonzero((labels == NOISE) & (around.weights >= least_pile))
    usual_radii = noise.usual_radii
    if not options.given_count:
        labels[piles], scores[piles] = len(usual_radii) + np.arange(len(piles)), 1
        usual_radii = np.append(usual_radii, np.full(len(piles), np.median(usual_radii)))

    sizes = np.bincount(labels - NOISE, around.copies, len(usual_radii) + 1)[1:]
    least_size = options.min_cluster_size or 0
    if sizes.max() < least_size and partition.labels.any():
        one = np.zeros_like(labels)
        whole = replace(partition, labels=one, cut=Cut.of_pieces(one), refinements=[])
        return label_nodes(around, whole, radii, background_radius, options)
    sizes[sizes < min(least_size, sizes.max())] = 0  # their rows are noise
    ranks = np.r_[np.where(sizes > 0, ranks_by_size(sizes), NOISE), NOISE].astype(np.int32)
    by_rank = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return Labelling(
        ranks[labels],
        scores,
        (ranks[labels] == NOISE) | (scores > noise.factor),
        noise.replace(usual_radii=usual_radii[by_rank]),
        [
            each.replace(labels=ranks[each.labels], among=ranks[each.among[sizes[each.among] > 0]])
            for each in partition.refinements
        ],
    )

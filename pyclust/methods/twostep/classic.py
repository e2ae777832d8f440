"""Classic mode's second step: merging the tree's entries and choosing the count, as SPSS does."""

import numpy as np

from pyclust import _core
from pyclust.base.execution import workers
from pyclust.base.wording import counted
from pyclust.methods.clustering import CountChoice
from pyclust.methods.twostep.clusters import ClusterFeatures
from pyclust.methods.twostep.count import (
    choose_by_distance,
    choose_minimum,
    criteria_table,
    with_distance_ratios,
)
from pyclust.methods.twostep.model import Fit
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.methods.twostep.tree import Tree

_LEAST_OUTLIER_DISTANCE = 1e-9  # a row that equals its whole cluster is no outlier
_SMALL_TREE = "the CF-tree has too few entries. Raise branching or levels, or lower threshold."
_EUCLIDEAN_WARNING = (
    "The euclidean distance tends to peel off outliers as clusters of their own. If it does, use "
    "the log_likelihood distance."
)


def fit_classic(tree: Tree, options: TwoStepOptions) -> Fit:
    coding, entries = tree.coding, tree.entries
    euclidean = options.distance == "euclidean"
    hierarchy = _core.Hierarchy(
        entries, len(coding.numbers), coding.slot_count, euclidean, workers("Merging clusters")
    )
    spans = [each.maxima[0] - each.minima[0] for each in tree.summary.numbers.values()]
    ranges = np.maximum(spans, 0) / coding.scales

    counts = np.arange(1, entries.size + 1)
    per_cluster = 2 * np.count_nonzero(ranges) + coding.free_level_shares
    criteria = criteria_table(
        counts.tolist(), -hierarchy.costs, counts * per_cluster, entries.counts.sum()
    )
    table = with_distance_ratios(criteria, options.criterion, hierarchy.distances)
    shown = table.loc[: max(options.most_clusters, options.given_count or 0)]
    if options.given_count:
        choice = CountChoice.given(shown, options.criterion, options.given_count)
    elif options.count_rule == "minimum":
        choice = choose_minimum(shown, options.criterion)
    else:
        choice = choose_by_distance(table, options.criterion, options.most_clusters)

    return Fit(
        coding,
        ClusterFeatures(euclidean=euclidean, **hierarchy.cut(choice.chosen)),
        np.full(choice.chosen, -max(coding.log_volume(ranges), _LEAST_OUTLIER_DISTANCE)),
        choice,
        warnings=[_EUCLIDEAN_WARNING] if euclidean else [],
        shortage=_SMALL_TREE if tree.threshold else Fit.shortage,
        facts=[
            f"The CF-tree condensed the rows into {counted(entries.size, 'group')}, at a threshold "
            f"of {tree.threshold:.3g}."
        ],
    )

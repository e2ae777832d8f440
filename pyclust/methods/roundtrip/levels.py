"""The clusters merged step by step, the least salient split first."""

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.methods.clustering import NOISE, ranks_by_size
from pyclust.methods.graph.components import linked
from pyclust.methods.levels import Levels
from pyclust.methods.roundtrip.merge_tree import Cut

_MOST_LEVELS = 8


def nest_clusters(labels: Integers, copies: Integers, cut: Cut) -> Levels:
    """Each cluster follows the piece of the graph that holds most of it.

    A level's scale is the least salience between its groups: 0 for the mixture's, and infinite
    where no edge links them.
    """
    clusters = int(labels.max()) + 1
    sizes = np.bincount(labels - NOISE, copies)[1:]
    pieces = max(cut.size, int(cut.ends.max(initial=0)) + 1)
    homes = np.arange(clusters) + pieces  # where no piece holds any of it
    placed = commonest_in_groups(cut.pieces, labels)
    homes[placed.index] = placed

    steps = np.unique(np.r_[cut.saliences, np.inf])
    # Where there are many, the levels that last longest: from one salience to a much higher one.
    lifetimes = np.r_[np.inf, steps[1:] / steps[:-1]]
    groups: list[Integers] = [np.arange(clusters)]
    saliences = [0.0]
    for step in np.sort(steps[np.argsort(-lifetimes, kind="stable")[: _MOST_LEVELS - 1]]):
        merged = linked(pieces + clusters, *cut.ends[:, cut.saliences < step])[homes]
        merged = np.unique(merged, return_inverse=True)[1]
        if merged.max() == groups[-1].max():
            saliences[-1] = step
        elif merged.any():
            groups.append(ranks_by_size(np.bincount(merged, sizes))[merged])
            saliences.append(step)
    return Levels(groups=np.array(groups), scales=np.array(saliences))


def commonest_in_groups(labels: Integers, groups: Integers) -> pd.Series:
    """By group. Noise is neither a label nor a group."""
    rows = pd.DataFrame({"group": groups, "label": labels})[(labels != NOISE) & (groups != NOISE)]
    pairs = rows.value_counts().index.to_frame(index=False)
    return pairs.drop_duplicates("group").set_index("group")["label"]

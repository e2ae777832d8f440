"""The tree over the finest clusters: its levels, and the automatic count."""

import numpy as np
import pandas as pd

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.methods.clustering import CountChoice, ranks_by_size
from pyclust.methods.levels import Levels
from pyclust.methods.mcdc.classes import Classes

_LEVEL_RATIO = 1.2


def heights_table(tree: _core.Hierarchy) -> pd.DataFrame:
    """Per count of clusters, in columns: the least that tells two apart, and the most that tells
    apart two parts of one. A level is a count at which the first is clearly the larger."""
    heights = tree.distances[1:]
    between = np.r_[np.nan, np.minimum.accumulate(heights)]
    within = np.maximum.accumulate(np.r_[heights, 1][::-1])[::-1]
    is_level = between >= _LEVEL_RATIO * within
    is_level[-1] = True
    counts = pd.RangeIndex(1, len(between) + 1, name="n_clusters")
    return pd.DataFrame({"between": between, "within": within, "level": is_level}, counts)


def nest(finest: Classes, sizes: Floats) -> Levels:
    """`sizes` has the rows that each cluster wins."""
    tree = finest.tree(counts_columns=True)
    table = heights_table(tree)
    levels = table[table["level"]][::-1]
    places = [tree.places(count) for count in levels.index]
    groups = [ranks_by_size(np.bincount(each, sizes))[each] for each in places]
    return Levels(groups=np.array(groups), scales=levels["between"].to_numpy())


def choose_count(finest: Classes) -> CountChoice:
    """The level that stands out most."""
    table = heights_table(finest.tree(counts_columns=True))
    table["lead"] = table["between"] - table["within"]
    if finest.size == 1:
        reason = "No split of the rows has more evidence than none: the columns look independent."
        return CountChoice(table, "lead", 1, None, reason)
    chosen, *others = (
        table["lead"][table["level"]].sort_values(ascending=False, kind="stable").index
    )
    reason = (
        f"The evidence supports up to {finest.size} clusters. The level with {chosen} stands out "
        f"most: about {table['between'][chosen]:.1f} columns tell any two of its clusters apart"
    )
    if chosen < finest.size:
        reason += f", and at most {table['within'][chosen]:.1f} tell apart the parts of one"
    return CountChoice(table, "lead", chosen, others[0] if others else None, f"{reason}.", others)

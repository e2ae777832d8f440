"""The tree for `auto`, for `suggest` and for a given count, and why it has so many leaves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyclust.base.wording import counted
from pyclust.methods.clustering import CountChoice
from pyclust.methods.recursive.evidence import Evidence
from pyclust.methods.recursive.options import MOST_SUGGESTED, RecursiveOptions
from pyclust.methods.recursive.search import Search
from pyclust.methods.rules.branch import Branch, CoreTree

NO_GAPS = "No natural gaps found; any segments are cuts through a continuum."


@dataclass(frozen=True)
class Grown:
    root: Branch
    explained: dict[int, float]  # by the best tree that was found for each count of leaves
    reason: str

    def choice(self, leaves: int, explained: float) -> CountChoice:
        shares = (
            pd.Series(self.explained | {leaves: explained}).sort_index().rename_axis("n_clusters")
        )
        gains = shares.diff().where(shares.index.diff() == 1)
        criteria = pd.DataFrame({"explained": shares, "added": gains})
        return CountChoice(criteria, "explained", leaves, None, self.reason)


def grow_by_evidence(search: Search, evidence: Evidence, options: RecursiveOptions) -> Grown:
    root = evidence.grow(options.depth_for(None))
    explained = _curve(
        search, search.trees_by_count(MOST_SUGGESTED, options.depth_for(MOST_SUGGESTED))
    )
    if root.children:
        return Grown(
            root, explained, "The tree was split wherever a test found a gap or an association."
        )
    if len(explained) == 1:
        return Grown(root, explained, "The rows are too few, or too much alike, to be split.")
    shares = ", ".join(f"{count}: {share:.0%}" for count, share in explained.items() if count > 1)
    advice = (
        "For such segments, set n_clusters to 'suggest' or a count. "
        f"The variance that each count would explain is {shares}."
    )
    return Grown(root, explained, f"{NO_GAPS} {advice}")


def grow_to_count(search: Search, evidence: Evidence, options: RecursiveOptions) -> Grown:
    """For a count that is given, or else suggested."""
    most = options.given_count or MOST_SUGGESTED
    trees = search.trees_by_count(most, options.depth_for(most))
    explained, leaves, reason = _curve(search, trees), len(trees), "The count was given."
    natural = evidence.grow(min(options.depth_for(None), options.depth_for(most)))
    if not options.given_count and leaves > 1:
        leaves, reason = _suggest(explained, len(natural.leaves()), options.gain_threshold)
        trees = search.trees_by_count(leaves, options.depth_for(leaves))
    depth = options.depth_for(options.given_count or leaves)
    return Grown(
        search.sample.branch(search.best_tree(trees[-1], depth, natural.for_core())),
        explained,
        reason,
    )


def _curve(search: Search, trees: list[list[CoreTree]]) -> dict[int, float]:
    return {
        count: search.explained(each[0]) for count, each in enumerate(trees[:MOST_SUGGESTED], 1)
    }


def _suggest(explained: dict[int, float], natural: int, least_gain: float) -> tuple[int, str]:
    gains = np.diff(list(explained.values()))
    # Among many columns, even a clear gap is a small share of the variance.
    if gains[0] < least_gain and natural > 1:
        return (
            natural,
            f"No split explains {least_gain:.0%} of the variance, "
            f"but tests found {counted(natural, 'group')}.",
        )
    if (small := np.flatnonzero(gains[1:] < least_gain)).size:
        return int(
            small[0]
        ) + 2, f"One more segment would explain under {least_gain:.0%} more of the variance."
    return len(explained), "That is the most that can be suggested."

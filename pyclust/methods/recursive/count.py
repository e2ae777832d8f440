"""The tree for `auto`, for `suggest` and for a given count, and why it has so many leaves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyclust.base.wording import counted
from pyclust.methods.clustering import CountChoice
from pyclust.methods.recursive.evidence import Evidence
from pyclust.methods.recursive.options import MOST_SUGGESTED, RecursiveOptions
from pyclust.methods.recursive.search import Beam, Search
from pyclust.methods.rules.branch import Branch
from pyclust.methods.rules.tree import Stop

_WHY_ONE_LEAF: dict[Stop | None, str] = {
    "purity": "No natural gaps found; any segments are cuts through a continuum.",
    "gain": "A test found a gap or an association, but none with enough gain and rows.",
    "size": "There are too few rows for two leaves of the least size.",
}
_LEAST_BEND = 0.05  # of the variance: a count that adds less is not ranked
_LEAST_KEPT_TOGETHER = 0.85


@dataclass(frozen=True)
class Grown:
    root: Branch
    explained: dict[int, float]  # by the best tree that was found for each count of leaves
    reason: str

    def choice(self, leaves: int, explained: float) -> CountChoice:
        shares = pd.Series(self.explained | {leaves: explained}, dtype=float).sort_index()
        added = shares.diff().where(shares.index.diff() == 1)
        criteria = pd.DataFrame({"explained": shares, "added": added}).rename_axis("n_clusters")
        # The sharpest bends of the curve first: where one more leaf adds far less than the last.
        bends = (added / added.shift(-1).clip(lower=1e-9))[added >= _LEAST_BEND].dropna()
        ranking = list(bends.sort_values(ascending=False, kind="stable").index)
        return CountChoice(criteria, "explained", leaves, None, self.reason, ranking)


def grow_by_evidence(search: Search, evidence: Evidence, options: RecursiveOptions) -> Grown:
    root = evidence.grow(options.depth_for(None))
    beam = search.beam(MOST_SUGGESTED, options.depth_for(MOST_SUGGESTED), may_go_deeper=False)
    explained = _curve(search, beam)
    reason = "The tree was split wherever a test found a gap or an association."
    if not root.children:
        reason = _WHY_ONE_LEAF[root.stop]
        if shares := [f"{count}: {share:.0%}" for count, share in explained.items() if count > 1]:
            reason += (
                " To split all the same, set n_clusters to 'suggest' or a count. "
                f"The variance that each count would explain is {', '.join(shares)}."
            )
    return Grown(root, explained, reason)


def grow_to_count(search: Search, evidence: Evidence, options: RecursiveOptions) -> Grown:
    """For a count that is given, or else suggested."""

    def beam_for(leaves: int) -> Beam:
        return search.beam(leaves, options.depth_for(leaves), may_go_deeper=not options.max_depth)

    beam = beam_for(options.given_count or MOST_SUGGESTED)
    explained, reason = _curve(search, beam), "The count was given."
    natural = evidence.grow(options.depth_for(None))
    if not options.given_count:
        leaves, reason = _suggest(explained, len(natural.leaves()), options.gain_threshold)
        beam = beam_for(leaves)
    root = search.sample.branch(search.best_tree(beam, natural.for_core()))
    if not options.max_depth and any(each.stop == "depth" for each in natural.leaves()):
        natural = evidence.grow(max(len(root.leaves()) - 1, 1))  # groups in a row need the depth
    if _are_missed_groups(natural, root, search):
        root = search.sample.branch(natural.for_core())
        reason += " Tests found gaps between exactly so many groups."
    else:
        root.mark_depth(beam.limits.depth)
    return Grown(root, explained, reason)


def _are_missed_groups(natural: Branch, best: Branch, search: Search) -> bool:
    """Whether gaps part as many groups as the best tree has leaves, and that tree cuts across them.

    A gap in one of many columns explains less variance than halving the others does.
    """
    splits = [each for each in natural.walk() if each.children]
    if len(splits) + 1 != len(best.leaves()) or any(each.kind != "gap" for each in splits):
        return False
    groups = search.sample.branch(natural.for_core()).leaves()
    kept_together = sum(
        max(np.isin(group.rows, leaf.rows, kind="table").sum() for leaf in best.leaves())
        for group in groups
    )
    return bool(kept_together < _LEAST_KEPT_TOGETHER * len(best.rows))


def _curve(search: Search, beam: Beam) -> dict[int, float]:
    best_trees = (trees[0] for trees in beam.by_count[:MOST_SUGGESTED])
    return dict(enumerate(map(search.explained, best_trees), 1))


def _suggest(explained: dict[int, float], natural: int, least_gain: float) -> tuple[int, str]:
    gains, share = np.diff(list(explained.values())), f"{least_gain:.0%} of the variance"
    # Among many columns, even a clear gap is a small share of the variance.
    if natural > 1 and np.all(gains[:1] < least_gain):
        return natural, f"No split explains {share}, but tests found {counted(natural, 'group')}."
    if (small := np.flatnonzero(gains[1:] < least_gain)).size:
        return int(small[0]) + 2, f"One more segment would explain under {share}."
    return len(explained), "That is the most that can be suggested."

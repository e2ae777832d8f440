"""Whether the segments are groups that the data has, or slices that a method cut."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.wording import counted
from pyclust.evaluate.borders import DIP, GAP
from pyclust.methods.graph.components import linked

Level = Literal["clear", "weak", "none"]


@dataclass(frozen=True)
class Verdict:
    level: Level
    reason: str  # one plain sentence


def groups_at(borders: pd.DataFrame, parting: float, count: int) -> Integers:
    """Per segment, its group once all that are parted by less have been joined."""
    joined = borders[borders["parting"] < parting]
    return linked(count, *joined[["cluster", "neighbor"]].to_numpy(np.int32).T)


def judge(borders: pd.DataFrame, count: int, beats_shuffled: bool | None) -> Verdict:
    if count < 2:
        return Verdict("none", "The rows form one group, so there is nothing to tell apart.")
    tested = np.union1d(borders["cluster"], borders["neighbor"]).astype(int)
    by_gaps, by_dips = (len(np.unique(groups_at(borders, it, count)[tested])) for it in (GAP, DIP))
    segments = counted(count, "segment")
    if len(tested) < 2:
        return Verdict("none", f"The {segments} have too few rows to show a gap between them.")

    if by_gaps == len(tested):
        which = f"All {segments} stand" if count > 2 else "Both segments stand"
        if len(tested) < count:
            which = f"The {len(tested)} segments with more than a few rows stand"
        return Verdict("clear", f"{which} apart: {_cause(borders)}.")
    if by_gaps > 1:
        return Verdict(
            "weak",
            f"The {segments} fall into {by_gaps} groups that stand apart, but within such a group "
            "they shade into each other.",
        )
    if by_dips > 1:
        return Verdict(
            "weak", f"There are signs of real groups, but the {segments} overlap at their borders."
        )
    baseline = ", and shuffled columns score as well" if beats_shuffled is False else ""
    return Verdict(
        "none",
        f"No gap shows between the {segments}{baseline}, so take them as slices of one mass of "
        "rows, not as natural groups.",
    )


def missed_gap(column: str, count: int, *, is_by_free_tree: bool) -> Verdict:
    missed = "these segments do not follow it" if count > 1 else "all rows are in one segment"
    advice = "" if is_by_free_tree else ": try `method: recursive` with `n_clusters: auto`"
    return Verdict("weak", f"Column '{column}' has a real gap, but {missed}{advice}.")


def _cause(borders: pd.DataFrame) -> str:
    causes = set(borders["parted_by"][borders["parting"] >= GAP])
    if "categories" not in causes:
        return "between neighbours there is a real gap, where few rows lie"
    agree = "separate columns agree on which of two neighbours a row belongs to"
    return agree if causes == {"categories"} else f"either few rows lie between them, or {agree}"

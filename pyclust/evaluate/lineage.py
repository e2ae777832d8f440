"""Which of today's segments descend from which earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from pyclust.base.arrays import Flags, Integers
from pyclust.evaluate.overlap import best_pairs, crossed
from pyclust.methods.clustering import NOISE, relabel

Basis = Literal["position", "id", "model"]

_LEAST_JACCARD = 0.2  # with less in common, an old name would mislead
_MAJORITY = 0.5
_NEARLY_AS_WELL = 0.5  # times the agreement of the best pairing


@dataclass(frozen=True)
class EarlierLabels:
    """For those of today's rows that have one."""

    rows: Integers
    labels: Integers
    basis: Basis

    def agreement(self, labels: Integers) -> float:
        from sklearn.metrics import adjusted_rand_score

        return float(adjusted_rand_score(self.labels, labels[self.rows]))

    def is_beyond_doubt(self, labels: Integers) -> bool:
        """Whether not even a perfect pairing would be taken in its place."""
        return self.agreement(labels) >= _NEARLY_AS_WELL


@dataclass(frozen=True)
class Lineage:
    earlier: EarlierLabels
    labels: Integers  # of all of today's rows
    copies: Integers | None = None  # if each of those stands for several

    @cached_property
    def _paired_copies(self) -> Integers:
        rows = self.earlier.rows
        return np.ones(len(rows), int) if self.copies is None else self.copies[rows]

    @property
    def paired(self) -> int:
        return int(self._paired_copies.sum())

    @property
    def moved(self) -> int:
        return int(self._paired_copies[self.has_moved].sum())

    @cached_property
    def flows(self) -> pd.DataFrame:
        """The `rows` that went from the label `before` to the label `now`, the most first."""
        shared = crossed(
            self.earlier.labels, self.labels[self.earlier.rows], self._paired_copies
        ).tocoo()
        flows = pd.DataFrame(
            {"before": shared.row + NOISE, "now": shared.col + NOISE, "rows": shared.data}
        ).astype(int)
        flows["of_before"] = flows["rows"] / flows.groupby("before")["rows"].transform("sum")
        flows["of_now"] = flows["rows"] / flows.groupby("now")["rows"].transform("sum")
        return flows.sort_values("rows", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def ancestors(self) -> Integers:
        """By label, the earlier label that it carries on, or -1. None is carried on twice."""
        ancestors = np.full(self.labels.max() + 1, NOISE, np.int32)
        flows = self._between_segments
        jaccards = 1 / (1 / flows["of_before"] + 1 / flows["of_now"] - 1)
        if len(close := flows[jaccards >= _LEAST_JACCARD]):
            places = close["before"], close["now"]
            before, now = best_pairs(sparse.csr_array((jaccards[close.index], places)))
            ancestors[now] = before
        return ancestors

    @cached_property
    def has_moved(self) -> Flags:
        """For each of the rows that have an earlier label."""
        now = self.labels[self.earlier.rows]
        is_in_new_segment = (now != NOISE) & (relabel(now, self.ancestors) == NOISE)
        return is_in_new_segment | (relabel(now, self.ancestors) != self.earlier.labels)

    @property
    def splits(self) -> dict[int, list[int]]:
        """By earlier label, the segments that consist mostly of its rows, if there are several."""
        flows = self._between_segments
        # A segment of newcomers is no part of an old one, wherever its few known rows were.
        sizes = np.bincount(self.labels - NOISE, self.copies)
        expected = self.paired / sizes.sum() * sizes[flows["now"] - NOISE]
        is_part = (flows["of_now"] > _MAJORITY) & (flows["rows"] > _MAJORITY * expected)
        return _several(flows[is_part], "before", "now")

    @property
    def merges(self) -> dict[int, list[int]]:
        """By label, the earlier segments that it took most of, if there are several."""
        flows = self._between_segments
        return _several(flows[flows["of_before"] > _MAJORITY], "now", "before")

    @property
    def _between_segments(self) -> pd.DataFrame:
        return self.flows[(self.flows["before"] != NOISE) & (self.flows["now"] != NOISE)]


def _several(flows: pd.DataFrame, key: str, part: str) -> dict[int, list[int]]:
    return {label: each.tolist() for label, each in flows.groupby(key)[part] if len(each) > 1}


def likeliest_lineage(pairings: Sequence[EarlierLabels], labels: Integers) -> Lineage:
    """By the first pairing that is not far worse than the best. Ids that each export numbers anew
    pair rows that have nothing to do with each other."""
    if len(pairings) == 1:
        return Lineage(pairings[0], labels)
    agreements = np.array([each.agreement(labels) for each in pairings])
    is_good = agreements >= _NEARLY_AS_WELL * agreements.max()
    return Lineage(pairings[int(is_good.argmax())], labels)

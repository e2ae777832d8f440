"""Each segment's size and typical values, in the table's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.explain.roster import Roster
from pyclust.methods.clustering import NOISE
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.table.batches import Batches
from pyclust.table.summary import Summary

MOST_LEVELS_PROFILED = 200


def segment_name(label: int) -> str:
    return "Not assigned" if label == NOISE else f"Segment {label}"


@dataclass(frozen=True)
class Profiles:
    segments: Summary
    overall: Summary  # of all rows that passed the filters, assigned or not
    rows_read: int
    roster: Roster

    @classmethod
    def of(
        cls, batches: Batches, labels: Sequence[Integers], n_clusters: int, rows_read: int
    ) -> "Profiles":
        roster = Roster(np.arange(n_clusters), list(map(segment_name, range(n_clusters))))
        return cls(batches.summarise_groups(labels, n_clusters), batches.summary, rows_read, roster)

    @property
    def labels(self) -> range:
        return range(len(self.segments.rows))

    @property
    def unassigned(self) -> int:
        return self.rows_read - self.segments.total_rows

    def sizes(self) -> pd.DataFrame:
        rows = dict(zip(self.labels, self.segments.rows.astype(int), strict=True))
        if self.unassigned:
            rows[NOISE] = self.unassigned
        sizes = self.roster.named(pd.DataFrame({"cluster": list(rows)}))
        return sizes.assign(rows=rows.values(), share=lambda it: it.rows / it.rows.sum())

    def numbers(self) -> pd.DataFrame:
        """A line per numeric column and segment."""
        parts = []
        for name, moments in self.segments.numbers.items():
            statistics = {
                "mean": moments.means,
                "standard_deviation": moments.deviations,
                "minimum": moments.minima,
                "maximum": moments.maxima,
            }
            known = {
                key: np.where(moments.counts, each, np.nan) for key, each in statistics.items()
            }
            blanks = self.segments.blanks(name).astype(int)
            parts.append({"column": name, "cluster": self.labels, **known, "blanks": blanks})
        return _stacked(parts)

    def categories(self) -> pd.DataFrame:
        """A line per categorical column, segment and level, for a column's most frequent levels."""
        parts = []
        for name, column in self.segments.categories.items():
            counts, levels = column.with_blanks, np.array([BLANK_LEVEL, *column.levels], object)
            totals = counts.sum(axis=0)
            kept = np.argsort(-totals, kind="stable")[
                : min(np.count_nonzero(totals), MOST_LEVELS_PROFILED)
            ]
            parts.append(
                {
                    "column": name,
                    "cluster": np.repeat(self.labels, len(kept)),
                    "level": np.tile(levels[kept], len(self.labels)),
                    "rows": counts[:, kept].ravel().astype(int),
                    "share": (counts[:, kept] / self.segments.rows[:, None]).ravel(),
                }
            )
        return _stacked(parts)


def _stacked(parts: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True) if parts else pd.DataFrame()

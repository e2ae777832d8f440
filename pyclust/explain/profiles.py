"""Each segment's size and typical values, in the table's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats
from pyclust.explain.roster import Roster
from pyclust.methods.clustering import NOISE
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.table.summary import LevelCounts, Summary

MOST_LEVELS_PROFILED = 200
_LEVELS_DESCRIBED = 10


def frequent_levels(
    column: LevelCounts, most: int = MOST_LEVELS_PROFILED
) -> tuple[list[str], Floats]:
    """The commonest levels that occur, the blank among them, and their counts per group."""
    counts, levels = column.with_blanks, np.array([BLANK_LEVEL, *column.levels], object)
    totals = counts.sum(axis=0)
    kept = np.argsort(levels, kind="stable")
    kept = kept[np.argsort(-totals[kept], kind="stable")][: min(np.count_nonzero(totals), most)]
    return list(levels[kept]), counts[:, kept]


def share_of(overall: Summary, name: str, levels: Sequence[str]) -> float:
    """Of all rows, those that have one of the levels. A number's only level is the blank."""
    rows = overall.blanks(name)[0] * (BLANK_LEVEL in levels)
    if column := overall.categories.get(name):
        known = [column.levels.index(level) for level in levels if level in column.levels]
        rows += column.counts[0, known].sum()
    return float(rows / overall.total_rows)


@dataclass(frozen=True)
class Profiles:
    segments: Summary
    overall: Summary  # of all rows that passed the filters, assigned or not
    rows_read: int
    roster: Roster

    @property
    def labels(self) -> range:
        return range(len(self.segments.rows))

    @property
    def unassigned(self) -> int:
        return self.rows_read - self.segments.total_rows

    def rows(self) -> pd.Series:
        """By label, and last of the unassigned if there are any."""
        rows = dict(enumerate(self.segments.rows.astype(int)))
        return pd.Series(rows | ({NOISE: self.unassigned} if self.unassigned else {}))

    def shares(self) -> pd.Series:
        return self.rows() / self.rows_read

    def sizes(self) -> pd.DataFrame:
        sizes = pd.DataFrame({"rows": self.rows(), "share": self.shares()})
        return self.roster.named(sizes.reset_index(names="cluster"))

    def described(self, names: Sequence[str]) -> pd.DataFrame:
        """Each segment's mean, or share of each frequent level, beside that of all rows."""
        parts: list[Mapping[str, object]] = []
        for name in names:
            if moments := self.segments.numbers.get(name):
                means = np.where(moments.counts, moments.means, np.nan)
                overall = self.overall.numbers[name]
                lines = [("mean", "", means, overall.means[0] if overall.counts[0] else np.nan)]
            else:
                levels, counts = frequent_levels(self.segments.categories[name], _LEVELS_DESCRIBED)
                lines = [
                    (
                        "share",
                        level,
                        rows / self.segments.rows,
                        share_of(self.overall, name, [level]),
                    )
                    for level, rows in zip(levels, counts.T, strict=True)
                ]
            about = {"column": name, "cluster": self.labels}
            fields = "measure", "level", "value", "overall"
            parts += [about | dict(zip(fields, line, strict=True)) for line in lines]
        return _stacked(parts)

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
            levels, counts = frequent_levels(column)
            parts.append(
                {
                    "column": name,
                    "cluster": np.repeat(self.labels, len(levels)),
                    "level": np.tile(np.array(levels, object), len(self.labels)),
                    "rows": counts.ravel().astype(int),
                    "share": (counts / self.segments.rows[:, None]).ravel(),
                }
            )
        return _stacked(parts)


def _stacked(parts: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True) if parts else pd.DataFrame()

"""What speaks for and against a set of segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pyclust.base.wording import counted, listed
from pyclust.evaluate.borders import GAP, borders_in_cloud, borders_in_table, column_with_gap
from pyclust.evaluate.reference import Reference
from pyclust.evaluate.separation import Separation
from pyclust.evaluate.specimen import Specimen, TableSpecimen
from pyclust.evaluate.stability import Trial
from pyclust.evaluate.verdict import Verdict, groups_at, judge, missed_gap
from pyclust.methods.recursive.method import RecursiveMethod

Numbering = Callable[[pd.Series], pd.Series]  # from labels to the numbers that readers see

_DISSOLVED = 0.5  # Hennig's mark for a mean Jaccard index
_SILHOUETTE_BY_CHANCE = 0.02  # by which two shufflings differ


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    # By cluster: `stability` and `other_states` from 0 to 1, `silhouette`, the `nearest` cluster,
    # and whether it `is_apart` from all. What was not measured is blank.
    segments: pd.DataFrame
    borders: pd.DataFrame
    measures: pd.DataFrame  # by name: the `value`, and that for `shuffled` columns
    reference: Reference | None
    sampled_rows: int | None  # if not all rows were measured

    @classmethod
    def of(cls, specimen: Specimen, trials: Sequence[Trial], reference: Reference | None) -> Self:
        count = specimen.count
        segments = pd.DataFrame(index=pd.RangeIndex(count, name="cluster"))
        for column, kind in {"stability": "resampled", "other_states": "other state"}.items():
            jaccards = [each.jaccards for each in trials if each.kind == kind]
            segments[column] = pd.DataFrame(jaccards, columns=segments.index, dtype=float).mean()

        values = {"stability": segments["stability"].mean()}
        if len(np.unique(specimen.labels[specimen.labels >= 0])) > 1:
            separation = Separation.of(specimen)
            segments, values = segments.join(separation.segments), separation.measures | values
        measures = pd.DataFrame({"value": values, "shuffled": _baseline(trials)}, list(values))

        if isinstance(specimen, TableSpecimen):
            seed = specimen.method.seed
            borders = borders_in_table(specimen.as_read, specimen.labels, specimen.weights, seed)
        else:
            borders = borders_in_cloud(specimen.cloud, specimen.labels)
        groups = groups_at(borders, GAP, count)
        is_tested = segments.index.isin([*borders["cluster"], *borders["neighbor"]])
        segments["is_apart"] = is_tested & (np.bincount(groups)[groups] == 1)
        return cls(
            _verdict(specimen, borders, measures),
            segments.reindex(columns=_SEGMENT_COLUMNS).astype({"nearest": "Int64"}),
            borders,
            measures.dropna(subset="value").rename_axis("measure"),
            reference,
            specimen.rows if specimen.weights.max() > 1 and count > 1 else None,
        )

    @property
    def metrics(self) -> dict[str, float]:
        shuffled = self.measures["shuffled"].dropna().add_prefix("shuffled_")
        known = self.reference.measures if self.reference else {}
        return {**self.measures["value"].to_dict(), **shuffled.to_dict(), **known}

    def tables(self, numbered: Numbering) -> dict[str, pd.DataFrame]:
        segments = self.segments.assign(nearest=numbered(self.segments["nearest"]))
        tables = {
            "evidence": segments.reset_index(),
            "measures": self.measures.reset_index(),
            "borders": self.borders.assign(neighbor=numbered(self.borders["neighbor"])),
        }
        if self.reference:
            known = (
                pd.Series(self.reference.measures).rename_axis("measure").reset_index(name="value")
            )
            tables["measures"] = pd.concat([tables["measures"], known], ignore_index=True)
            tables["reference"] = self.reference.counts
        return tables

    def warnings(self, numbered: Numbering) -> list[str]:
        labels = self.segments.index[self.segments["stability"] < _DISSOLVED]
        dissolved = numbered(labels.to_series()).sort_values()
        doubts = self.reference.warnings if self.reference else []
        if dissolved.empty:
            return doubts
        return [
            f"{counted(len(dissolved), 'segment')} ({listed(list(map(str, dissolved)))}) did not "
            "come back in most refits on resampled rows. Do not build on "
            f"{'it' if len(dissolved) == 1 else 'them'}.",
            *doubts,
        ]


_SEGMENT_COLUMNS = ["stability", "other_states", "silhouette", "nearest", "is_apart"]


def _baseline(trials: Sequence[Trial]) -> pd.Series:
    lines = [
        each.measures | {"stability": pd.Series(each.jaccards).mean()}
        for each in trials
        if each.kind == "shuffled"
    ]
    return pd.DataFrame(lines, dtype=float).mean()


def _verdict(specimen: Specimen, borders: pd.DataFrame, measures: pd.DataFrame) -> Verdict:
    verdict = judge(borders, specimen.count, _beats_shuffled(measures))
    if verdict.level == "none" and isinstance(specimen, TableSpecimen):
        method = specimen.method
        if column := column_with_gap(specimen.as_read, method.seed):
            is_by_free_tree = isinstance(method, RecursiveMethod) and method.n_clusters == "auto"
            return missed_gap(column, specimen.count, is_by_free_tree=is_by_free_tree)
    return verdict


def _beats_shuffled(measures: pd.DataFrame) -> bool | None:
    lead = (measures["value"] - measures["shuffled"]).dropna().get("silhouette")
    return None if lead is None else bool(lead > _SILHOUETTE_BY_CHANCE)

"""Several segmentations of one table, ranked on a common footing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.wording import counted, listed
from pyclust.evaluate.evidence import Evidence
from pyclust.evaluate.silhouette import silhouette_widths
from pyclust.evaluate.specimen import SAMPLE_ROWS, common_space
from pyclust.methods.clustering import NOISE
from pyclust.table.batches import Batches, Labels, group_sizes
from pyclust.table.columns import Numbers, Table
from pyclust.table.joint_sample import draw_together

_VERDICT_POINTS = {"clear": 1, "weak": 0.5, "none": 0}
HEAD_START = 0.5
_PARTS = {
    "verdict_points": "clearer gaps between its segments",
    "stability": "segments that come back more reliably",
    "agreement": "more in common with the other results",
    "silhouette": "a better silhouette",
    "head_start": "the head start of the method made for these kinds of columns",
}
_CLOSE = 0.05
_SAME = 0.99  # as an ARI


@dataclass(frozen=True)
class Contender:
    settings: str
    method: str
    labels: Labels  # of the footing's rows
    evidence: Evidence
    is_favourite: bool  # of `method: auto`


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame  # best first, indexed by place among the contenders
    agreement: pd.DataFrame  # ARI, in the same order
    unsuited: dict[str, str]  # settings that were not tried, and why
    failed: dict[str, str]

    @classmethod
    def of(
        cls,
        contenders: Sequence[Contender],
        footing: Batches,
        unsuited: dict[str, str],
        failed: dict[str, str],
    ) -> Self:
        first, *others = (each.labels for each in contenders)
        labelled = Batches(first.derive(_side_by_side, *others))
        table, drawn = draw_together([footing, labelled], SAMPLE_ROWS, 0)
        labellings = [drawn.numbers[str(place)].values for place in range(len(contenders))]
        agreement = _agreement(labellings)
        lines = pd.DataFrame(map(_line, contenders)).assign(
            agreement=(agreement.sum(axis=1) - 1) / max(len(contenders) - 1, 1),
        )
        if not any("stability" in each.evidence.metrics for each in contenders):
            lines["stability"] = np.nan  # without refits, or a single segment would lead on it
        lines["head_start"] *= ~_is_outvoted(lines, agreement)
        if table.columns:  # an edge list has none, so each keeps the silhouette of its own distance
            cloud = common_space(Batches([table])).cloud(table)
            lines["silhouette"] = [
                np.nanmean(silhouette_widths(cloud, each).widths) if _is_split(each) else np.nan
                for each in labellings
            ]
        lines["score"] = lines[list(_PARTS)].sum(axis=1).round(6)
        lines = lines.sort_values("score", ascending=False, kind="stable")
        lines.insert(0, "rank", np.arange(1, len(lines) + 1))
        ordered = agreement[np.ix_(lines.index, lines.index)]
        return cls(
            lines, pd.DataFrame(ordered, lines["rank"], lines["rank"].to_numpy()), unsuited, failed
        )

    @property
    def winner(self) -> int:
        return int(self.table.index[0])

    @property
    def reason(self) -> str:
        best = self.table.iloc[0]
        chosen = f"`{best.settings}` was chosen, with {counted(best.segments, 'segment')}."
        if len(self.table) == 1:
            return f"{chosen} No other could be run."
        second, agreement = self.table.iloc[1], self.agreement.iloc[0, 1]
        leads = (best[list(_PARTS)].fillna(0) - second[list(_PARTS)].fillna(0)).astype(float)
        causes = [words for name, words in _PARTS.items() if leads[name] > _CLOSE]
        if agreement > _SAME and best.segments == second.segments:
            return f"{chosen} The runner-up, `{second.settings}`, finds the same segments."
        if best.score - second.score < _CLOSE or not causes:
            return f"{chosen} The runner-up, `{second.settings}`, is about as good."
        if best.score - best.head_start < second.score - second.head_start - _CLOSE:
            return (
                f"{chosen} It leads only by {_PARTS['head_start']}: the runner-up, "
                f"`{second.settings}`, scores higher on the evidence, with "
                f"{counted(second.segments, 'segment')}."
            )
        return f"{chosen} Beside the runner-up, `{second.settings}`, it has {listed(causes)}."

    @property
    def warnings(self) -> list[str]:
        return [f"`{settings}` could not be run. {why}" for settings, why in self.failed.items()]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        agreement = self.agreement.rename(columns=str).reset_index()
        return {"comparison": self.table, "comparison_agreement": agreement}


def _side_by_side(*labellings: Integers) -> Table:
    return Table(
        {str(place): Numbers(it) for place, it in enumerate(labellings)}, len(labellings[0])
    )


def _line(contender: Contender) -> dict[str, object]:
    evidence, labels = contender.evidence, contender.labels
    sizes = group_sizes(labels.derive(lambda it: it - NOISE), len(evidence.segments) + 1)
    shares = sizes / sizes.sum()
    # By rows, so that rows without a segment count against it. One segment always comes back.
    stability = evidence.segments["stability"].fillna(float(len(evidence.segments) == 1))
    has_borders = len(evidence.segments) > 1  # without any, `weak` says that it missed a gap
    return {
        "settings": contender.settings,
        "method": contender.method,
        "segments": len(evidence.segments),
        "unassigned": shares[0],
        "verdict": evidence.verdict.level,
        "verdict_points": _VERDICT_POINTS[evidence.verdict.level] * has_borders,
        "stability": stability @ shares[1:],
        "agreement": np.nan,
        "silhouette": evidence.metrics.get("silhouette", np.nan),
        "head_start": HEAD_START * contender.is_favourite,
        **(evidence.reference.measures if evidence.reference else {}),
    }


def _is_outvoted(lines: pd.DataFrame, agreement: Floats) -> Flags:
    """Whether two other results are clear, at least as stable, and the same as each other."""
    is_same, stability = agreement > _SAME, lines["stability"].fillna(0).to_numpy()
    is_seconded = (is_same & (lines["verdict"] == "clear").to_numpy()).sum(axis=1) > 1
    return (~is_same & is_seconded & (stability >= stability[:, None])).any(axis=1)


def _is_split(labels: Integers) -> bool:
    return len(np.unique(labels[labels != NOISE])) > 1


def _agreement(labellings: Sequence[Integers]) -> Floats:
    from sklearn.metrics import adjusted_rand_score

    scores = np.eye(len(labellings))
    for first, second in combinations(range(len(labellings)), 2):
        score = adjusted_rand_score(labellings[first], labellings[second])
        scores[first, second] = scores[second, first] = score
    return scores

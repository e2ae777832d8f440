"""What the segments mean: their facts, typical rows and map."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pyclust.explain.facts import Fact
from pyclust.explain.segment_map import SegmentMap
from pyclust.explain.segment_sample import SegmentSample
from pyclust.explain.words import Words

# One column decides if no other has this much of its importance, or a fact of this strength.
_MINOR_IMPORTANCE, _MINOR_STRENGTH = 0.15, 0.6


@dataclass(frozen=True)
class Meaning:
    sample: SegmentSample
    words: Words
    # Both have the columns that separate the segments best, the best first.
    inputs: list[str]
    described: list[str]
    input_facts: list[list[Fact]]  # by label
    described_facts: list[list[Fact]]
    typical_rows: pd.DataFrame  # the id and the columns, indexed by label
    map: SegmentMap | None

    def typical_table(self) -> pd.DataFrame:
        taken = {name: f"{name} (in the data)" for name in ("cluster", "cluster_name")}
        return self.typical_rows.rename(columns=taken).reset_index(names="cluster")


def dominance_warnings(importance: pd.Series, facts: Sequence[Sequence[Fact]]) -> list[str]:
    if len(importance) < 2 or not importance.iloc[0] or importance.iloc[1] >= _MINOR_IMPORTANCE:
        return []
    column = importance.index[0]
    if any(it.column != column and it.strength >= _MINOR_STRENGTH for each in facts for it in each):
        return []
    return [
        f"'{column}' decides the segments nearly alone. To see what the other columns hold, "
        "move it to `data.describe`."
    ]

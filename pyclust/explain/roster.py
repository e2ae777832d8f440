"""The number and name under which each label is shown."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.wording import listed
from pyclust.methods.clustering import NOISE, relabel

UNASSIGNED = "Not assigned"


@dataclass(frozen=True)
class Roster:
    """Both are by label. A number is what the reader and the spec's `names` call a segment."""

    numbers: Integers
    names: list[str]
    highest_ever: int = 0  # also of the segments that earlier runs have retired

    @property
    def next_number(self) -> int:
        return max([self.highest_ever, *self.numbers.tolist()]) + 1

    @property
    def is_plain(self) -> bool:
        """Whether each label is its own number."""
        return self.numbers.tolist() == list(range(len(self.numbers)))

    def number(self, label: int) -> int:
        return NOISE if label == NOISE else int(self.numbers[label])

    def name(self, label: int) -> str:
        return UNASSIGNED if label == NOISE else self.names[label]

    def title(self, label: int) -> str:
        """The number and the name, where no badge shows the number."""
        return UNASSIGNED if label == NOISE else f"{self.number(label)} · {self.name(label)}"

    def listed(self, labels: Iterable[int]) -> str:
        """Their numbers, such as "1, 4 and 5"."""
        return listed([str(each) for each in sorted(map(self.number, labels))])

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the labels in `cluster` as numbers, and `cluster_name` beside them.

        A table without labels, or that has been named, stays as it is.
        """
        if "cluster_name" in table or not pd.api.types.is_integer_dtype(table.get("cluster")):
            return table
        labels = table["cluster"].to_numpy(int)
        named = table.assign(cluster=relabel(labels, self.numbers))
        names = pd.Index([*self.names, UNASSIGNED])[labels]
        named.insert(table.columns.get_loc("cluster") + 1, "cluster_name", names)
        return named

    def numbered(self, labels: pd.Series) -> pd.Series:
        """Blanks stay blank."""
        return labels.astype("Int64").map(dict(enumerate(self.numbers))).astype("Int64")

"""What became of an earlier run's segments: their numbers and names, and the changes in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyclust.base.wording import counted
from pyclust.evaluate.lineage import Basis, Lineage
from pyclust.explain.names import final_names
from pyclust.explain.roster import Roster
from pyclust.methods.clustering import NOISE, relabel

_BASES: dict[Basis, str] = {
    "position": "Both runs read the same data, so rows are paired by their place.",
    "id": "Rows are paired by their id.",
    "model": "A row's earlier segment is the one that the earlier model gives it. Rows that are "
    "outliers to that model are left out.",
}


def inherited_roster(
    lineage: Lineage, earlier: Roster, suggested: Sequence[str], pinned: Mapping[int, str]
) -> Roster:
    """A segment without an ancestor gets a number that no earlier one has had."""
    is_new = lineage.ancestors == NOISE
    numbers = relabel(lineage.ancestors, earlier.numbers)
    numbers[is_new] = earlier.next_number + np.arange(is_new.sum())
    taken = {name.strip().casefold() for name in pinned.values()}
    carried = {
        earlier.number(label): earlier.name(label)
        for label in lineage.ancestors[~is_new]
        if earlier.name(label).strip().casefold() not in taken
    }
    names = final_names(suggested, numbers, carried | dict(pinned)).names
    return Roster(numbers, names, earlier.next_number - 1)


@dataclass(frozen=True)
class Changes:
    lineage: Lineage
    earlier: Roster
    roster: Roster

    @property
    def basis(self) -> str:
        return _BASES[self.lineage.earlier.basis]

    @property
    def overview(self) -> str:
        lineage = self.lineage
        kept = np.count_nonzero(lineage.ancestors != NOISE)
        return (
            f"{kept} of {counted(len(self.earlier.names), 'earlier segment')} "
            f"{'carries' if kept == 1 else 'carry'} on. {lineage.moved:,} of "
            f"{counted(lineage.paired, 'row')} ({lineage.moved / lineage.paired:.1%}) moved."
        )

    @property
    def events(self) -> list[str]:
        return [sentence for _, sentence in self._events]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        flows = self.lineage.flows
        moves = {
            "previous_cluster": list(map(self.earlier.number, flows["before"])),
            "previous_name": list(map(self.earlier.name, flows["before"])),
            "cluster": flows["now"],
            "rows": flows["rows"],
            "share_of_previous": flows["of_before"],
        }
        return {
            "moves": pd.DataFrame(moves),
            "changes": pd.DataFrame(self._events, columns=["change", "description"]),
        }

    def grid(self, most: int) -> pd.DataFrame:
        """The rows by earlier label and label, for so many of each and the rows without one."""
        flows = self.lineage.flows.query("before < @most and now < @most")
        grid = flows.pivot(index="before", columns="now", values="rows").fillna(0)
        return grid.loc[_in_order(grid.index, self.earlier), _in_order(grid.columns, self.roster)]

    @cached_property
    def _events(self) -> list[tuple[str, str]]:
        return [*self._regroupings(), *self._successions()]

    def _regroupings(self) -> Iterator[tuple[str, str]]:
        earlier, roster = self.earlier, self.roster
        for label, parts in self.lineage.splits.items():
            yield "split", f"Segment {earlier.number(label)} split into {roster.listed(parts)}."
        for label, parts in self.lineage.merges.items():
            yield "merge", f"Segments {earlier.listed(parts)} merged into {roster.number(label)}."

    def _successions(self) -> Iterator[tuple[str, str]]:
        earlier, roster, ancestors = self.earlier, self.roster, self.lineage.ancestors
        for label, ancestor in enumerate(ancestors):
            number = roster.number(label)
            if ancestor == NOISE:
                yield "new", f"Segment {number} ({roster.name(label)}) is new."
            elif earlier.number(ancestor) != number:
                yield "renumbered", f"Segment {earlier.number(ancestor)} is now {number}."
        for label in np.setdiff1d(range(len(earlier.names)), ancestors):
            yield "retired", f"Segment {earlier.number(label)} ({earlier.name(label)}) is retired."


def _in_order(labels: pd.Index, roster: Roster) -> list[int]:
    return sorted(labels, key=lambda label: (label == NOISE, roster.number(label)))

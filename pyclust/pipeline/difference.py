"""What changed between two runs, and who moved."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyclust.base.crew import Crew, Execution
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PerBatch
from pyclust.base.wording import clipped, listed, printable
from pyclust.evaluate.lineage import EarlierLabels, Lineage
from pyclust.explain.changes import Changes
from pyclust.explain.roster import UNASSIGNED, Roster
from pyclust.methods.clustering import relabel
from pyclust.pipeline import inputs
from pyclust.pipeline.previous import are_enough, by_ids, by_position, pair_with
from pyclust.pipeline.rerun import recorded_spec
from pyclust.pipeline.stored_run import StoredRun
from pyclust.table.write import led_by

_PATHS = ("data.path", "data.nodes", "previous")
_MOST_LINES, _MOST_IDS, _MOST_LETTERS = 20, 3, 80


@dataclass(frozen=True, repr=False)
class Difference:
    first: StoredRun
    second: StoredRun

    @cached_property
    def settings(self) -> dict[str, tuple[Any, Any]]:
        """Those that differ. Of two methods' own settings, only the shared ones are compared."""
        before, now = (dict(_flat(run.settings)) for run in (self.first, self.second))
        return {
            key: (before.get(key), now.get(key))
            for key in before | now
            if before.get(key) != now.get(key)
            and (key.startswith(("data.", "names.")) or (key in before and key in now))
        }

    @cached_property
    def changes(self) -> Changes | None:
        """None if the rows of the two runs cannot be paired."""
        if (lineage := self._lineage()) is None:
            return None
        return Changes(lineage, self.first.model.roster, self.second.model.roster)

    @cached_property
    def moved(self) -> pd.DataFrame:
        """A line per row that is not in the segment which carries on its earlier one."""
        if self.changes is None:
            raise InputError(_UNPAIRED)
        lineage, roster = self.changes.lineage, self.changes.roster
        rows = lineage.earlier.rows[lineage.has_moved]
        before = lineage.earlier.labels[lineage.has_moved]
        table = pd.DataFrame(
            {
                "previous_cluster": relabel(before, self.changes.earlier.numbers),
                "previous_name": _names(self.changes.earlier)[before],
                "cluster": lineage.labels[rows],
            }
        )
        return led_by(self.second.ids.iloc[rows], roster.named(table))

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        first, second = self.first, self.second
        for word, run in {"From": first, "To": second}.items():
            yield f"{word} {run.path}: {run.result.count}, verdict {run.result.summary['verdict']}"
        yield f"Data: {'the same' if first.manifest.is_about(second.manifest) else 'different'}."
        versions = first.manifest.version_changes(second.manifest.versions)
        yield f"Version: {listed(versions, most=len(versions)) or 'the same'}."
        yield "Spec:" if self.settings else "Spec: the same."
        yield from _indented(
            [f"{key}: {_shown(was)} -> {_shown(now)}" for key, (was, now) in self.settings.items()]
        )
        if self.changes is None:
            yield _UNPAIRED
            return
        yield f"Segments: {self.changes.overview} {self.changes.basis}"
        yield from _indented(self.changes.events)
        if len(self.moved):
            yield "Moves:"
            yield from _indented(self._moves())

    def _moves(self) -> list[str]:
        ids = self.moved.iloc[:, 0]
        groups = ids.groupby([self.moved["previous_cluster"], self.moved["cluster"]])
        return [
            f"{_number(before)} -> {_number(now)}: {len(each):,} ({ids.name} "
            f"{listed([clipped(it, _MOST_LETTERS) for it in each], _MOST_IDS)})"
            for (before, now), each in sorted(groups, key=lambda group: -len(group[1]))
        ]

    def _lineage(self) -> Lineage | None:
        first, second = self.first, self.second
        labels = second.labels
        if first.manifest.is_about(second.manifest) and len(first.labels) == len(labels):
            return Lineage(by_position(first), labels)
        known: EarlierLabels | None = by_ids(first, second.ids) if second.model.id_column else None
        if known and are_enough(known, first, len(labels)) and known.is_beyond_doubt(labels):
            return Lineage(known, labels)
        try:
            spec_file = recorded_spec(second)
            with Crew(Execution()).at_work():
                source = inputs.read(spec_file, must_fit=True)
            if second.manifest.is_about(source):
                return pair_with(first, spec_file, source).lineage(PerBatch.held([labels]))
        except InputError:
            pass
        return Lineage(known, labels) if known else None


_UNPAIRED = (
    "The rows cannot be paired: the runs share no ids, and the second one's data is gone, has "
    "changed, or lacks a column of the first."
)


def diff(first: str | PathLike[str], second: str | PathLike[str]) -> Difference:
    """What changed from one run to another. Print it, or read its `settings` and `moved`."""
    return Difference(StoredRun.open(Path(first)), StoredRun.open(Path(second)))


def _flat(block: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in block.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict):
            yield from _flat(value, f"{key}.")
        else:  # a path is written from the run's folder, wherever that is
            yield key, Path(value).name if key in _PATHS and value else value


def _names(roster: Roster) -> np.ndarray:
    return np.array([*roster.names, UNASSIGNED], object)


def _number(number: int) -> str:
    return str(number) if number >= 0 else "none"


def _shown(value: Any) -> str:
    return clipped(json.dumps(value, ensure_ascii=False), _MOST_LETTERS)


def _indented(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"  and {len(lines) - _MOST_LINES:,} more"

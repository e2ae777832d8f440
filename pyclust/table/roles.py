"""Which columns are fit to cluster on, and as what."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pyclust.base.errors import InputError
from pyclust.base.wording import listed
from pyclust.table.batches import Batches
from pyclust.table.columns import Kind
from pyclust.table.convert import conform
from pyclust.table.sample import draw_sample
from pyclust.table.summary import LevelCounts, Moments

Reason = Literal["id", "constant", "empty", "date"]
EXPLANATIONS: dict[Reason, str] = {
    "id": "looks like an id",
    "constant": "is constant",
    "empty": "is empty",
    "date": "holds dates",
}

# Such as id, customer_id, "Order No" and customerID, but not paid or GRID.
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|key)$|^id[\W_]|^unnamed: 0$|^index$)|[a-z](ID|Id)$")
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?)([ T]\d.*)?")
# With fewer rows than this, values can all differ by chance.
_LEAST_ID_ROWS = 10


@dataclass(frozen=True)
class Roles:
    inputs: dict[str, Kind]
    set_aside: dict[str, Reason]

    def apply(self, batches: Batches) -> Batches:
        selection = batches.select(list(self.inputs))
        if selection.kinds == self.inputs:
            return selection
        return selection.map(lambda table: conform(table, self.inputs))

    def notes(self) -> list[str]:
        if not self.set_aside:
            return []
        return [f"Set aside: {self._reasons()}."]

    def require_inputs(self) -> None:
        """Constant columns alone are not refused: rows that are all equal are one cluster."""
        if not self.inputs and set(self.set_aside.values()) - {"empty"} != {"constant"}:
            reasons = f": {self._reasons()}" if self.set_aside else ""
            raise InputError(f"No column is left to cluster on{reasons}.")

    def _reasons(self) -> str:
        reasons = [f"'{name}' {EXPLANATIONS[reason]}" for name, reason in self.set_aside.items()]
        return listed(reasons, most=10)


def infer_roles(
    batches: Batches, declared: Collection[str] = (), *, flags: bool = True, constants: bool = True
) -> Roles:
    """Sets aside ids, dates and (unless told not to) constants, and takes 0/1 flags as categories.

    A `declared` column has the kind that the user wants, and is set aside only if it is constant.
    """
    summary = batches.summary
    roles = Roles({}, {})
    for name, kind in batches.kinds.items():
        reason = _lacks_variety(batches, name) if constants else None
        if reason is None and name not in declared:
            reason = _is_no_measure(batches, name)
            if flags and kind == "number" and _is_flag(summary.numbers[name]):
                kind = "category"
        if reason is None:
            roles.inputs[name] = kind
        else:
            roles.set_aside[name] = reason
    return roles


def _lacks_variety(batches: Batches, name: str) -> Reason | None:
    summary = batches.summary
    blanks = summary.blanks(name)[0]
    if blanks == summary.total_rows:
        return "empty"
    if name in summary.numbers:
        moments = summary.numbers[name]
        return "constant" if moments.minima[0] == moments.maxima[0] else None
    return "constant" if summary.categories[name].distinct == 1 and not blanks else None


def _is_no_measure(batches: Batches, name: str) -> Reason | None:
    summary = batches.summary
    if name in summary.categories:
        return _text_reason(name, summary.categories[name])
    if batches.kinds[name] == "date":
        return "date"
    return "id" if _is_number_id(batches, name) else None


def _text_reason(name: str, counts: LevelCounts) -> Reason | None:
    if counts.levels and all(map(_DATE.fullmatch, counts.levels)):
        return "date"
    filled, distinct = counts.counts.sum(), counts.distinct
    if distinct == filled and (filled >= _LEAST_ID_ROWS or _ID_NAME.search(name)):
        return "id"
    return "id" if distinct > max(50, filled / 2) else None


def _is_number_id(batches: Batches, name: str) -> bool:
    """Whole numbers that hardly repeat, and are named like an id or count the rows."""
    rows = batches.summary.total_rows
    moments = batches.summary.numbers[name]
    first, last = moments.minima[0], moments.maxima[0]
    counts_rows = rows >= _LEAST_ID_ROWS and first in (0, 1) and last - first + 1 == rows
    if not (_ID_NAME.search(name) or (counts_rows and len(batches.kinds) > 1)):
        return False
    sample = draw_sample(batches.select([name]))
    values = sample.table.numbers[name].values
    distinct = (sample.weights / sample.copies).sum()
    return not np.any(values % 1 > 0) and distinct > rows * (0.9 if counts_rows else 0.5)


def _is_flag(moments: Moments) -> bool:
    """Between 0 and 1, only values at the two ends reach the variance mean * (1 - mean)."""
    count, mean, squared_deviations, least, greatest = (field[0] for field in moments)
    return (
        least == 0 and greatest == 1 and abs(squared_deviations - count * mean * (1 - mean)) < 1e-4
    )

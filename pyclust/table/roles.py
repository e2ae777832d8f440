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
from pyclust.table.convert import as_categories
from pyclust.table.sample import SAMPLE_SIZE, draw_sample
from pyclust.table.summary import LevelCounts, Moments

Reason = Literal["id", "text", "constant", "empty"]
EXPLANATIONS: dict[Reason, str] = {
    "id": "looks like an id",
    "text": "holds free text",
    "constant": "is constant",
    "empty": "is empty",
}

MOST_LEVELS = 100_000  # with more, text is no category, however many rows there are

# Such as id, customer_id and customerID, but not paid or GRID.
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|key)$|^id[\W_]|^unnamed: 0$|^index$)|[a-z](ID|Id)$")
# Such as "Order No" and CUSTOMERID, but also paid: the values have to show more.
_PERHAPS_ID_NAME = re.compile(r"([\W_](no|nr|number|code)\.?|(?<!pa)(?<!b)id|#)$", re.I)
# With fewer rows than this, values can all differ by chance.
_LEAST_ID_ROWS = 10
_LEAST_MISSING_REPEATS = 8  # that chance would give, for whole numbers without any to be an id


@dataclass(frozen=True)
class Roles:
    inputs: dict[str, Kind]
    set_aside: dict[str, Reason]

    def retype(self, batches: Batches) -> Batches:
        """With the inputs that are flags as categories."""
        flags = [name for name, kind in self.inputs.items() if kind != batches.kinds[name]]
        if not flags:
            return batches
        return batches.map_columns(
            lambda table: table.with_columns(
                {name: as_categories(table.columns[name]) for name in flags}
            )
        )

    def ignorable(self) -> dict[str, Reason]:
        """What a spec can ignore. Without any input, constants stay and give one cluster."""
        return {
            name: why for name, why in self.set_aside.items() if self.inputs or why != "constant"
        }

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
    batches: Batches,
    declared: Collection[str] = (),
    *,
    needed: Collection[str] = (),
    flags: bool = True,
    constants: bool = True,
) -> Roles:
    """Sets aside ids, free text and constants, and takes 0/1 flags as categories.

    A `declared` column has the kind that the user wants, and is set aside only if it is constant.
    A `needed` one is not set aside at all, because a step will change it.
    """
    roles = Roles({}, {})
    for name, kind in batches.kinds.items():
        reason = None
        if name not in needed:
            reason = _lacks_variety(batches, name) if constants else None
            if reason is None and name not in declared:
                reason = _is_no_measure(batches, name)
        if reason is not None:
            roles.set_aside[name] = reason
            continue
        is_flag = (
            flags
            and kind == "number"
            and name not in declared
            and _is_flag(batches.summary.numbers[name])
        )
        roles.inputs[name] = "category" if is_flag else kind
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
    return "id" if batches.kinds[name] == "number" and _is_number_id(batches, name) else None


def _text_reason(name: str, counts: LevelCounts) -> Reason | None:
    filled, distinct = counts.counts.sum(), counts.distinct
    unique = distinct == filled and (filled >= _LEAST_ID_ROWS or _ID_NAME.search(name))
    words = np.mean([len(level.split()) for level in counts.levels[:1000]] or [0])
    if words >= 4 and (unique or distinct > np.clip(filled / 10, 50, MOST_LEVELS)):
        return "text"
    return "id" if unique or distinct > np.clip(filled / 2, 50, MOST_LEVELS) else None


def _is_number_id(batches: Batches, name: str) -> bool:
    """Whole numbers that hardly repeat, and are named like an id or too dense for chance."""
    moments = batches.summary.numbers[name]
    rows, first, last = moments.counts[0], moments.minima[0], moments.maxima[0]
    if not rows or first % 1 or last % 1:
        return False
    span = last - first + 1
    if _ID_NAME.search(name):
        least_distinct = 0.5
    elif len(batches.kinds) == 1 or span < rows or rows < _LEAST_ID_ROWS:
        return False
    elif (
        _PERHAPS_ID_NAME.search(name)
        or span == rows
        or min(rows / 2, SAMPLE_SIZE) * rows / span >= _LEAST_MISSING_REPEATS
    ):
        least_distinct = 1
    else:
        return False
    sample = draw_sample(batches.select([name]))
    values = sample.table.numbers[name].values
    repeats = (sample.weights * (1 - 1 / sample.copies))[~np.isnan(values)].sum()
    return not np.any(values % 1 > 0) and repeats <= rows * (1 - least_distinct)


def _is_flag(moments: Moments) -> bool:
    """Between 0 and 1, only values at the two ends reach the variance mean * (1 - mean)."""
    count, mean, squared_deviations, least, greatest = (field[0] for field in moments)
    return (
        least == 0 and greatest == 1 and abs(squared_deviations - count * mean * (1 - mean)) < 1e-4
    )

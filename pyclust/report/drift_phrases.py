"""Drift in words and as a table."""

import numpy as np
import pandas as pd

from pyclust.base.wording import clipped, counted, quoted
from pyclust.evaluate.baseline import LevelBaseline, NumberBaseline
from pyclust.evaluate.drift import ColumnDrift, Drift
from pyclust.explain.roster import Roster
from pyclust.methods.clustering import NOISE
from pyclust.report.formats import number, percent

_OTHER_UNITS = 5  # times the mean and the spread, or that many times less
_MOST_LETTERS = 60


def drift_warnings(drift: Drift, roster: Roster) -> list[str]:
    warnings = [column_warning(each) for each in drift.drifted]
    if drift.segments_drifted:
        place = int(np.abs(np.subtract(*drift.segments.shares)).argmax())
        before, now = (percent(shares[place]) for shares in drift.segments.shares)
        subject = (
            f"segment {roster.number(place)} has"
            if place < len(roster.names)
            else "no segment takes"
        )
        warnings.append(
            f"The segments' shares have drifted: {subject} {now} of the rows, against {before}."
        )
    return warnings


def column_warning(column: ColumnDrift) -> str:
    return f"Column '{column.name}' has drifted: {main_change(column)}"


def main_change(column: ColumnDrift) -> str:
    """Against the training rows."""
    baseline, parts = column.baseline, column.shift.parts
    place = int(parts.argmax())
    # A renamed level shows as one that is gone and one that is new, and the new one says more.
    if column.new_levels and parts[-2] >= parts[place] / 2:
        place = len(parts) - 2
    before, now = (percent(shares[place]) for shares in column.shift.shares)
    from_the_end = len(baseline.counts) - place
    if from_the_end == 1:
        return f"{now} of its cells are blank, against {before}."
    if isinstance(baseline, NumberBaseline):
        return _change_in_numbers(column, baseline)
    if from_the_end == 2:
        examples = quoted([clipped(each, _MOST_LETTERS) for each in column.new_levels[:3]])
        return f"{now} of its cells hold new levels, such as {examples}."
    level = "a rare level"
    if from_the_end > 3:
        level = f"'{clipped(baseline.levels[place], _MOST_LETTERS)}'"
    return f"{now} of its cells, against {before}, hold {level}."


def _change_in_numbers(column: ColumnDrift, baseline: NumberBaseline) -> str:
    if column.moments is None or not column.moments.counts[0]:
        return "all of its cells are blank."
    mean, deviation = column.moments.means[0], column.moments.deviations[0]
    if baseline.kind == "date":
        return f"its mean is {_day(mean)}, against {_day(baseline.mean)}."
    size, earlier = np.hypot(mean, deviation), np.hypot(baseline.mean, baseline.deviation)
    is_rescaled = max(size, earlier) > _OTHER_UNITS * min(size, earlier)
    return (
        f"its mean is {number(mean)} and its standard deviation {number(deviation)}, against "
        f"{number(baseline.mean)} and {number(baseline.deviation)}."
        + (" Has its unit changed?" if is_rescaled else "")
    )


def cell_counts(drift: Drift) -> str:
    blanks = sum(each.blanks for each in drift.columns)
    new = sum(each.rows_with_new_levels for each in drift.columns)
    return f"{counted(blanks, 'blank cell')}, {counted(new, 'cell')} with a new level"


def bin_names(baseline: NumberBaseline | LevelBaseline) -> list[str]:
    if isinstance(baseline, LevelBaseline):
        return [*baseline.common, "(rare levels)", "(new levels)", "(blank)"]
    if not baseline.cuts:
        return ["(filled)", "(blank)"]
    cuts = [
        _day(cut) if baseline.kind == "date" else number(cut, baseline.deviation or None)
        for cut in baseline.cuts
    ]
    between = map("{} to {}".format, cuts, cuts[1:], strict=False)
    return [f"below {cuts[0]}", *between, f"above {cuts[-1]}", "(blank)"]


def drift_table(drift: Drift, roster: Roster) -> pd.DataFrame:
    """A line per column, and then one per segment with the drift of all their shares."""
    threshold = drift.options.threshold
    columns = [
        {
            "subject": "column",
            "name": each.name,
            "drift": each.shift.index,
            "beyond_chance": each.shift.is_beyond_chance,
            "drifted": each.shift.reaches(threshold),
            "blanks": each.blanks,
            "new_levels": len(each.new_levels),
            "rows_with_new_levels": each.rows_with_new_levels,
        }
        for each in drift.columns
    ]
    segments = [
        {
            "subject": "segment",
            "name": roster.title(label),
            "drift": drift.segments.index,
            "beyond_chance": drift.segments.is_beyond_chance,
            "drifted": drift.segments_drifted,
            "share_in_training": before,
            "share": now,
        }
        for label, before, now in zip(
            [*range(len(roster.names)), NOISE], *drift.segments.shares, strict=True
        )
    ]
    return pd.DataFrame([*columns, *segments]).round(4)


def _day(days: float) -> str:
    return str(np.datetime64(round(days), "D"))

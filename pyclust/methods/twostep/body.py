"""The body of a table: its sample, less the stray rows that would bend a fit or take a cluster.

Strays are still labelled. Where they turn out to form a group, `rare.py` gives them a cluster.
"""

import math
from dataclasses import dataclass

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats
from pyclust.base.execution import workers
from pyclust.base.wording import counted
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.prepare.coding import CodedRows, Coding, NumberCoding
from pyclust.prepare.impute import typical_value
from pyclust.prepare.scale import Units
from pyclust.table.batches import Batches
from pyclust.table.distribution import Distribution
from pyclust.table.sample import Sample, draw_sample
from pyclust.table.summary import Summary

SMALLEST_GROUP = 6  # fewer rows than this are strays, however alike they are
_TAIL = 0.025  # cut off each end of a column to measure its span
_ANCHORS = 256
# A stray is this many times farther from company than nine rows in ten are, and at least this many
# spans away. A span is about four standard deviations.
_STRAY_RATIO = 2.5
_LEAST_STRAY_DISTANCE = 0.4
_FLOOR_RANGE = (0.0005, 0.1)  # as shares of a column's variance
_OUTLIER_DENSITY = 0.01  # relative to rows spread evenly over the body's whole space


@dataclass(frozen=True)
class Body:
    coding: Coding
    rows: CodedRows
    variance_floors: Floats
    level_shares: Floats
    # A row of the table counts for this much in the likelihood: a sample that stands for a million
    # rows is still only the evidence of a sample.
    evidence_per_row: float
    facts: list[str]

    @property
    def evidence(self) -> float:
        return float(self.rows.weights.sum() * self.evidence_per_row)

    @property
    def outlier_log_density(self) -> float:
        ranges = np.ptp(self.rows.numbers, axis=0)
        return math.log(_OUTLIER_DENSITY) - self.coding.log_volume(ranges)


def find_body(batches: Batches, options: TwoStepOptions) -> Body:
    summary = batches.summary
    sample = draw_sample(batches, options.sample_rows, options.seed)
    evidence_per_row = min(1.0, options.sample_rows / summary.total_rows)
    strays = _find_strays(sample, summary, evidence_per_row)
    if options.outliers:
        strays |= _beyond_fences(sample)
    if np.count_nonzero(~strays) < (options.given_count or 1):
        strays[:] = False

    facts = []
    if not sample.whole:
        facts.append(
            f"The clusters were fitted on a sample of {sample.table.rows:,} distinct rows. "
            "All rows were then labelled."
        )
    if strays.any():
        facts.append(
            f"{counted(int(strays.sum()), 'extreme row')} did not shape the main clusters."
        )

    kept = sample.where(~strays)
    coding = Coding.fit(kept, summary)
    # Values that are often tied get a higher floor, or a cluster would collapse onto the tie.
    ties = [
        each.filled(coding.numbers[name].fill).largest_tie
        for name, each in kept.distributions.items()
    ]
    floors = np.clip(ties, *_FLOOR_RANGE)
    return Body(
        coding, coding.apply(kept), floors, coding.level_shares(summary), evidence_per_row, facts
    )


def _find_strays(sample: Sample, summary: Summary, evidence_per_row: float) -> Flags:
    rows = sample.table.rows
    company = min(SMALLEST_GROUP, max(2, summary.total_rows // 12))
    if summary.total_rows < 10 or rows < 4 or not summary.numbers:
        return np.zeros(rows, dtype=bool)

    # Spans are the units here, because strays inflate a standard deviation.
    numbers = {}
    for name, distribution in sample.distributions.items():
        units = Units.robust(distribution, summary.numbers[name], _TAIL)
        fill = typical_value(distribution, summary.numbers[name])
        numbers[name] = NumberCoding(fill=fill, centre=units.centre, scale=units.scale)
    view = Coding(numbers=numbers, categories={}).view(sample.table)

    anchors = min(rows, _ANCHORS)
    rank = min(max(min(company, 3), math.ceil(company * anchors / rows)), anchors // 2)
    distances = _core.distances_to_anchors(view, anchors, rank, workers("Looking for stray rows"))
    usual = Distribution.of(distances, sample.weights).quantiles(0.9 if rows > 30 else 0.75)[0]
    limit = max(_STRAY_RATIO * usual, _LEAST_STRAY_DISTANCE)
    return (distances > limit) & (sample.weights * evidence_per_row < company)


def _beyond_fences(sample: Sample) -> Flags:
    """Rows that lie more than half a span outside the span of any column."""
    beyond = np.zeros(sample.table.rows, dtype=bool)
    for name, distribution in sample.distributions.items():
        low, high = (0, 0) if distribution.empty else distribution.quantiles(_TAIL, 1 - _TAIL)
        if high > low:
            beyond |= np.abs(sample.table.numbers[name].values - (low + high) / 2) > high - low
    return beyond

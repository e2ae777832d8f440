"""The cells of the segment-by-column grid."""

from dataclasses import dataclass

import numpy as np

from pyclust.base.arrays import Floats
from pyclust.explain.meaning import Meaning
from pyclust.explain.profiles import frequent_levels, share_of
from pyclust.explain.segment_sample import SegmentSample
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.report.formats import percent
from pyclust.report.phrases import deviation_text, mean_text
from pyclust.table.summary import Moments

_LEVELS_SHOWN = 6
_BINS, _TAIL = 20, 0.005
_STRIKING_DEVIATIONS, _STRIKING_SHARE = 0.5, 0.15
_LEAST_BLANK_SHARE = 0.1  # in some segment, for a number's blanks to get a line


@dataclass(frozen=True)
class Cell:
    text: str
    heights: Floats  # a number's histogram up to 1, or a level's share
    detail: str = ""
    is_striking: bool = False  # far from all rows


@dataclass(frozen=True)
class Line:
    label: str  # a level, or the range of a histogram
    is_histogram: bool
    overall: Cell
    segments: list[Cell]


def profile_lines(meaning: Meaning, name: str, labels: range) -> list[Line]:
    segments, overall = meaning.sample.segments, meaning.sample.overall
    if name in segments.categories:
        return _level_lines(meaning, name, labels)
    blanks = (segments.blanks(name) / np.maximum(segments.rows, 1))[labels]
    blank_line = _share_line(BLANK_LEVEL, blanks, overall.blanks(name)[0] / overall.total_rows)
    if meaning.sample.distributions[name].empty:
        return [blank_line]
    line = _number_line(meaning, name, labels)
    return [line, blank_line] if blanks.max() >= _LEAST_BLANK_SHARE else [line]


def _number_line(meaning: Meaning, name: str, labels: range) -> Line:
    sample = meaning.sample
    overall = sample.overall.numbers[name]
    centre, spread = overall.means[0], overall.deviations[0]
    low, high, cuts = _bins(sample, name)
    counts = sample.histograms(name, cuts)

    def cell(moments: Moments, group: int, rows: Floats) -> Cell:
        mean, heights = moments.means[group], rows / (rows.max() or 1)
        if not moments.counts[group]:
            return Cell("all blank", heights)
        return Cell(
            mean_text(meaning, name, mean),
            heights,
            deviation_text(meaning, name, moments.deviations[group]),
            abs(mean - centre) > _STRIKING_DEVIATIONS * spread,
        )

    ends = [mean_text(meaning, name, end, whole=not (low % 1 or high % 1)) for end in (low, high)]
    if name in meaning.words.dates:  # time runs from left to right
        ends, counts = ends[::-1], counts[:, ::-1]
    return Line(
        " to ".join(ends),
        True,
        cell(overall, 0, counts.sum(axis=0)),
        [cell(sample.segments.numbers[name], label, counts[label]) for label in labels],
    )


def _bins(sample: SegmentSample, name: str) -> tuple[float, float, Floats]:
    """The range that is drawn, and its cuts. The two outer bins also have what lies beyond."""
    spread = sample.distributions[name]
    (low, high), (least, most) = spread.quantiles(_TAIL, 1 - _TAIL), spread.values[[0, -1]]
    if low == high or most - least < 1.5 * (high - low):
        low, high = least, most
    if np.any(spread.values % 1) or high - low > 1e6:
        return low, high, np.linspace(low, high, _BINS + 1)[1:-1]
    # Whole numbers get whole bins, or some bins would hold more of them than others.
    low, high = np.floor(low), np.ceil(high)
    step = np.ceil((high - low + 1) / _BINS)
    return low, high, np.arange(low + step, high + 1, step) - 0.5


def _level_lines(meaning: Meaning, name: str, labels: range) -> list[Line]:
    """The levels whose shares differ most between the segments, the commonest first."""
    segments, overall = meaning.sample.segments, meaning.sample.overall
    levels, counts = frequent_levels(segments.categories[name])
    shares = counts[labels] / np.maximum(segments.rows[labels, None], 1)
    shown = np.sort(np.argsort(-np.ptp(shares, axis=0), kind="stable")[:_LEVELS_SHOWN])
    if len(levels) == 2:  # one says it all
        shown = np.array([0 if levels[0] == meaning.words.yes_level(name) else 1])
    return [
        _share_line(levels[level], shares[:, level], share_of(overall, name, [levels[level]]))
        for level in shown
    ]


def _share_line(level: str, shares: Floats, usual: float) -> Line:
    def cell(share: float) -> Cell:
        text = "<1%" if 0 < share < 0.01 else percent(share)
        return Cell(text, np.array([share]), "", abs(share - usual) > _STRIKING_SHARE)

    return Line(level, False, cell(usual), list(map(cell, shares)))


def outline(heights: Floats) -> str:
    """The SVG path of a histogram that is 30 high, and 1 wide per bin."""
    tops = (30 - np.ceil(30 * heights).astype(int)).tolist()
    return f"M0 30{''.join(f'V{top}h1' for top in tops)}V30z"

"""The cells of the segment-by-column grid."""

from dataclasses import dataclass

import numpy as np

from pyclust.explain.profiles import Profiles
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.report.formats import number, percent
from pyclust.table.summary import LevelCounts, Moments

_LEVELS_SHOWN = 4


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    contrast: float = 0  # from -1 (far below all rows) to 1 (far above)


@dataclass(frozen=True)
class Line:
    label: str
    overall: Cell
    segments: list[Cell]


def profile_lines(profiles: Profiles, name: str) -> list[Line]:
    if name in profiles.segments.numbers:
        return [_number_line(profiles.segments.numbers[name], profiles.overall.numbers[name])]
    return _level_lines(profiles.segments.categories[name], profiles.overall.categories[name])


def _number_line(segments: Moments, overall: Moments) -> Line:
    centre, spread = overall.means[0], overall.deviations[0]

    def cells(moments: Moments) -> list[Cell]:
        return [
            Cell(
                number(mean, spread),
                f"± {number(deviation, spread)}",
                np.clip((mean - centre) / (1.5 * spread), -1, 1) if spread else 0,
            )
            if count
            else Cell("all blank")
            for count, mean, deviation in zip(
                moments.counts, moments.means, moments.deviations, strict=True
            )
        ]

    return Line("mean", cells(overall)[0], cells(segments))


def _level_lines(segments: LevelCounts, overall: LevelCounts) -> list[Line]:
    """The levels whose shares differ most between the segments, the commonest first."""
    levels = [BLANK_LEVEL, *segments.levels]
    shares = segments.with_blanks / segments.with_blanks.sum(axis=1, keepdims=True)
    usual = overall.with_blanks[0] / overall.with_blanks.sum()
    present = np.flatnonzero(usual)
    telling = present[np.lexsort((-usual[present], -np.ptp(shares[:, present], axis=0)))]
    return [
        Line(
            levels[level],
            Cell(percent(usual[level])),
            [
                Cell(percent(share), contrast=np.clip(2 * (share - usual[level]), -1, 1))
                for share in shares[:, level]
            ],
        )
        for level in sorted(telling[:_LEVELS_SHOWN], key=lambda level: -usual[level])
    ]

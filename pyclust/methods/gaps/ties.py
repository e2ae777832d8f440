"""Spreading tied values out, because the steps between them are no gaps."""

import numpy as np

from pyclust.base.arrays import Floats, Integers

_MOST_PLAIN_VALUES, _LEAST_SPIKE, _LEAST_SPIKES = 8, 5, 4
_LONGEST_STEP, _LEAST_VALUES_COMPARED = 10, 24
# The mean of the lower nine tenths of the chi-squares by chance, and what each repeat adds to it.
_BY_CHANCE, _PER_REPEAT = 0.62, 0.35


def unheaped(values: Floats) -> Floats:
    """Where people favoured round numbers, all values are rounded to those."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    inner = counts[1:-1]
    spikes = distinct[1:-1][(inner >= _LEAST_SPIKE) & (inner > counts[:-2] + counts[2:])]
    if len(distinct) <= _MOST_PLAIN_VALUES or len(spikes) < _LEAST_SPIKES:
        return values
    spacing = np.median(np.diff(spikes))
    if len(np.unique(np.round((distinct - spikes[0]) / spacing))) < 3:
        return values
    return np.round((values - spikes[0]) / spacing) * spacing + spikes[0]


def spread(values: Floats, random: np.random.Generator) -> tuple[Floats, float]:
    """Each tied value becomes a uniform draw between the midpoints to its neighbours.

    Also returns how many rows are worth one independent draw.
    """
    filled = ~np.isnan(values)
    ordered = np.sort(values[filled])
    if np.all(ordered[1:] > ordered[:-1]) or ordered[0] == ordered[-1]:
        return values, 1
    distinct, places, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    steps = np.diff(distinct)
    if len(steps) > 1:  # a step far longer than both beside it is a gap, and is not filled
        beside = np.pad(steps, 1)
        steps = steps.clip(max=_LONGEST_STEP * np.maximum(beside[:-2], beside[2:]))
    reaches = np.pad(steps, 1, "edge") / 2
    lows, highs = distinct - reaches[:-1], distinct + reaches[1:]
    result = values.copy()
    draws = random.uniform(lows[places], highs[places])
    result[filled] = np.where(counts[places] > 1, draws, values[filled])
    return result, _overdispersion(counts, highs - lows)


def has_many_values(values: Floats) -> bool:
    return len(np.unique(values[:1000])) >= _LEAST_VALUES_COMPARED


def _overdispersion(counts: Integers, widths: Floats) -> float:
    """How much more the density varies between nearby values than chance would make it.

    Repeated rows do that, as after a join, and so do ratios of small counts.
    """
    if len(counts) < _LEAST_VALUES_COMPARED:
        return 1
    # Each value against the next but one on both sides, so that a slope cancels.
    totals = counts[:-4] + counts[2:-2] + counts[4:]
    shares = widths[2:-2] / (widths[:-4] + widths[2:-2] + widths[4:])
    variances = np.maximum(totals * shares * (1 - shares), 1e-9)
    chi_squares = np.sort((counts[2:-2] - totals * shares) ** 2 / variances)
    # The largest tenth may be spikes and real gaps.
    return 1 + max(0, float(chi_squares[: -len(counts) // 10].mean()) - _BY_CHANCE) / _PER_REPEAT

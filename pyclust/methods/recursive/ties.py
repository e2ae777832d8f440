"""Spreading tied values out, because the steps between them are no gaps."""

import numpy as np

from pyclust.base.arrays import Floats

_MOST_PLAIN_VALUES, _LEAST_SPIKE, _LEAST_SPIKES = 8, 5, 4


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


def spread(values: Floats, random: np.random.Generator) -> Floats:
    """Each tied value becomes a uniform draw between the midpoints to its neighbours."""
    filled = ~np.isnan(values)
    ordered = np.sort(values[filled])
    if np.all(ordered[1:] > ordered[:-1]) or ordered[0] == ordered[-1]:
        return values
    distinct, places, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    padded = np.pad(distinct, 1, "reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    result = values.copy()
    draws = random.uniform(edges[places], edges[places + 1])
    result[filled] = np.where(counts[places] > 1, draws, values[filled])
    return result

"""Round thresholds."""

import math
from itertools import count

import numpy as np

from pyclust.base.arrays import Floats

# New rows will fall a little further into a gap than the known ones, so its edges are avoided.
_MARGIN = 0.1
_HAIR = 0.01  # above the lower value, which stays below however it is stored
# Where values lie close, a rounder number is worth moving a few rows by a hair.
_MOVED_DEVIATIONS = 0.05


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from low to high. A last 5 counts as half a digit."""
    if low <= 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    for exponent in count(math.ceil(math.log10(max(-low, high))), -1):
        for step, power in ((1, exponent), (5, exponent - 1)):
            if not 10.0**power > abs(middle) * 1e-17:
                return high
            # Going through text gives 0.3, where multiplying gives 0.30000000000000004.
            nearest = float(f"{round(middle / 10.0**power / step) * step}e{power}")
            if low <= nearest <= high:
                return nearest
    raise AssertionError


def round_threshold(values: Floats, threshold: float, spare_rows: int) -> float:
    """Keeps each value on its side. In a continuum, up to `spare_rows` may change sides."""
    values = np.sort(values[~np.isnan(values)].astype(np.float64))
    below = int(values.searchsorted(threshold))
    if below in (0, len(values)):
        return threshold
    low, high = values[below - 1 : below + 1].tolist()
    reach = _MOVED_DEVIATIONS * float(np.std(values))
    if high - low < reach:
        moved = min(spare_rows, below - 1, len(values) - below - 1)
        low = max(low - reach, float(values[below - 1 - moved]))
        high = min(high + reach, float(values[below + moved]))
    else:
        low, high = low + _MARGIN * (high - low), high - _MARGIN * (high - low)
    result = roundest(low + _HAIR * (high - low), high)
    is_needless_fraction = result % 1 and not np.any(values % 1)
    return (
        float(math.ceil(result)) if is_needless_fraction else max(result, math.nextafter(low, high))
    )

"""The few columns that have a gap of their own. Among many others, no start would find it."""

import numpy as np

from pyclust.methods.gaps import ties
from pyclust.methods.gaps.continuum import Continuum
from pyclust.methods.gaps.measure import Measure
from pyclust.methods.twostep.body import Body
from pyclust.table.columns import Numbers

_ROWS_TESTED, _LEAST_SIDE_SHARE = 1024, 0.05
_MOST_PURITY = 0.7
_MOST_LEADING_SHARE = 0.25  # more than that lead anyway


def leading_columns(body: Body, seed: int) -> list[int]:
    """By their place among the numbers."""
    numbers = body.rows.numbers[:_ROWS_TESTED]
    rows, width = len(numbers), numbers.shape[1] + body.rows.slots.shape[1]
    least_rows = max(5, round(_LEAST_SIDE_SHARE * rows))
    if width * _MOST_LEADING_SHARE < 1:
        return []
    columns = {
        str(place): (Numbers(values), Measure(values, 0, is_logged=False, is_flag=False))
        for place, values in enumerate(np.ascontiguousarray(numbers.T, np.float64))
        if ties.has_many_values(values)
    }
    continuum = Continuum.of(columns, rows, least_rows, width, seed)
    purities = continuum.valleys(np.arange(rows, dtype=np.int32))[:, 0]
    leading = [int(name) for name, it in zip(columns, purities, strict=True) if it < _MOST_PURITY]
    return leading if len(leading) <= _MOST_LEADING_SHARE * width else []

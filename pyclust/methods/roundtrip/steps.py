"""Keeps a column that moves in steps, such as a count or a category, from parting rows by itself.

Once rows are so many that neighbours lie closer than one step, no edge crosses it, and each value
becomes a cluster. Shrinking the step to the usual distance of neighbours lets edges cross. A gap of
several steps, or a difference in several columns, still parts rows.
"""

import numpy as np

from pyclust.base.arrays import Floats
from pyclust.methods.neighbors.cloud import Cloud, Terms
from pyclust.methods.neighbors.search import Index
from pyclust.methods.neighbors.space import TableSpace
from pyclust.table.batches import Batches
from pyclust.table.sample import draw_sample

_LEAST_ROWS_PER_VALUE = 10
_PROBES, _MOST_RANK = 256, 200


def with_soft_steps(space: TableSpace, batches: Batches) -> TableSpace:
    """For a space that standardises each numeric column and weighs all columns alike."""
    if not space.numbers:
        return space
    sample = draw_sample(batches)
    # In deviations, and with the count of equally common values that would repeat as often.
    steps: dict[str, float] = dict.fromkeys(space.levels, 1.0)
    values = {name: _equivalents(batches.summary.categories[name].with_blanks) for name in steps}
    for name, column in sample.distributions.items():
        if 1 < len(column.values) <= sample.copies.sum() / _LEAST_ROWS_PER_VALUE:
            steps[name] = float(np.median(np.diff(column.values))) / space.numbers[name].scale
            values[name] = _equivalents(column.weights)

    # Where all numbers move in steps, the finest set the scale.
    finest = min(steps.get(name, 0) for name in space.numbers)
    fine = [name for name in space.numbers if steps.get(name, 0) <= 2 * finest]
    coarse = [name for name in steps if name not in fine]
    if not coarse:
        return space
    layers = np.exp(min(sum(np.log(values[name]) for name in coarse), np.log(_MOST_RANK / 2)))
    reach = max(_usual_distance(space, batches, fine, round(2 * layers)), 2 * finest)
    return space.shrunk({name: reach / steps[name] for name in coarse if 0 < reach < steps[name]})


def _equivalents(counts: Floats) -> float:
    return float(counts.sum() ** 2 / (counts**2).sum())


def _usual_distance(space: TableSpace, batches: Batches, names: list[str], rank: int) -> float:
    """To the neighbour of that rank, in deviations of the named columns alone."""
    whole = space.cloud(batches.whole())
    rows, _ = whole.distinct()
    places = [list(space.numbers).index(name) for name in names]
    points, width = np.ascontiguousarray(whole.points[rows][:, places], np.float64), len(names)
    terms, unit = None, 1.0
    if space.metric == "mixed":
        terms = Terms(ends=(0, width, width, width), weights=[1.0] * width, takes_root=False)
        unit = space.parts[0].column_weight
    found = Index(Cloud(points, terms)).nearest(
        points[:: len(rows) // _PROBES + 1], min(rank + 1, len(rows))
    )
    return float(np.median(found.distances[:, -1])) / unit

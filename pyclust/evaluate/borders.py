"""The borders between neighbouring segments, and what parts the segments at each."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree

from pyclust.base.arrays import Floats, Integers
from pyclust.evaluate.category_gaps import CategoryGaps
from pyclust.evaluate.number_gaps import NumberGaps
from pyclust.methods.clustering import NOISE, relabel
from pyclust.methods.gaps.continuum import Continuum
from pyclust.methods.gaps.measure import Measure
from pyclust.table.columns import Table

LEAST_ROWS = 5  # a smaller segment is a few stray rows, and has no borders
COLUMNS = ["cluster", "neighbor", "parting", "parted_by", "main_column"]
_NEIGHBORS_TESTED = 4


def find_borders(table: Table, labels: Integers, weights: Floats, seed: int) -> pd.DataFrame:
    """A line per pair of neighbours. `parting` runs from 0, for no sign of a gap, to 1.

    The rows are a sample. `weights` is as a specimen's.
    """
    is_tested = np.bincount(labels - NOISE, minlength=len(weights))[1:] >= LEAST_ROWS
    if len(tested := np.flatnonzero(is_tested)) < 2:
        return pd.DataFrame(columns=COLUMNS)
    labels = relabel(labels, np.where(is_tested, is_tested.cumsum() - 1, NOISE))

    measured = {
        name: (column, Measure.of(column, LEAST_ROWS, may_log=True))
        for name, column in table.numbers.items()
    }
    continuum = Continuum.of(measured, table.rows, LEAST_ROWS, len(tested), seed)
    numbers = NumberGaps.of(
        continuum, labels, weights[[*tested, NOISE]], np.random.default_rng(seed)
    )
    categories = CategoryGaps.of(
        {name: column.sorted().codes for name, column in table.categories.items()}
        | {name: each.codes for name, (_, each) in measured.items() if each.is_flag},
        dict(zip(continuum.names, continuum.centres, strict=True)),
        labels,
        len(tested),
        continuum.row_repeats,
    )

    lines = []
    for pair in _neighbors(numbers.divergences + categories.divergences):
        depth = numbers.depth(*pair)
        agreement = categories.agreement(*pair, numbers.scores(*pair))
        differences = (categories if agreement > depth else numbers).differences(*pair)
        cause = "categories" if agreement > depth else "numbers"
        main_column = max(differences, key=differences.__getitem__, default="")
        parting = max(depth, agreement)
        lines.append(
            (*tested[list(pair)], parting, *((cause, main_column) if parting else ("", "")))
        )
    return pd.DataFrame(lines, columns=COLUMNS)


def _neighbors(divergences: Floats) -> list[tuple[int, int]]:
    """Near pairs with no third segment between them (Gabriel's graph). They connect all."""
    is_near = np.argsort(np.argsort(divergences, kind="stable")) <= _NEIGHBORS_TESTED
    is_in_tree = minimum_spanning_tree(divergences + 1).toarray() > 0  # to SciPy, 0 is no edge
    is_near, is_in_tree = is_near | is_near.T, is_in_tree | is_in_tree.T
    return [
        (first, second)
        for first, second in np.argwhere(np.triu(is_near | is_in_tree, 1)).tolist()
        if is_in_tree[first, second]
        or (divergences[first] + divergences[second]).min() > 0.999 * divergences[first, second]
    ]

"""The borders between neighbouring segments, and what parts the segments at each.

They come as a line per pair of neighbours. `parting` runs from 0, for no sign of a gap, to 1.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.evaluate.category_gaps import CategoryGaps, without_bands
from pyclust.evaluate.graph_gaps import GraphGaps
from pyclust.evaluate.number_gaps import NumberGaps
from pyclust.methods.clustering import NOISE, relabel
from pyclust.methods.gaps.continuum import Continuum
from pyclust.methods.gaps.measure import Measure
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.table.columns import Numbers, Table

GAP, DIP = 0.5, 0.2  # the least parting of each
_LEAST_ROWS = 5  # a smaller segment is a few stray rows, and has no borders
_COLUMNS = ["cluster", "neighbor", "parting", "parted_by", "main_column"]
_NEIGHBORS_TESTED = 4
_LEAST_SIDE_SHARE = 0.05


def borders_in_table(table: Table, labels: Integers, weights: Floats, seed: int) -> pd.DataFrame:
    """The rows are a sample, and `weights` is as a specimen's."""
    tested, labels = _large_enough(labels)
    if (count := len(tested)) < 2:
        return pd.DataFrame(columns=_COLUMNS)
    measured = _measured(table)
    continuum = Continuum.of(measured, table.rows, _LEAST_ROWS, count, seed)
    numbers = NumberGaps.of(
        continuum, labels, weights[[*tested, NOISE]], np.random.default_rng(seed)
    )
    codes = {name: column.sorted().codes for name, column in table.categories.items()}
    codes |= {name: each.codes for name, (_, each) in measured.items() if each.is_flag}
    categories = CategoryGaps.of(
        without_bands(codes, [column.values for column in table.numbers.values()]),
        dict(zip(continuum.names, continuum.centres, strict=True)),
        labels,
        count,
        continuum.row_repeats,
    )

    lines = {}
    for pair in _neighbors(numbers.divergences + categories.divergences):
        depth, agreement = numbers.depth(*pair), categories.agreement(*pair, numbers.scores(*pair))
        if agreement > depth:
            lines[pair] = agreement, "categories", _largest(categories.differences(*pair))
        else:
            lines[pair] = depth, "numbers", _largest(numbers.differences(*pair))
    if doubtful := [pair for pair, (parting, *_) in lines.items() if parting < GAP]:
        rows = numbers.is_plain
        graph = GraphGaps.of(Cloud(numbers.points[rows]), labels[rows], count)
        lines |= {pair: (GAP, "graph", "") for pair in doubtful if graph.parts(*pair)}
    return _table(lines, tested)


def borders_in_cloud(cloud: Cloud, labels: Integers) -> pd.DataFrame:
    """Without columns there is only the graph. The least parted pairs connect all."""
    tested, labels = _large_enough(labels)
    if len(tested) < 2:
        return pd.DataFrame(columns=_COLUMNS)
    graph = GraphGaps.of(cloud, labels, len(tested))
    partings = np.zeros((len(tested),) * 2)
    for pair in combinations(range(len(tested)), 2):
        partings[pair] = GAP * graph.parts(*pair)
    pairs = np.argwhere(_spanning_tree(partings + partings.T)).tolist()
    return _table({(a, b): (partings[a, b], "graph", "") for a, b in pairs if a < b}, tested)


def column_with_gap(table: Table, seed: int) -> str | None:
    """The one with the deepest, if any column parts the rows by itself."""
    least_rows = max(_LEAST_ROWS, round(_LEAST_SIDE_SHARE * table.rows))
    continuum = Continuum.of(_measured(table), table.rows, least_rows, len(table.columns), seed)
    depths = 1 - continuum.valleys(np.arange(table.rows, dtype=np.int32))[:, 0]
    return continuum.names[depths.argmax()] if depths.max(initial=0) >= GAP else None


def _measured(table: Table) -> dict[str, tuple[Numbers, Measure]]:
    return {
        name: (column, Measure.of(column, _LEAST_ROWS, may_log=True))
        for name, column in table.numbers.items()
    }


def _large_enough(labels: Integers) -> tuple[Integers, Integers]:
    """Those segments, and labels that number only them."""
    is_large = np.bincount(labels - NOISE)[1:] >= _LEAST_ROWS
    return np.flatnonzero(is_large), relabel(
        labels, np.where(is_large, is_large.cumsum() - 1, NOISE)
    )


def _neighbors(divergences: Floats) -> list[tuple[int, int]]:
    """Near pairs with no third segment between them (Gabriel's graph). They connect all."""
    is_near = np.argsort(np.argsort(divergences, kind="stable")) <= _NEIGHBORS_TESTED
    is_in_tree = _spanning_tree(divergences)
    return [
        (first, second)
        for first, second in np.argwhere(np.triu(is_near | is_near.T | is_in_tree, 1)).tolist()
        if is_in_tree[first, second]
        or (divergences[first] + divergences[second]).min() > 0.999 * divergences[first, second]
    ]


def _spanning_tree(lengths: Floats) -> Flags:
    tree = minimum_spanning_tree(lengths + 1).toarray()  # to SciPy, 0 is no edge
    return tree + tree.T > 0


def _largest(differences: dict[str, float]) -> str:
    return max(differences, key=differences.__getitem__, default="")


def _table(lines: dict[tuple[int, int], tuple[float, str, str]], tested: Integers) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (*tested[list(pair)], float(parting), *(cause if parting else ("", "")))
            for pair, (parting, *cause) in lines.items()
        ],
        columns=_COLUMNS,
    )

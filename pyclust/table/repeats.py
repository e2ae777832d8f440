"""Columns that say much the same as each other, judged on the sample."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pyclust.base.arrays import Floats, Integers
from pyclust.table.names import name_order
from pyclust.table.sample import Sample

Pair = tuple[str, str]

NEAR_COPY = 0.99  # a correlation
STRONG_ASSOCIATION = 0.7  # a Cramér's V
_MOST_CATEGORIES_PAIRED = 200


def chi_square(counts: Floats) -> tuple[float, int]:
    """Pearson's statistic for a table of counts, and its degrees of freedom."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(((counts - expected) ** 2 / expected).sum()), freedom


def correlated(sample: Sample, least: float, groups: Integers | None = None) -> Iterator[Pair]:
    """Pairs of numeric columns, by their correlation overall or inside the groups."""
    numbers = sample.table.numbers
    if len(numbers) < 2:
        return
    groups = np.zeros(sample.table.rows, int) if groups is None else groups - groups.min()
    matrix = np.array([_centred(each.values, groups, sample.weights) for each in numbers.values()])
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    matrix /= np.where(lengths > 0, lengths, 1)
    strong = np.abs(matrix @ matrix.T).round(9) >= least
    names = list(numbers)
    yield from ((names[first], names[second]) for first, second in np.argwhere(np.triu(strong, 1)))


def associated(sample: Sample, least: float) -> Iterator[Pair]:
    """Pairs of categorical columns, by Cramér's V."""
    columns = list(sample.table.categories.items())[:_MOST_CATEGORIES_PAIRED]
    codes = {name: np.unique(each.codes, return_inverse=True)[1] for name, each in columns}
    rows = float(sample.weights.sum())
    for first, second in combinations(codes, 2):
        shape = (int(codes[first].max()) + 1, int(codes[second].max()) + 1)
        # With few rows per cell, any two columns look associated.
        if min(shape) < 2 or shape[0] * shape[1] > min(rows / 2, 1e5):
            continue
        cells = codes[first] * shape[1] + codes[second]
        counts = np.bincount(cells, sample.weights, shape[0] * shape[1]).astype(np.float64)
        statistic, _ = chi_square(counts.reshape(shape))
        if round(statistic / rows / (min(shape) - 1), 9) >= least**2:
            yield first, second


def families(pairs: Iterable[Pair]) -> list[list[str]]:
    """The sets of columns that the pairs connect."""
    connected = DisjointSet()
    for first, second in pairs:
        connected.add(first)
        connected.add(second)
        connected.merge(first, second)
    return sorted(sorted(family, key=name_order) for family in connected.subsets())


def _centred(values: Floats, groups: Integers, weights: Floats) -> Floats:
    """Weighted deviations from each group's mean, and 0 for blanks."""
    weights = np.where(np.isnan(values), 0, weights)
    values = np.nan_to_num(values.astype(np.float64))
    means = np.bincount(groups, weights * values) / np.maximum(np.bincount(groups, weights), 1e-9)
    deviations = values - means[groups]
    deviations[np.abs(deviations) <= 1e-12 * np.abs(values)] = 0  # rounding in a constant group
    return deviations * np.sqrt(weights)

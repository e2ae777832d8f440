"""Warnings about tables that strain a method's assumptions."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pyclust.base.arrays import Floats, Integers
from pyclust.base.wording import counted, listed, quoted
from pyclust.methods.clustering import Model
from pyclust.methods.importance import chi_square
from pyclust.table.batches import Batches
from pyclust.table.columns import Categories
from pyclust.table.sample import Sample, draw_sample
from pyclust.table.summary import Summary

if TYPE_CHECKING:
    from pyclust.methods.estimator import Clusterer

_STRONG_CORRELATION = 0.8  # inside the clusters
_NEAR_COPY = 0.99  # the correlation over all rows
_STRONG_ASSOCIATION = 0.7  # Cramér's V
_HEAVY_SKEW = 2
_MANY_LEVELS = 20
_RARE_LEVEL_ROWS = 50
_ROWS_PER_COLUMN = 10
_MOST_COLUMNS_PAIRED = 60  # the most important ones, as pairs grow with the square


def check_assumptions(estimator: "Clusterer", X: Any) -> list[str]:
    """Plain warnings about the table X that `estimator` was fitted on."""
    batches = Batches([estimator.input_table(X)])
    return assumption_warnings(batches, estimator.model_, list(estimator.importance_.index))


def assumption_warnings(batches: Batches, model: Model, by_importance: Sequence[str]) -> list[str]:
    sample = draw_sample(batches)
    labels = model.assign(sample.table).labels
    paired = sample.table.select(by_importance[:_MOST_COLUMNS_PAIRED])
    numbers = {name: column.values for name, column in paired.numbers.items()}
    pairs = [
        *_correlated(numbers, labels, sample.weights),
        *_associated(paired.categories, sample.weights),
    ]
    return [*_repeats(pairs), *_skew(sample), *_levels(batches.summary), *_size(batches.summary)]


def _correlated(
    numbers: dict[str, Floats], labels: Integers, weights: Floats
) -> Iterator[tuple[str, str]]:
    if len(numbers) < 2:
        return
    # Clusters make columns correlate by themselves, so most of the judging is done inside them.
    inside = _correlations([_centred(each, labels + 1, weights) for each in numbers.values()])
    overall = _correlations([_centred(each, labels * 0, weights) for each in numbers.values()])
    strong = (inside >= _STRONG_CORRELATION) | (overall >= _NEAR_COPY)
    names = list(numbers)
    yield from ((names[first], names[second]) for first, second in np.argwhere(np.triu(strong, 1)))


def _centred(values: Floats, groups: Integers, weights: Floats) -> Floats:
    """Weighted deviations from each group's mean, and 0 for blanks."""
    weights = np.where(np.isnan(values), 0, weights)
    values = np.nan_to_num(values)
    means = np.bincount(groups, weights * values) / np.maximum(np.bincount(groups, weights), 1e-9)
    deviations = values - means[groups]
    deviations[np.abs(deviations) <= 1e-12 * np.abs(values)] = 0  # rounding in a constant group
    return deviations * np.sqrt(weights)


def _correlations(columns: list[Floats]) -> Floats:
    matrix = np.array(columns)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    matrix /= np.where(lengths > 0, lengths, 1)
    return np.abs(matrix @ matrix.T)


def _associated(categories: dict[str, Categories], weights: Floats) -> Iterator[tuple[str, str]]:
    codes = {
        name: np.unique(each.codes, return_inverse=True)[1] for name, each in categories.items()
    }
    for first, second in combinations(codes, 2):
        shape = (codes[first].max() + 1, codes[second].max() + 1)
        # With few rows per cell, any two columns look associated.
        if min(shape) < 2 or shape[0] * shape[1] > min(weights.sum() / 2, 1e5):
            continue
        cells = np.ravel_multi_index((codes[first], codes[second]), shape)
        counts = np.bincount(cells, weights, shape[0] * shape[1]).astype(np.float64)
        statistic, _ = chi_square(counts.reshape(shape))
        if statistic / weights.sum() / (min(shape) - 1) >= _STRONG_ASSOCIATION**2:
            yield first, second


def _repeats(pairs: list[tuple[str, str]]) -> Iterator[str]:
    families = DisjointSet(name for pair in pairs for name in pair)
    for pair in pairs:
        families.merge(*pair)
    for family in sorted(map(sorted, families.subsets())):
        yield (
            f"Columns {quoted(family, most=8)} are strongly correlated, so what they share may "
            "count more than once. Consider keeping only one."
        )


def _skew(sample: Sample) -> Iterator[str]:
    skewed = [
        name for name, each in sample.distributions.items() if abs(each.skewness) > _HEAVY_SKEW
    ]
    if skewed:
        yield (
            f"Heavily skewed: {quoted(skewed)}. A long tail can become a segment of its own; "
            "consider a logarithm."
        )


def _levels(summary: Summary) -> Iterator[str]:
    categories = summary.categories
    if many := [name for name, each in categories.items() if each.distinct > _MANY_LEVELS]:
        yield (
            f"More than {_MANY_LEVELS} levels: {quoted(many)}. They can outweigh the numeric "
            "columns; consider grouping them."
        )
    rare = {
        name: np.count_nonzero((each.counts > 0) & (each.counts < _RARE_LEVEL_ROWS))
        for name, each in categories.items()
    }
    if places := [f"{count} in '{name}'" for name, count in rare.items() if count]:
        yield (
            f"Levels with under {_RARE_LEVEL_ROWS} rows: {listed(places)}. Their shares in a "
            "segment are uncertain."
        )


def _size(summary: Summary) -> Iterator[str]:
    columns = len(summary.numbers) + len(summary.categories)
    if summary.total_rows < _ROWS_PER_COLUMN * columns:
        yield (
            f"The table has only {counted(summary.total_rows, 'row')} for "
            f"{counted(columns, 'column')}. With under {_ROWS_PER_COLUMN} rows per column, "
            "segments can be chance."
        )

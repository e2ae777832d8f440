"""Warnings about tables that strain a method's assumptions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyclust.base.wording import counted, listed, quoted
from pyclust.methods.clustering import Model
from pyclust.table.batches import Batches
from pyclust.table.repeats import NEAR_COPY, STRONG_ASSOCIATION, associated, correlated, families
from pyclust.table.sample import Sample, draw_sample
from pyclust.table.summary import Summary

if TYPE_CHECKING:
    from pyclust.methods.estimator import Clusterer

_STRONG_CORRELATION = 0.8  # inside the clusters
_HEAVY_SKEW = 2
_MANY_LEVELS = 20
_RARE_LEVEL_ROWS = 50
_ROWS_PER_COLUMN = 10
_MOST_COLUMNS_PAIRED = 60  # the most important ones, as pairs grow with the square


def check_assumptions(estimator: Clusterer, X: Any) -> list[str]:
    """Plain warnings about the table X that `estimator` was fitted on."""
    batches = Batches([estimator.input_table(X)])
    return assumption_warnings(batches, estimator.model_, list(estimator.importance_.index))


def assumption_warnings(batches: Batches, model: Model, by_importance: Sequence[str]) -> list[str]:
    sample = draw_sample(batches)
    labels = model.assign(sample.table).labels
    paired = replace(sample, table=sample.table.select(by_importance[:_MOST_COLUMNS_PAIRED]))
    pairs = [
        # Clusters make columns correlate by themselves, so most of the judging is done inside them.
        *correlated(paired, _STRONG_CORRELATION, labels),
        *correlated(paired, NEAR_COPY),
        *associated(paired, STRONG_ASSOCIATION),
    ]
    repeats = [
        f"Columns {quoted(family, most=8)} are strongly correlated, so what they share may count "
        "more than once. Consider keeping only one."
        for family in families(pairs)
    ]
    return [*repeats, *_skew(sample), *_levels(batches.summary), *_size(batches.summary)]


def _skew(sample: Sample) -> Iterator[str]:
    skewed = [
        name for name, each in sample.distributions.items() if abs(each.skewness) > _HEAVY_SKEW
    ]
    if skewed:
        yield (
            f"Heavily skewed: {quoted(skewed)}. A long tail can become a segment of its own; "
            "consider a log or yeo_johnson step."
        )


def _levels(summary: Summary) -> Iterator[str]:
    categories = summary.categories
    if many := [name for name, each in categories.items() if each.distinct > _MANY_LEVELS]:
        yield (
            f"More than {_MANY_LEVELS} levels: {quoted(many)}. They can outweigh the numeric "
            "columns; consider a pool step."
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

"""One plain sample of several tables that have the same rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pyclust.base.arrays import Integers
from pyclust.base.per_batch import PATTERN
from pyclust.table.batches import Batches, Labels, group_sizes
from pyclust.table.columns import Column, Numbers, Table, stack
from pyclust.table.distribution import repeats_for
from pyclust.table.sample import draw_sample

_LABEL = "label"
_MOST_SMALL_GROUPS = 100


def draw_together(parts: Sequence[Batches], size: int, seed: int) -> list[Table]:
    """Without weights and in random order, so that its first rows are a sample too."""
    joined, names = _joined(parts)
    return _parted(_plain_sample(joined, size, seed), names)


def draw_labelled(
    parts: Sequence[Batches], labels: Labels, size: int, seed: int, least_rows: int
) -> tuple[list[Table], Integers]:
    """The same with the rows' labels, from -1 up.

    A label that would get under `least_rows` gets about so many, if it has them.
    """
    joined, names = _joined(parts)
    joined = joined.map(lambda table, own: table.with_columns({_LABEL: Numbers(own)}), labels)
    joined.rows = parts[0].rows
    sample = _plain_sample(joined, size, seed)

    sizes = group_sizes(labels, labels.derive(lambda it: it.max(initial=0)).merged(max) + 1)
    small = np.flatnonzero(sizes * size / joined.rows < np.minimum(sizes, least_rows))
    small = small[np.argsort(-sizes[small], kind="stable")[:_MOST_SMALL_GROUPS]]
    if len(small):
        rare = Batches(joined.tables.derive(partial(_with_labels, labels=small)).kept())
        samples = [_with_labels(sample, small, invert=True)]
        for label in small[:, None]:
            members = rare.map(partial(_with_labels, labels=label))
            samples.append(_plain_sample(members, least_rows, seed))
        sample = stack(samples)
        sample = sample.take(np.random.default_rng(seed).permutation(sample.rows))
    return _parted(sample, names), sample.numbers[_LABEL].values


def _plain_sample(batches: Batches, size: int, seed: int) -> Table:
    sample = draw_sample(batches, size, seed)
    rows = np.arange(sample.table.rows).repeat(repeats_for(sample.weights, size))
    return sample.table.take(np.random.default_rng(seed).permutation(rows))


def _with_labels(table: Table, labels: Integers, *, invert: bool = False) -> Table:
    return table.take(np.flatnonzero(np.isin(table.numbers[_LABEL].values, labels, invert=invert)))


def _joined(parts: Sequence[Batches]) -> tuple[Batches, list[dict[str, str]]]:
    """The parts side by side, and what their columns are called there. Shared ones occur once."""
    homes: dict[int, str] = {}
    made: dict[int, Any] = {}
    patterns = [batches.tables.at(PATTERN, made) for batches in parts]
    names = [
        {name: homes.setdefault(id(each), f"{part} {name}") for name, each in table.columns.items()}
        for part, table in enumerate(patterns)
    ]

    def side_by_side(*tables: Table) -> Table:
        columns: dict[str, Column] = {}
        for table, renaming in zip(tables, names, strict=True):
            columns |= {home: table.columns[name] for name, home in renaming.items()}
        return Table(columns, tables[0].rows)

    joined = Batches(parts[0].tables.derive(side_by_side, *(each.tables for each in parts[1:])))
    joined.rows = parts[0].rows
    return joined, names


def _parted(table: Table, names: list[dict[str, str]]) -> list[Table]:
    return [
        Table({name: table.columns[home] for name, home in each.items()}, table.rows)
        for each in names
    ]

"""Classic mode's first step: the CF-tree, which takes in one batch after another."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from pyclust import _core
from pyclust.base.execution import workers
from pyclust.methods.twostep.clusters import ClusterFeatures
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.prepare.coding import Coding, NumberCoding
from pyclust.prepare.impute import typical_value
from pyclust.prepare.scale import unseen_deviation
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.sample import draw_sample
from pyclust.table.summary import Moments, Summary

_NOISE_SHARE = 0.25  # of the largest entry


@dataclass(frozen=True)
class Tree:
    summary: Summary  # of all rows that the tree has taken in
    coding: Coding
    entries: ClusterFeatures
    noise: ClusterFeatures
    threshold: float

    @classmethod
    def grow(cls, batches: Batches, options: TwoStepOptions, before: Self | None = None) -> Self:
        summary = before.summary.merge(batches.summary) if before else batches.summary
        coding = _fit_coding(summary, _fills(batches, options, before))
        if before:
            entries = _recoded(before.entries, before.coding, coding)
            noise = _recoded(before.noise, before.coding, coding)
        else:
            entries = noise = _no_features(coding)
        start = cls(summary, coding, entries, noise, (before or options).threshold)
        return batches.tables.accumulated(lambda: start, partial(cls._with_rows, options=options))

    def _with_rows(self, table: Table, options: TwoStepOptions) -> Self:
        limits = _core.TreeOptions(
            branching=options.branching,
            levels=options.levels,
            most_entries=options.tree_entries,
            threshold=self.threshold,
            noise_share=_NOISE_SHARE if options.outliers else 0,
        )
        entry_fields, noise_fields, threshold = _core.grow_tree(
            self.coding.view(table),
            self.entries,
            self.noise,
            options.distance == "euclidean",
            limits,
            workers("Growing the CF-tree"),
        )
        entries, noise = ClusterFeatures(**entry_fields), ClusterFeatures(**noise_fields)
        return replace(self, entries=entries, noise=noise, threshold=threshold)


def _fills(batches: Batches, options: TwoStepOptions, before: Tree | None) -> dict[str, float]:
    """What blanks become. A fill stays once it is set, as earlier rows are in the tree with it."""
    numbers = batches.summary.numbers
    if options.missing == "drop":  # the fills then only keep the scores of dropped rows finite
        return {name: float(moments.means[0]) for name, moments in numbers.items()}
    if before:
        return {name: column.fill for name, column in before.coding.numbers.items()}
    distributions = draw_sample(batches, options.sample_rows, options.seed).distributions
    return {name: typical_value(distributions[name], numbers[name]) for name in numbers}


def _fit_coding(summary: Summary, fills: dict[str, float]) -> Coding:
    """Standardises by all rows, as SPSS does, with the blanks filled."""
    numbers = {}
    for name, moments in summary.numbers.items():
        fill = np.array([fills[name]])
        filled = moments.merge(Moments(summary.blanks(name), fill, np.zeros(1), fill, fill))
        varies = moments.minima[0] < moments.maxima[0]
        scale = (varies and filled.deviations[0]) or unseen_deviation(moments)
        numbers[name] = NumberCoding(fill=fills[name], centre=filled.means[0], scale=scale)
    return Coding.of(numbers, summary)


def _no_features(coding: Coding) -> ClusterFeatures:
    numbers = np.empty((0, len(coding.numbers)))
    return ClusterFeatures(
        counts=np.empty(0),
        means=numbers,
        squared_deviations=numbers,
        level_counts=np.empty((0, coding.slot_count)),
    )


def _recoded(features: ClusterFeatures, old: Coding, new: Coding) -> ClusterFeatures:
    """The same features under a coding that has seen more rows, and perhaps more levels."""
    targets = []
    slots = new.slots({name: column.levels for name, column in old.categories.items()})
    for (name, column), (blank, *levels) in zip(old.categories.items(), slots, strict=True):
        pool = new.first_slots[name] + new.categories[name].size - 1
        targets += levels + [blank] * column.has_blank + [pool] * column.has_pool
    level_counts = np.zeros((features.size, new.slot_count))
    np.add.at(level_counts.T, np.array(targets, dtype=np.intp), features.level_counts.T)

    stretch = old.scales / new.scales
    return features.replace(
        means=features.means * stretch + (old.centres - new.centres) / new.scales,
        squared_deviations=features.squared_deviations * stretch**2,
        level_counts=level_counts,
    )

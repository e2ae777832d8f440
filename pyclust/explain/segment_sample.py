"""A sample of the rows in which small segments show too, whatever the order of the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.clustering import NOISE
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Table
from pyclust.table.distribution import Distribution
from pyclust.table.joint_sample import draw_labelled
from pyclust.table.summary import Summary

_LEAST_ROWS, _MOST_ROWS, _MOST_CELLS = 4000, 20_000, 500_000
_LEAST_SEGMENT_ROWS = 100


@dataclass(frozen=True)
class SegmentSample:
    table: Table  # in random order
    labels: Integers
    segments: Summary  # of all rows, with a group per segment
    overall: Summary  # of all rows, assigned or not

    @classmethod
    def draw(cls, batches: Batches, labels: Labels, segments: Summary, overall: Summary) -> Self:
        table = Table({}, 0)
        sampled: Integers = np.empty(0, np.int32)
        if width := len(batches.kinds):
            size = int(np.clip(_MOST_CELLS // width, _LEAST_ROWS, _MOST_ROWS))
            least = min(_LEAST_SEGMENT_ROWS, size // len(segments.rows))
            [table], sampled = draw_labelled([batches], labels, size, 0, least)
        return cls(table, sampled, segments, overall)

    @property
    def is_whole(self) -> bool:
        return self.table.rows in (0, self.overall.total_rows)

    @cached_property
    def members(self) -> list[Integers]:
        """By label, its rows here."""
        return [np.flatnonzero(self.labels == label) for label in range(len(self.segments.rows))]

    @cached_property
    def weights(self) -> Floats:
        """How many rows each one stands for."""
        sizes = np.append(self.overall.total_rows - self.segments.total_rows, self.segments.rows)
        groups = self.labels - NOISE
        return sizes[groups] / np.bincount(groups)[groups]

    def values(self, name: str) -> Floats:
        return self.table.numbers[name].values.astype(np.float64)

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        return {
            name: Distribution.of(self.values(name), self.weights) for name in self.table.numbers
        }

    def histograms(self, name: str, cuts: Floats) -> Floats:
        """Per segment, and last for the unassigned, the estimated rows between the cuts.

        A value on a cut lies below it, and blanks are left out.
        """
        values = self.values(name)
        shape = len(self.segments.rows) + 1, len(cuts) + 1
        cells = self.labels.astype(np.intp) % shape[0] * shape[1] + cuts.searchsorted(values)
        rows = np.bincount(cells, self.weights * ~np.isnan(values), np.prod(shape))
        return rows.astype(np.float64).reshape(shape)

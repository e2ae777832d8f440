"""Whether the graph of neighbours parts two segments. It sees gaps that are not straight."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.evaluate.overlap import crossed
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.roundtrip.method import RoundTripMethod

_LEAST_SHARE_APART = 0.9
_LEAST_SHARE_IN_GROUPS = 0.5  # of a segment; the rest is noise to the graph


@dataclass(frozen=True)
class GraphGaps:
    counts: Floats  # segments x the graph's dense groups, after a column for its noise

    @classmethod
    def of(cls, cloud: Cloud, labels: Integers, count: int) -> Self:
        """The graph knows nothing of the labels, or of how many groups are wanted."""
        counts = np.zeros((count, 1))
        if cloud.points.size and cloud.rows > 1:
            method = RoundTripMethod(refine=False).resolved()
            space = TableSpace(metric="euclidean", parts=[], numbers={}, levels={})
            groups = method.cluster_points(space, method.neighborhoods(cloud)).labels
            shared = crossed(labels, groups).toarray()[1:]
            counts = np.pad(shared, ((0, count - len(shared)), (0, 0)))
        return cls(counts)

    def parts(self, first: int, second: int) -> bool:
        counts = self.counts[[first, second]]
        in_groups = counts[:, 1:].sum(axis=1)
        if (in_groups <= _LEAST_SHARE_IN_GROUPS * counts.sum(axis=1)).any():
            return False
        overlap = (counts[:, 1:] / in_groups[:, None]).min(axis=0).sum()
        return bool(1 - overlap >= _LEAST_SHARE_APART)

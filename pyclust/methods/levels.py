"""Levels: ever coarser groups of a method's finest clusters."""

import numpy as np

from pyclust.base.arrays import Integers
from pyclust.base.records import Array, Record
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.hierarchy import Hierarchy, stack_layers


class Levels(Record):
    groups: Array  # levels x clusters, finest first
    scales: Array  # per level, how far apart its groups are, in the method's own terms

    def of(self, clusters: Integers) -> Integers:
        """Rows x levels."""
        noise = np.full(len(self.groups), NOISE)
        return np.vstack([self.groups.T, noise]).astype(np.int32)[clusters]

    def hierarchy(self, clusters: Integers, copies: Integers | None = None) -> Hierarchy:
        layers = zip(self.scales[::-1], self.of(clusters).T[::-1], strict=True)
        return stack_layers(layers, copies=copies)

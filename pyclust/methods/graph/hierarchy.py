"""Groups of rows inside groups of rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.methods.graph.components import linked, strong_components
from pyclust.methods.graph.cores import peel
from pyclust.methods.graph.graphs import Graph, Graphs, sources_of

NO_GROUP = -1
_USUAL_KS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
# Each K costs as much as its edges.
_FEWER_KS, _MOST_NODES_FOR_ALL_KS = (1, 2, 3, 5, 10), 100_000

Layer = tuple[float, Integers]  # its scale, and a label per row; negative for rows outside it


@dataclass(frozen=True)
class Hierarchy:
    """`table` has each group's id, parent (-1 at the top), scale and size in rows.
    `leaves` has the innermost group of each row, or -1."""

    table: pd.DataFrame
    leaves: Integers

    def members(self, group: int) -> Integers:
        """The rows of a group, those of the groups inside it included."""
        parents = self.table["parent"].to_numpy()
        inside = np.append(np.arange(len(parents)) == range(len(parents))[group], False)
        while (below := inside[parents] & ~inside[:-1]).any():
            inside[:-1] |= below
        return np.flatnonzero(inside[self.leaves])

    def innermost_holding(self, rows: Integers) -> int:
        """The smallest group that holds all of the rows, or -1."""
        parents, groups = self.table["parent"].to_numpy(), set(self.leaves[rows].tolist())
        # A group comes after its parent, so the last one cannot hold any of the others.
        while len(groups) > 1:
            groups.remove(last := max(groups))
            groups.add(int(parents[last]))
        return groups.pop()


def stack_layers(
    layers: Iterable[Layer], min_size: int = 1, copies: Integers | None = None
) -> Hierarchy:
    """From layers that nest, the outermost first. Smaller groups than `min_size` are left out.

    With `copies`, each row stands for so many.
    """
    tables: list[pd.DataFrame] = []
    leaves, count = np.empty(0, np.int32), 0
    for scale, labels in layers:
        if not tables:
            leaves = np.full(len(labels), NO_GROUP, np.int32)
        shifted = np.maximum(labels + 1, 0)
        sizes = np.bincount(shifted, copies).astype(np.int64, copy=False)
        sizes[0] = 0
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= min_size)]
        ids, parents = np.full((2, len(sizes)), NO_GROUP, np.int32)
        ids[kept], parents[shifted] = count + np.arange(len(kept)), leaves
        groups = {"id": ids[kept], "parent": parents[kept], "scale": scale, "size": sizes[kept]}
        tables.append(pd.DataFrame(groups))
        leaves, count = np.maximum(leaves, ids[shifted]), count + len(kept)
    return Hierarchy(pd.concat(tables, ignore_index=True), leaves)


def rising_ks(graphs: Graphs, ks: Iterable[int] | None) -> list[int]:
    """The given ones, or a choice from 1 up that has the graphs' own."""
    if ks is not None and graphs.most_k:
        return sorted(set(ks))
    own = graphs.k or graphs.most_k
    usual = (
        _USUAL_KS if graphs.size <= _MOST_NODES_FOR_ALL_KS else [k for k in _FEWER_KS if k < own]
    )
    return sorted({min(k, graphs.most_k) for k in (*usual, own)} - {0})


def core_hierarchy(graphs: Graphs, k: int | None = None, min_size: int = 1) -> Hierarchy:
    """Each connected part of each c-core of the round trips, under the part of the core one lower
    that holds it. The scale is c."""
    layers = [(core, labels[graphs.nodes]) for core, labels in _core_layers(graphs.round_trip(k))]
    return stack_layers(layers[::-1], min_size)


def scale_hierarchy(
    graphs: Graphs, ks: Sequence[int] | None = None, core: int | None = None, min_size: int = 1
) -> Hierarchy:
    """The strong components at each K, under the one that holds them at the next. The scale is K.

    With `core`, they are the connected parts of that core of the round trips.
    """

    def labels_at(k: int) -> Integers:
        if core is None:
            return strong_components(graphs.out(k))
        graph = graphs.round_trip(k)
        inside = peel(graph) >= core
        sources, targets = sources_of(graph), graph.indices
        kept = inside[sources] & inside[targets]
        return np.where(inside, linked(graphs.size, sources[kept], targets[kept]), NO_GROUP)

    falling = rising_ks(graphs, ks)[::-1] or [1]
    return stack_layers(((k, labels_at(k)[graphs.nodes]) for k in falling), min_size)


def _core_layers(graph: Graph) -> Iterator[Layer]:
    """From the highest core down. Each adds its own edges to the parts found so far."""
    cores = peel(graph)
    sources, targets = sources_of(graph), graph.indices
    sources, targets = sources[sources < targets], targets[sources < targets]
    edge_cores = np.minimum(cores[sources], cores[targets]).astype(np.min_scalar_type(cores.max()))
    parts: Integers = np.arange(len(cores))
    for core in range(cores.max(), 0 if cores.any() else -1, -1):
        added = np.flatnonzero(edge_cores == core)
        parts = linked(parts.max() + 1, parts[sources[added]], parts[targets[added]])[parts]
        yield core, np.where(cores >= core, parts, NO_GROUP)

"""A directed edge list as graphs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyclust.base.arrays import Floats
from pyclust.base.errors import InputError
from pyclust.base.wording import suggestion
from pyclust.methods.graph.graphs import Graph, Graphs, reweighted, sources_of
from pyclust.table.batches import LARGEST_NUMBER
from pyclust.table.convert import as_frame, is_frame, level_name


@dataclass(frozen=True, repr=False)
class EdgeGraphs(Graphs):
    """Each node is a row, and `names` has their names. Without a K, all edges count."""

    weights: Graph

    @property
    def size(self) -> int:
        return self.weights.shape[0]

    @property
    def most_k(self) -> int:
        return int(np.diff(self.weights.indptr).max())

    def out(self, k: int | None = None) -> Graph:
        """Of equally heavy edges, those to the earlier nodes are kept."""
        weights, k = self.weights, self._usable(k)
        if k >= self.most_k:
            return weights.copy()
        sources = sources_of(weights)
        ranks = np.empty(weights.nnz, np.intp)
        ranks[np.lexsort((-weights.data, sources))] = np.arange(weights.nnz)
        kept = reweighted(weights, weights.data * (ranks - weights.indptr[sources] < k))
        kept.eliminate_zeros()
        return kept


def edge_graphs(
    edges: Any,
    source: str = "source",
    target: str = "target",
    weight: str | None = None,
    *,
    nodes: Any = (),
    k: int | None = None,
) -> EdgeGraphs:
    """The graphs of a DataFrame with a line per directed edge.

    Repeated edges add up, and self-loops are dropped. `nodes` may name further nodes, which have no
    edges. `k` keeps each node's heaviest out-edges only. The nodes are in the order of their names.
    """
    if not is_frame(edges):
        raise InputError("An edge list is a DataFrame with a source and a target column.")
    frame = as_frame(edges)
    for name in filter(None, (source, target, weight)):
        if name not in frame:
            raise InputError(f"The edge list has no column '{name}'. {suggestion(name, frame)}")
        if (blanks := np.flatnonzero(frame[name].isna() | frame[name].isin([""]))).size:
            raise InputError(f"Column '{name}' is blank in row {blanks[0] + 1}. Fill or drop it.")

    ends = [frame[source], frame[target], *([pd.Series(nodes)] if len(nodes) else [])]
    codes, names = _named_nodes(ends)
    sources, targets = codes[: 2 * len(frame)].reshape(2, -1)
    values = _weights(frame[weight]) if weight else np.ones(len(frame))
    # In a fixed order, so that the sums of repeated edges do not follow the order of the lines.
    kept = np.argsort(values, kind="stable")
    kept = kept[sources[kept] != targets[kept]]
    if not kept.size:
        raise InputError("The edge list has no edge between two different nodes.")
    weights = sparse.csr_array(
        (values[kept], (sources[kept], targets[kept])), (len(names), len(names))
    )
    graphs = EdgeGraphs(np.arange(len(names)), k, weights, names=names)
    graphs.out()  # checks k
    return graphs


def _named_nodes(columns: list[pd.Series]) -> tuple[Any, pd.Index]:
    """Numbers stay numbers, unless some names are text. Digits sort by their value."""
    if len({each.dtype.kind for each in columns}) == 1 and columns[0].dtype.kind in "iuf":
        return pd.factorize(pd.concat(columns), sort=True)
    codes, found = pd.factorize(pd.concat([each.astype(object) for each in columns]))
    if pd.api.types.infer_dtype(found) in ("integer", "mixed-integer-float"):
        names = found.sort_values().infer_objects()
        return names.get_indexer(found)[codes], names
    texts = [level_name(name) for name in found]
    names = pd.Index(sorted(set(texts), key=lambda it: (len(it) if it.isdecimal() else np.inf, it)))
    return names.get_indexer(texts)[codes], names


def _weights(column: pd.Series) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if (wrong := np.flatnonzero(~((values > 0) & (values <= LARGEST_NUMBER)))).size:
        raise InputError(
            f"Column '{column.name}' holds {column.iloc[wrong[0]]} in row {wrong[0] + 1}, but an "
            "edge's weight must be a positive number. Correct it, or drop the row."
        )
    return values

"""How far two labellings of the same rows agree."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from pyclust.base.arrays import Floats, Integers
from pyclust.base.per_batch import PerBatch
from pyclust.methods.clustering import NOISE
from pyclust.table.batches import Labels


def crossed(first: Integers, second: Integers, copies: Integers | None = None) -> sparse.csr_array:
    """The rows that each pair of labels shares. Line and column 0 are the noise."""
    rows = np.ones(len(first)) if copies is None else copies
    return sparse.csr_array((rows, (first - NOISE, second - NOISE)))


def pair_counts(first: Labels, second: Labels) -> pd.DataFrame:
    """The `rows` of each pair of a `first` and a `second` label that has any."""
    return summed(first.derive(pairs_in, second))


def pairs_in(first: Integers, second: Integers) -> pd.DataFrame:
    if not len(first):
        return pd.DataFrame(columns=["first", "second", "rows"], dtype=int)
    shared = crossed(first, second).tocoo()
    pairs = {"first": shared.row + NOISE, "second": shared.col + NOISE, "rows": shared.data}
    return pd.DataFrame(pairs).astype(int)


def summed(pairs: PerBatch[pd.DataFrame]) -> pd.DataFrame:
    def merge(*parts: pd.DataFrame) -> pd.DataFrame:
        return pd.concat(parts).groupby(["first", "second"], as_index=False).sum()

    return pairs.merged(merge)


def best_jaccards(first: Integers, second: Integers, count: int) -> Floats:
    """Per cluster of the first, the share of their joint rows that it has in common with the
    closest cluster of the second (Hennig, 2007). NaN if it has no rows."""
    shared = crossed(first, second).tocoo()
    sizes, other_sizes = (
        np.bincount(first - NOISE, minlength=count + 1),
        np.bincount(second - NOISE),
    )
    jaccards = shared.data / (sizes[shared.row] + other_sizes[shared.col] - shared.data)
    best = np.where(sizes > 0, 0, np.nan)
    np.maximum.at(best, shared.row, np.where(shared.col > 0, jaccards, 0))
    return best[1:]


def matched_rows(shared: sparse.csr_array) -> float:
    """How many rows agree once the clusters are paired as well as they can be, noise aside."""
    overlaps = shared[1:, 1:]
    return float(overlaps[best_pairs(overlaps)].sum()) if overlaps.nnz else 0.0


def best_pairs(worths: sparse.csr_array) -> tuple[Integers, Integers]:
    """The lines and columns of the entries with the greatest sum, of which no two share either."""
    raised = worths.astype(np.float64)
    raised.data += 1
    # Each line can also go to a stand-in, worth as much as no entry.
    choices = sparse.hstack([raised, sparse.eye_array(worths.shape[0])], format="csr")
    lines, columns = min_weight_full_bipartite_matching(choices, maximize=True)
    is_real = columns < worths.shape[1]
    return lines[is_real], columns[is_real]

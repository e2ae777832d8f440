"""How far two labellings of the same rows agree."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.clustering import NOISE


def crossed(first: Integers, second: Integers) -> sparse.csr_array:
    """The rows that each pair of labels shares. Line and column 0 are the noise."""
    return sparse.csr_array((np.ones(len(first)), (first - NOISE, second - NOISE)))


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

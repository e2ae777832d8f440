from itertools import pairwise

import numpy as np
from sklearn.metrics import adjusted_rand_score as agreement

from pyclust.prepare.coding import CodedRows
from pyclust.table.batches import Batches
from pyclust.table.convert import from_frame

__all__ = ["agreement", "batches_of", "random_rows"]


def batches_of(frame, cuts=()):
    bounds = [0, *cuts, len(frame)]
    return Batches([from_frame(frame.iloc[start:end]) for start, end in pairwise(bounds)])


def random_rows(rows, numbers, categories, seed=0, groups=3):
    """Coded rows in a few groups, with three levels per categorical column."""
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    values = random.normal(0, 2, (groups, numbers))[group] + random.normal(size=(rows, numbers))
    levels = (group[:, None] + (random.random((rows, categories)) < 0.3)) % 3
    slots = (levels + 3 * np.arange(categories)).astype(np.int32)
    return CodedRows(values / 2, slots, 3 * categories, np.ones(rows))

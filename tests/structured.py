"""Generated tables with well separated groups, and each row's group."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from structureless import FAMILIES


def blobs(random, rows, columns, count):
    centres, labels = random.normal(size=(count, columns)), random.integers(count, size=rows)
    return centres[labels] * 7 / pdist(centres).min() + random.normal(size=(rows, columns)), labels


def one_column(random, rows, columns, count):
    labels = random.integers(count, size=rows)
    table = pd.DataFrame(random.normal(size=(rows, columns)))
    table[0] += 7 * labels
    return table.join(FAMILIES["categories"](random, (rows, 3))), labels


def classes(random, rows, columns, count):
    labels = random.integers(count, size=rows)

    def column():
        own = random.permutation(count)[labels]
        return np.where(random.random(rows) < 0.1, random.integers(count, size=rows), own)

    return pd.DataFrame([column() for _ in range(columns + 1)]).T.astype("category"), labels


def with_blanks(random, *shape):
    table, labels = blobs(random, *shape)
    return np.where(random.random(table.shape) < 0.1, np.nan, table), labels


GROUPED = {
    "blobs": blobs,
    "one column": one_column,
    "classes": classes,
    "blobs with blanks": with_blanks,
}

"""How well the segments match a column of known classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from pyclust.base.arrays import Integers
from pyclust.base.per_batch import PerBatch
from pyclust.evaluate.overlap import matched_rows, pairs_in, summed
from pyclust.methods.clustering import NOISE
from pyclust.table.batches import Labels

_FEW_CLASSES = 20
_COLUMNS = ["cluster", "class", "rows"]


@dataclass(frozen=True)
class Reference:
    column: str
    measures: dict[str, float]
    counts: pd.DataFrame  # a line per cluster and class that share rows

    @classmethod
    def of(cls, column: str, labels: Labels, classes: PerBatch[pd.Series]) -> Self:
        """Rows without a class are left out. To ARI and NMI, the noise is one more cluster."""
        counts = summed(labels.derive(_pairs, classes)).set_axis(_COLUMNS, axis="columns")
        counts = counts.sort_values(_COLUMNS[:2], ignore_index=True)
        places = counts["cluster"] - NOISE, pd.factorize(counts["class"])[0] - NOISE
        shared = sparse.csr_array((counts["rows"].astype(float), places))
        measures = {
            "ari": _adjusted_rand_index(shared),
            "nmi": _normalised_mutual_information(shared),
            "accuracy": matched_rows(shared) / shared.sum(),
            "purity": counts.query("cluster >= 0").groupby("cluster")["rows"].max().sum()
            / shared.sum(),
        }
        return cls(column, measures, counts)

    @property
    def warnings(self) -> list[str]:
        classes, rows = self.counts["class"].nunique(), self.counts["rows"].sum()
        if classes <= max(_FEW_CLASSES, rows / 2):
            return []
        return [
            f"The reference '{self.column}' has {classes:,} classes in {rows:,} rows, so it looks "
            "like an id or an amount. ARI, NMI, accuracy and purity say little against it."
        ]


def _pairs(labels: Integers, classes: pd.Series) -> pd.DataFrame:
    codes, names = pd.factorize(classes)
    pairs = pairs_in(labels[codes >= 0], codes[codes >= 0])
    return pairs.assign(second=np.asarray(names)[pairs["second"]])


# scikit-learn's versions of these two need a label per row, which a streamed table cannot give.
def _adjusted_rand_index(shared: sparse.csr_array) -> float:
    both, first, second, possible = (
        float(np.sum(rows * (rows - 1)))
        for rows in (shared.data, shared.sum(axis=1), shared.sum(axis=0), shared.sum())
    )
    if both == first == second:
        return 1.0
    by_chance = first * second / possible
    return (both - by_chance) / ((first + second) / 2 - by_chance)


def _normalised_mutual_information(shared: sparse.csr_array) -> float:
    joint, first, second = (
        float(entr(rows / shared.sum()).sum())
        for rows in (shared.data, shared.sum(axis=1), shared.sum(axis=0))
    )
    return max(0.0, 2 - 2 * joint / (first + second)) if first + second else 1.0

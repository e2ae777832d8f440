"""How well the segments match a column of known classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.evaluate.overlap import crossed, matched_rows
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.quality import purity

_FEW_CLASSES = 20


@dataclass(frozen=True)
class Reference:
    column: str
    measures: dict[str, float]
    counts: pd.DataFrame  # a line per cluster and class that share rows

    @classmethod
    def of(cls, labels: Integers, classes: pd.Series) -> Self:
        """Rows without a class are left out. To ARI and NMI, the noise is one more cluster."""
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        codes, names = pd.factorize(classes, sort=True)
        labels, codes = labels[codes >= 0], codes[codes >= 0]
        shared = crossed(labels, codes)
        measures = {
            "ari": adjusted_rand_score(codes, labels),
            "nmi": normalized_mutual_info_score(codes, labels),
            "accuracy": matched_rows(shared) / len(labels),
            "purity": purity(labels, codes),
        }
        cells = shared.tocoo()
        counts = {
            "cluster": cells.row + NOISE,
            "class": np.asarray(names)[cells.col + NOISE],
            "rows": cells.data.astype(int),
        }
        return cls(str(classes.name), measures, pd.DataFrame(counts))

    @property
    def warnings(self) -> list[str]:
        classes, rows = self.counts["class"].nunique(), self.counts["rows"].sum()
        if classes <= max(_FEW_CLASSES, rows / 2):
            return []
        return [
            f"The reference '{self.column}' has {classes:,} classes in {rows:,} rows, so it looks "
            "like an id or an amount. ARI, NMI, accuracy and purity say little against it."
        ]

"""The usual measures of how compact and distant segments are."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats
from pyclust.evaluate.silhouette import silhouette_widths
from pyclust.evaluate.specimen import Specimen, TableSpecimen
from pyclust.methods.clustering import NOISE
from pyclust.methods.neighbors.space import TableSpace
from pyclust.table.batches import Batches

_MOST_LEVELS = 50  # the rarer ones get no axis


@dataclass(frozen=True)
class Separation:
    measures: dict[str, float]
    segments: pd.DataFrame  # by cluster: `silhouette` and `nearest`

    @classmethod
    def of(cls, specimen: Specimen) -> Self:
        """Of at least two segments. Noise is left out."""
        labels = specimen.labels
        widths, nearest = silhouette_widths(specimen.cloud, labels)
        rows = pd.DataFrame({"silhouette": widths, "nearest": nearest})[labels != NOISE]
        segments = rows.groupby(labels[labels != NOISE]).agg(
            {"silhouette": "mean", "nearest": lambda each: np.bincount(each).argmax()}
        )
        sizes = specimen.sizes[segments.index]
        measures = {"silhouette": float(np.average(segments["silhouette"], weights=sizes))}
        if isinstance(specimen, TableSpecimen) and len(rows) > len(segments):
            measures |= _by_centres(_coordinates(specimen)[rows.index], labels[rows.index])
        return cls(measures, segments)


def _by_centres(points: Floats, labels: Floats) -> dict[str, float]:
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

    return {
        "calinski_harabasz": float(calinski_harabasz_score(points, labels)),
        "davies_bouldin": float(davies_bouldin_score(points, labels)),
    }


def _coordinates(specimen: TableSpecimen) -> Floats:
    """Standardised numbers, and axes on which unequal levels are one unit apart."""
    table = specimen.prepared.measured.whole()
    numbers = table.select(table.numbers)
    space = TableSpace.fit(Batches([numbers]), "euclidean", [], scale=True)
    axes = [space.cloud(numbers).points]
    for column in table.categories.values():
        codes = column.sorted().codes + np.intp(1)
        sizes = np.bincount(codes)
        commonest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_LEVELS)]
        axes.append((codes[:, None] == commonest) * np.sqrt(0.5))
    return np.hstack(axes)

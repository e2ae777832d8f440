"""The rows on a plane: the first two principal components of all inputs.

Each column weighs as much as its importance, so that columns of noise do not hide the segments.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg

from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import serial_linear_algebra
from pyclust.explain.features import Features
from pyclust.explain.segment_sample import SegmentSample
from pyclust.explain.words import Words
from pyclust.methods.clustering import NOISE

_POINTS, _LEAST_SEGMENT_POINTS = 2000, 20
_LEAST_WEIGHT = 0.05
_MOST_FEATURES = 400
_MOST_WORDS, _LEAST_OF_LARGEST = 3, 0.45  # of the loadings, for an end of an axis


@dataclass(frozen=True)
class Axis:
    column: str | None  # if the axis is simply a column
    share: float  # of the weighted variance
    low_end: list[str]  # what the rows there are like
    high_end: list[str]


@dataclass(frozen=True)
class SegmentMap:
    points: pd.DataFrame  # cluster, x and y
    axes: list[Axis]  # across, and up unless the rows lie on a line

    @classmethod
    def of(
        cls, sample: SegmentSample, features: Features, importance: pd.Series, words: Words
    ) -> Self | None:
        """`importance` has the inputs. Rows that are all the same have no map."""
        rows, names = _rows_drawn(sample), sorted(importance.index)
        if len(names) <= 2 and all(name in sample.table.numbers for name in names):
            places = [sample.values(name)[rows] for name in names]
            axes = [Axis(name, 1 / len(names), [], []) for name in names]
        else:
            with serial_linear_algebra():
                places, axes = _components(sample, features, rows, importance, words)
        if not axes:
            return None
        across, up, *_ = *places, np.zeros(len(rows))
        points = pd.DataFrame({"cluster": sample.labels[rows], "x": across, "y": up}).dropna()
        return cls(points, axes) if len(points) else None

    def tables(self) -> dict[str, pd.DataFrame]:
        lines = [
            (name, axis.column, axis.share, ", ".join(axis.low_end), ", ".join(axis.high_end))
            for name, axis in zip("xy", self.axes, strict=False)
        ]
        axes = pd.DataFrame(lines, columns=["axis", "column", "share", "low_end", "high_end"])
        return {"map": self.points, "map_axes": axes}


def _rows_drawn(sample: SegmentSample) -> Integers:
    """In proportion to the segments' sizes, but enough of each to be seen."""
    least = min(_LEAST_SEGMENT_POINTS, _POINTS // len(sample.members))
    quotas = np.bincount(sample.labels - NOISE, sample.weights)
    quotas = np.maximum((quotas * _POINTS / quotas.sum()).round(), least)
    turns = pd.Series(sample.labels).groupby(sample.labels).cumcount()
    return np.flatnonzero(turns < quotas[sample.labels - NOISE])


def _components(
    sample: SegmentSample, features: Features, rows: Integers, importance: pd.Series, words: Words
) -> tuple[list[Floats], list[Axis]]:
    weights = importance.clip(lower=_LEAST_WEIGHT)[[name for name, _ in features.meanings]]
    matrix = features.matrix[rows] * np.sqrt(weights.to_numpy().round(6))
    matrix -= matrix.mean(axis=0)
    variances = np.square(matrix).sum(axis=0)
    if not (total := variances.sum()) > 1e-9:
        return [], []
    kept = np.sort(np.argsort(-variances, kind="stable")[:_MOST_FEATURES])
    matrix, meanings = matrix[:, kept], [features.meanings[index] for index in kept]
    top_two = max(len(kept) - 2, 0), len(kept) - 1
    values, vectors = linalg.eigh(matrix.T @ matrix, subset_by_index=top_two)

    places, axes = [], []
    for value, vector in zip(values[::-1], vectors.T[::-1].round(6), strict=True):
        if value > 1e-6 * total:
            loadings = vector * np.sign(vector[np.abs(vector).argmax()])
            places.append((matrix @ loadings).round(3))
            ends = (_end(sign * loadings, meanings, words) for sign in (-1, 1))
            axes.append(Axis(None, round(value / total, 4), *ends))
    return places, axes


def _end(loadings: Floats, meanings: list[tuple[str, str | None]], words: Words) -> list[str]:
    """What grows towards this end. Any level that fades shows at the other end."""
    said: dict[str, str] = {}
    for index in np.argsort(-np.abs(loadings), kind="stable"):
        (name, level), loading = meanings[index], loadings[index]
        if abs(loading) < _LEAST_OF_LARGEST * np.abs(loadings).max():
            break
        if level is None or loading > 0:
            size = words.size(name, "high" if loading > 0 else "low")
            text = size if level is None else words.levels(name, [level])
            said.setdefault(text.casefold(), text)
    return list(said.values())[:_MOST_WORDS]

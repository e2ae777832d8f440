"""`pyclust.silhouette`, and the width of each row."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError, warn
from pyclust.base.execution import using_threads, workers
from pyclust.base.options import checked, expecting, option
from pyclust.base.wording import counted
from pyclust.methods.clustering import NOISE, relabel
from pyclust.methods.neighbors.cloud import Cloud, Terms
from pyclust.methods.neighbors.nearest import DistanceRequest, take_in

# In squared differences of floats: 150,000 rows of ten numbers. A timing would vary.
_AFFORDABLE_WORK = 14 * 150_000**2
_USUAL_ROWS_OF_A_SMALL_CLUSTER = 200
_STAGE = "Measuring the silhouette"

SampleSize = Annotated[
    Annotated[int, Field(ge=4)] | Literal["auto"] | None,
    expecting("'auto', None or a whole number from 4"),
]


@dataclass(kw_only=True)
class _Request(DistanceRequest):
    sample_size: SampleSize = option("auto", "The most distinct rows to measure.")
    random_state: int | None = option(0, "Picks the sample.", ge=0, lt=2**63)


class Widths(NamedTuple):
    widths: Floats  # NaN for noise
    nearest: Integers  # the other cluster that is nearest on average; -1 for noise


def silhouette(
    X: Any, labels: Any, *, sample_size: int | Literal["auto"] | None = "auto", **options: Any
) -> float:
    """The mean silhouette width of the rows, from -1 to 1.

    Parameters
    ----------
    X
        An array, a DataFrame or a SciPy sparse matrix.
    labels
        A number or a text per row. Rows with -1 or a blank are noise, and are left out.
    sample_size
        With more distinct rows than this, the result is estimated from a sample, with a warning.
        `auto` is as many as take a few seconds. None measures all rows.
    random_state
        Picks the sample.
    metric, distance, scale, n_threads
        As for `nearest_neighbors`.
    """
    request = checked(_Request, {"sample_size": sample_size, "scale": False, **options})
    request = request.with_settled_metric()
    with using_threads(request.n_threads):
        cloud, notes = take_in(X, request)
        piles = _Piles.of(cloud, _codes(labels, cloud.rows))
        sizes, measured = piles.sizes, piles
        limit = _affordable_rows(cloud) if request.sample_size == "auto" else request.sample_size
        if limit and len(piles.examples) > limit:
            measured = piles.sample(limit, request.random_state or 0)
            notes.append(
                f"The silhouette is estimated from a sample of {measured.sizes.sum():,.0f} of the "
                f"{counted(int(sizes.sum()), 'row')}, with every cluster in it. Set sample_size to "
                "None to measure all rows."
            )
        warn(notes)
        widths = measured.widths(cloud).widths
    # Sums in a fixed order, which BLAS's dot product does not promise.
    return float(
        (np.bincount(measured.clusters, widths * measured.shares) * sizes).sum() / sizes.sum()
    )


def silhouette_widths(cloud: Cloud, labels: Integers, weights: Floats | None = None) -> Widths:
    """Of every row, exactly. Labels run from -1 up, and may have gaps.

    A row counts as so many copies of itself as its weight, which must be positive. A sample that is
    even within each cluster needs no weights here, only in the mean of its widths.
    """
    piles = _Piles.of(cloud, labels, weights)
    widths, nearest = piles.widths(cloud)
    return Widths(np.r_[widths, np.nan][piles.of_row], relabel(piles.of_row, piles.labels[nearest]))


@dataclass(frozen=True)
class _Piles:
    """Equal rows of one cluster are measured once. Only labels and values decide the order."""

    examples: Integers  # a row of each pile
    clusters: Integers  # rising from 0, without gaps
    weights: Floats
    labels: Integers  # of each cluster
    of_row: Integers  # -1 for noise

    @classmethod
    def of(cls, cloud: Cloud, labels: Integers, weights: Floats | None = None) -> _Piles:
        kept = np.flatnonzero(labels != NOISE)
        examples, points = cloud.distinct()
        keys, places = np.unique(
            labels[kept].astype(np.int64) * len(examples) + points[kept], return_inverse=True
        )
        clusters, names = pd.factorize(keys // len(examples))
        if len(names) < 2:
            noise = " apart from noise" if len(kept) < cloud.rows else ""
            raise InputError(
                f"The silhouette needs two clusters, but the labels have {len(names)}{noise}."
            )
        of_row = np.full(cloud.rows, NOISE, np.int32)
        of_row[kept] = places
        totals = np.bincount(places, None if weights is None else weights[kept]).astype(float)
        return cls(examples[keys % len(examples)], clusters.astype(np.int32), totals, names, of_row)

    @property
    def sizes(self) -> Floats:
        return np.bincount(self.clusters, self.weights).astype(float)

    @property
    def shares(self) -> Floats:
        return self.weights / self.sizes[self.clusters]

    def widths(self, cloud: Cloud) -> Widths:
        """Of each pile."""
        points, takes_root = cloud.points[self.examples], not cloud.on_sphere
        grouping = self.clusters, self.shares, workers(_STAGE)
        if cloud.is_sparse:
            own, other, nearest = _core.sparse_mean_distances(points, takes_root, *grouping)
        else:
            terms = cloud.terms or Terms.euclidean(points.shape[1]).replace(takes_root=takes_root)
            own, other, nearest = _core.mean_distances(points, terms, *grouping)

        sizes = self.sizes[self.clusters]
        has_company = sizes > 1
        own *= sizes / np.where(has_company, sizes - 1, 1)  # a row is not its own neighbour
        larger = np.maximum(own, other)
        widths = np.zeros(len(own))
        np.divide(other - own, larger, out=widths, where=has_company & (larger > 0))
        return Widths(widths, nearest)

    def sample(self, size: int, seed: int) -> _Piles:
        """An even sample of each cluster's rows. Small clusters get more than their share."""
        sizes = self.sizes.astype(np.int64)
        if 2 * len(sizes) > size:
            raise InputError(
                f"A sample of {size:,} rows cannot hold two from each of {len(sizes):,} clusters. "
                "Raise sample_size, or set it to None to measure all rows."
            )
        least = max(2, min(_USUAL_ROWS_OF_A_SMALL_CLUSTER, size // (2 * len(sizes))))
        floors = np.minimum(sizes, least)
        quotas = floors + (sizes - floors) * (size - floors.sum()) // (sizes - floors).sum()

        random, starts = np.random.default_rng(seed), sizes.cumsum() - sizes
        rows = [
            start + random.choice(count, quota, replace=False)
            for start, count, quota in zip(starts, sizes, quotas, strict=True)
        ]
        pile_of_row = np.arange(len(self.weights)).repeat(self.weights.astype(np.int64))
        piles, copies = np.unique(pile_of_row[np.concatenate(rows)], return_counts=True)
        no_rows = np.empty(0, np.int32)
        return _Piles(
            self.examples[piles], self.clusters[piles], copies.astype(float), self.labels, no_rows
        )


def _codes(labels: Any, rows: int) -> Integers:
    if np.shape(labels) != (rows,):
        raise InputError(f"labels should have one value for each of the {counted(rows, 'row')}.")
    try:
        codes, names = pd.factorize(pd.Series(labels), sort=True)
    except TypeError:
        raise InputError("labels should be numbers or text.") from None
    is_noise = names.astype(str).str.strip().isin(["", "-1", "-1.0"])
    return relabel(codes, np.where(is_noise, NOISE, np.arange(len(names))))


def _affordable_rows(cloud: Cloud) -> int:
    if cloud.is_sparse:
        shared_columns = ((np.bincount(cloud.points.indices) / cloud.rows) ** 2).sum()
        pair_cost = 60 + 60 * shared_columns + cloud.points.nnz / cloud.rows
    else:
        pair_cost = (cloud.points.shape[1] + 4) * (2 if cloud.terms else 1)
    return math.isqrt(int(_AFFORDABLE_WORK / pair_cost))

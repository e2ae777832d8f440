"""Refits that show whether a segment comes back. Each is independent, so they run side by side."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.evaluate.overlap import best_jaccards
from pyclust.evaluate.separation import Separation
from pyclust.evaluate.specimen import Specimen, TableSpecimen
from pyclust.methods.clustering import Method

_RESAMPLED_SHARE = 0.8
_OTHER_STATES, _SHUFFLES = 2, 2


@dataclass(frozen=True)
class Trial:
    kind: Literal["resampled", "other state", "shuffled"]
    # Per segment, its overlap with the closest segment of the refit. NaN where that is unknown.
    jaccards: Floats
    measures: dict[str, float] = field(default_factory=dict)  # of the segments of shuffled columns


def plan_trials(specimen: Specimen, resamples: int) -> list[Callable[[], Trial]]:
    if not resamples or specimen.count < 2:
        return []
    trials = [_resampled] * resamples + [_other_state] * _OTHER_STATES
    if isinstance(specimen, TableSpecimen):
        trials = [*[_shuffled] * _SHUFFLES, *trials]  # the longest first
    return [partial(trial, specimen, number) for number, trial in enumerate(trials, 1)]


def _resampled(specimen: Specimen, number: int) -> Trial:
    order = np.random.default_rng([specimen.method.seed, number]).permutation(specimen.rows)
    rows = np.sort(order[: round(_RESAMPLED_SHARE * specimen.rows)])
    return Trial("resampled", _jaccards(specimen, number, rows))


def _other_state(specimen: Specimen, number: int) -> Trial:
    return Trial("other state", _jaccards(specimen, number, np.arange(specimen.rows)))


def _shuffled(specimen: Specimen, number: int) -> Trial:
    """What as many segments score where the columns have nothing to do with each other."""
    assert isinstance(specimen, TableSpecimen)
    method = replace(specimen.method, n_clusters=specimen.count)
    shuffled = specimen.shuffled(np.random.default_rng([method.seed, number]))
    labels = _refit(shuffled, method, np.arange(specimen.rows))
    if labels is None or labels.max() < 1:
        return Trial("shuffled", np.empty(0))
    sizes = np.bincount(labels % (labels.max() + 2), minlength=labels.max() + 2)
    shuffled = replace(shuffled, method=method, labels=labels, sizes=sizes)
    return Trial(
        "shuffled", _resampled(shuffled, number).jaccards, Separation.of(shuffled).measures
    )


def _jaccards(specimen: Specimen, number: int, rows: Integers) -> Floats:
    method = replace(specimen.method, random_state=(specimen.method.seed + number) % 2**63)
    if (labels := _refit(specimen, method, rows)) is None:
        return np.full(specimen.count, np.nan)
    return best_jaccards(specimen.labels[rows], labels, specimen.count)


def _refit(specimen: Specimen, method: Method, rows: Integers) -> Integers | None:
    if 1 <= (size := method.min_cluster_size or 0) < specimen.sizes.sum():
        method = replace(method, min_cluster_size=size / specimen.sizes.sum())  # of fewer rows
    try:
        return specimen.refit(method, rows)
    except InputError:  # such as too few rows that are complete
        return None

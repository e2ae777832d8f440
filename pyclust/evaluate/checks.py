"""Three checks of Round-Trip kNN: a bridge, known groups, and growing data."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.wording import counted, quoted
from pyclust.evaluate.overlap import crossed, matched_rows
from pyclust.methods.clustering import NOISE
from pyclust.methods.graph.cores import peel
from pyclust.methods.graph.hierarchy import NO_GROUP, Hierarchy
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.roundtrip.method import RoundTripClustering, RoundTripMethod
from pyclust.methods.roundtrip.options import LEAST_NEIGHBORS

_BRIDGE_DRAWS, _DISC_ROWS, _BRIDGE_ROWS, _DISC_GAP = 20, 50, 5, 11
_FIRST_SHARE, _BATCH_ROWS, _MOST_BATCHES = 0.8, 1000, 10
_MOST_CHANGE = 0.05


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    summary: str
    table: pd.DataFrame


def bridge(method: RoundTripMethod) -> Check:
    method = replace(method.without_range(), n_clusters="auto")
    random = method.random()
    space = TableSpace(metric="euclidean", parts=[], numbers={}, levels={})
    lines = []
    for draw in range(_BRIDGE_DRAWS):
        result = method.cluster_points(space, method.neighborhoods(Cloud(_bridged_discs(random))))
        left, right = result.labels[: 2 * _DISC_ROWS].reshape(2, -1)
        merged = bool((np.intersect1d(left, right) != NOISE).any())
        lines.append({"draw": draw + 1, "clusters": result.model.n_clusters, "merged": merged})
    table = pd.DataFrame(lines)
    summary = (
        f"Two generated discs with {_BRIDGE_ROWS} rows between them were merged in "
        f"{table['merged'].sum()} of {_BRIDGE_DRAWS} draws."
    )
    return Check("bridge", not table["merged"].any(), summary, table)


def _bridged_discs(random: np.random.Generator) -> Floats:
    shape = 2, _DISC_ROWS
    discs = np.sqrt(random.random(shape)) / 2 * np.exp(2j * np.pi * random.random(shape))
    discs[1] += _DISC_GAP
    chain = np.linspace(0, _DISC_GAP, _BRIDGE_ROWS + 2)[1:-1] + 1j * random.normal(
        0, 0.1, _BRIDGE_ROWS
    )
    return np.append(discs, chain).view(float).reshape(-1, 2)


def rows_named(members: Iterable[Any], names: pd.Index) -> Integers:
    wanted = pd.Index(list(members))
    if len(unknown := wanted[~wanted.isin(names)]):
        raise InputError(f"None of the rows that are clustered is called {quoted(unknown)}.")
    if wanted.empty:
        raise InputError("A known group has no members.")
    return np.flatnonzero(names.isin(wanted))


def known_groups(
    labels: Integers, cores: Hierarchy, groups: Mapping[str, Integers], least_share: float
) -> Check:
    lines = []
    for name, rows in groups.items():
        noise, *counts = np.bincount(labels[rows] - NOISE, minlength=2)
        holder = cores.innermost_holding(rows)
        lines.append(
            {
                "group": name,
                "rows": len(rows),
                "cluster": np.argmax(counts) if any(counts) else NOISE,
                "share": max(counts) / len(rows),
                "noise_share": noise / len(rows),
                "core_group": holder,
                "core": 0 if holder == NO_GROUP else cores.table["scale"][holder],
            }
        )
    table = pd.DataFrame(lines)
    table["passed"] = table["share"] >= least_share
    summary = f"One cluster holds at least {least_share:.0%} of each known group."
    if not table["passed"].all():
        summary = (
            f"No cluster holds {least_share:.0%} of {quoted(table['group'][~table['passed']])}."
        )
    return Check("known_groups", bool(table["passed"].all()), summary, table)


def stability(clustering: RoundTripClustering) -> Check:
    # In a random order that the order of the input does not affect.
    nodes = np.sort(clustering.nodes[clustering.nodes >= 0])
    nodes = clustering.options.random().permutation(nodes)
    if (first := int(_FIRST_SHARE * len(nodes))) < 1:
        raise InputError("The stability check needs more than one row.")
    batch = max(_BATCH_ROWS, math.ceil((len(nodes) - first) / _MOST_BATCHES))
    method = clustering.options.with_k(clustering.k, max(clustering.model.width, LEAST_NEIGHBORS))

    def fit(rows: int) -> tuple[Integers, Integers]:
        around = method.neighborhoods(clustering.cloud.take(nodes[:rows]))
        labels = method.cluster_points(clustering.model.space, around).labels
        return labels, peel(around.graphs.round_trip())[around.nodes]

    lines, (old_labels, old_cores) = [], fit(first)
    for rows in [*range(first + batch, len(nodes), batch), len(nodes)]:
        (labels, cores), old = fit(rows), len(old_labels)
        order = method.core_order
        lines.append(
            {
                "rows": rows,
                "added": rows - old,
                "median_core_of_added": np.median(cores[old:]),
                "added_in_core": np.mean(cores[old:] >= order),
                "changed_core": np.mean((cores[:old] >= order) != (old_cores >= order)),
                "changed_label": _changed_share(old_labels, labels[:old]),
            }
        )
        old_labels, old_cores = labels, cores
    table = pd.DataFrame(lines)
    in_core, label = table["changed_core"].max(), table["changed_label"].max()
    summary = (
        f"As {counted(len(nodes) - first, 'row')} were added, up to {label:.1%} of the old rows "
        f"changed cluster at a time, and {in_core:.1%} entered or left the core."
    )
    return Check("stability", bool(max(in_core, label) < _MOST_CHANGE), summary, table)


def _changed_share(before: Integers, after: Integers) -> float:
    """Once the clusters are matched as well as they can be. Noise matches only noise."""
    shared = crossed(before, after)
    return float(1 - (shared[0, 0] + matched_rows(shared)) / len(before))

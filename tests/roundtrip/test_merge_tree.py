"""The core's peeling, merge tree and votes against the method written out plainly."""

import itertools
from collections import Counter

import numpy as np
import pytest
from helpers import agreement
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pyclust import _core
from pyclust.base.execution import workers
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.roundtrip.merge_tree import MergeTree
from pyclust.methods.roundtrip.method import RoundTripMethod


def strengths_of(around):
    rows, distances = around.lists.rows, around.lists.distances.astype(float)
    radii = distances.mean(axis=1)
    shrinkages = np.log(distances[:, -1:] / distances[:, :-1]).mean(axis=1).clip(0.01)
    dimension = max(1, 1 / shrinkages.mean())
    near_dimension = max(1, 1 / np.log(distances[:, 4:5] / distances[:, :4]).mean())
    logs = np.log(around.weights)
    densities = np.c_[logs, logs[rows]].mean(axis=1) - dimension * np.log(radii)
    strengths = {}
    for i, place in itertools.product(range(around.size), range(around.reach)):
        j = rows[i, place]
        if i < j and i in rows[j, : around.reach]:
            rank = max(place, rows[j].tolist().index(i)) + 1
            step = distances[i, place] / max(distances[i, 4], distances[j, 4])
            penalty = max(0, np.log(rank / 7), near_dimension * np.log(step) - np.log(2))
            strengths[i, j] = (densities[i] + densities[j]) / 2 - penalty
    return strengths, radii, shrinkages, dimension


def peeled(strengths, size, order):
    levels, alive = np.full(size, -np.inf), dict(strengths)
    level = -np.inf
    while alive:
        degrees = Counter(node for edge in alive for node in edge)
        levels[list(degrees)] = level
        if weak := {node for node, degree in degrees.items() if degree < order}:
            alive = {edge: value for edge, value in alive.items() if not weak & set(edge)}
        else:
            level = alive.pop(min(alive, key=alive.get))
            levels[list(degrees)] = level
    return levels


def plain_saliences(around, order):
    """Of the merges, with the strand guard and without, and the final components."""
    strengths, radii, shrinkages, dimension = strengths_of(around)
    cores, weights = peeled(strengths, around.size, order), around.weights
    levels = {edge: min(value, *cores[list(edge)]) for edge, value in strengths.items()}

    distances = cdist(around.cloud.points, around.cloud.points)
    components, highest, merges = np.arange(around.size), np.zeros((around.size, 2)), []
    ends = {node: (node, node) for node in components}

    def salience(component, level):
        members = components == component
        size = weights[members].sum()
        own = max(1, size / (weights[members] @ shrinkages[members]))
        bar = 0.03 * np.log2(around.size) + 0.4 / own + 0.3 * np.log1p(size / around.reach) / own**2
        ball = 2.5 * (weights[members] @ radii[members]) / size * (size / around.width) ** (1 / own)
        bars = np.array([bar + 0.6 * np.log(max(1, distances[ends[component]] / ball)), bar])
        return own / dimension * (cores[members].max() - level) / bars * (size >= 5)

    for edge in sorted(levels, key=lambda edge: (-levels[edge], -strengths[edge], edge)):
        first, second = components[list(edge)]
        if first != second and levels[edge] > -np.inf:
            both = [np.maximum(highest[it], salience(it, levels[edge])) for it in (first, second)]
            merges.append(np.minimum(*both))
            pairs = [ends[first], ends[second], *itertools.product(ends[first], ends[second])]
            ends[first] = max(pairs, key=distances.__getitem__)
            highest[first], components[components == second] = np.maximum(*both), first
    return np.sort(merges, axis=0).T, components


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 4), st.booleans())
def test_saliences_and_roots(seed, columns, order, has_copies):
    random = np.random.default_rng(seed)
    points = random.normal(size=(130, columns)) + 4 * random.integers(3, size=(130, 1))
    points = points.repeat(random.integers(1, 4, 130) if has_copies else 1, axis=0)
    method = RoundTripMethod(core_order=order)
    around = method.neighborhoods(Cloud(points))
    tree = MergeTree.grow(around, np.zeros(around.size, bool), method, around.width)
    expected, components = plain_saliences(around, order)

    for kind, plain in zip(("guarded_salience", "salience"), expected, strict=True):
        found = np.sort(tree.merges[kind])
        np.testing.assert_allclose(found[found > 0.01], plain[plain > 0.01], atol=1e-4)
    roots = tree.cut_above(np.inf, "salience").pieces
    assert agreement(roots[roots >= 0], components[roots >= 0]) == 1


def test_votes_by_hand():
    # Node 3 hears 1 for label 0 and 1/2 + 1/3 for label 1. Node 4 must wait for it, and 5 for 4.
    neighbors = np.array(
        [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2], [5, 3, 6], [4, 6, 7], [7, 7, 0], [6, 6, 6]],
        np.int32,
    )
    distances = np.ones((8, 3), np.float32)
    distances[6, 2] = 2  # past the horizon
    labels = np.array([0, 1, 1, -1, -1, -1, -1, -1], np.int32)
    spread = _core.spread_labels(neighbors, distances, 3, 1.5, labels, workers(""))
    assert spread.tolist() == [0, 1, 1, 0, 0, 0, -1, -1]
    _, shares = _core.count_votes(neighbors, distances, 3, 1.5, labels, spread, workers(""))
    assert shares[3] == pytest.approx(6 / 11)

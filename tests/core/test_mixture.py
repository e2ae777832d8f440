from dataclasses import replace

import numpy as np
import pytest
import reference
from helpers import random_rows
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from pyclust import _core
from pyclust.base.execution import using_threads, workers
from pyclust.methods.mixture import Mixture
from pyclust.prepare.coding import CodedRows

SHAPES = [_core.Shape.diagonal, _core.Shape.tied]
FLOORS = np.array([0.01, 0.02, 0.1, 0.05])
LEVEL_SHARES = np.full(6, 1 / 3)
ROWS = replace(random_rows(700, 4, 2), weights=np.random.default_rng(0).uniform(0.5, 2, 700))


def search(shapes, fewest, most, rows=ROWS, floors=FLOORS, level_shares=LEVEL_SHARES):
    found = _core.search_mixtures(
        rows.view(), rows.weights, floors, level_shares, fewest, most, shapes, [], workers("")
    )
    return [
        (Mixture(**fields), log_likelihood, overlap) for _, fields, log_likelihood, overlap in found
    ]


def test_one_cluster_by_hand():
    rows = CodedRows(np.array([[-1.0], [1.0]]), np.array([[0], [0]], np.int32), 2, np.ones(2))
    [(mixture, log_likelihood, _)] = search(SHAPES[:1], 1, 1, rows, [0.25], [0.5, 0.5])
    assert_allclose(mixture.variances, [[1.25]])
    assert_allclose(mixture.level_shares, [[2.5 / 3, 0.5 / 3]])
    per_row = np.log(2.5 / 3) - (np.log(2 * np.pi * 1.25) + 1) / 2
    assert log_likelihood == pytest.approx(2 * per_row)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("clusters", [3, 11])
def test_scores_and_likelihood_equal_the_formulas(shape, clusters):
    [(mixture, log_likelihood, overlap)] = search([shape], clusters, clusters)
    scores = reference.mixture_scores(mixture, ROWS.numbers, ROWS.slots, FLOORS)
    probabilities = softmax(scores, axis=1)
    result = mixture.assign(
        ROWS.view(), np.zeros(clusters), "best_scores", "confidences", "probabilities"
    )
    assert result.labels.tolist() == scores.argmax(axis=1).tolist()
    assert_allclose(result.best_scores, scores.max(axis=1))
    assert_allclose(result.probabilities, probabilities, atol=1e-10)
    assert_allclose(result.confidences, probabilities.max(axis=1))
    assert log_likelihood == pytest.approx(logsumexp(scores, axis=1) @ ROWS.weights)

    shared = probabilities.T * ROWS.weights @ probabilities
    shares = shared / shared.sum(axis=1, keepdims=True)
    assert overlap == pytest.approx(shares[~np.eye(clusters, dtype=bool)].max())


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fit_is_a_fixed_point_of_plain_em(shape):
    [(mixture, _, _)] = search([shape], 3, 3)
    scores = reference.mixture_scores(mixture, ROWS.numbers, ROWS.slots, FLOORS)
    stepped = reference.em_step(
        scores, ROWS.numbers, ROWS.slots, ROWS.weights, FLOORS, LEVEL_SHARES, shape == SHAPES[1]
    )
    fitted = mixture.shares, *reference.unwhitened(mixture), mixture.level_shares
    for ours, theirs in zip(fitted, stepped, strict=True):
        assert_allclose(ours, theirs, atol=2e-3)


def test_threads_and_simd_paths_give_the_same_bits(on_every_simd_path):
    def fit(threads):
        with using_threads(threads):
            return tuple(
                (each.centres.tobytes(), total) for each, total, _ in search(SHAPES, 1, 10)
            )

    results = on_every_simd_path(lambda: {fit(threads) for threads in (1, 2, 5)})
    assert len(set().union(*results)) == 1


def test_a_mixture_of_the_wrong_shape_is_refused():
    [(mixture, _, _)] = search(SHAPES[:1], 3, 3)
    with pytest.raises(ValueError, match="shape of centres"):
        mixture.replace(centres=mixture.centres[:2]).assign(ROWS.view(), np.zeros(3))


def test_distances_to_anchors_equal_brute_force():
    rows = ROWS.where(np.r_[:300, :20])  # with duplicates
    expected = np.linalg.norm(rows.numbers[:, None] - rows.numbers[:140], axis=2)
    for rank in (1, 4):
        distances = _core.distances_to_anchors(rows.view(), 140, rank, workers(""))
        assert_allclose(distances, np.sort(expected)[:, rank - 1])

import numpy as np
import pytest
import reference
from helpers import random_rows
from numpy.testing import assert_allclose

from pyclust import _core
from pyclust.base.execution import workers
from pyclust.methods.twostep.clusters import ClusterFeatures
from pyclust.prepare.coding import CodedRows


def hierarchy_of(rows, euclidean=False):
    singles = ClusterFeatures(
        counts=rows.weights,
        means=rows.numbers,
        squared_deviations=0 * rows.numbers,
        level_counts=np.eye(rows.slot_count)[rows.slots].sum(axis=1),
    )
    return _core.Hierarchy(singles, rows.numbers.shape[1], rows.slot_count, euclidean, workers(""))


def test_two_rows_by_hand():
    rows = CodedRows(np.array([[0.0], [4.0]]), np.array([[0], [1]], np.int32), 2, np.ones(2))
    # A variance of 4 costs 2/2 ln(1 + 4), and two different levels cost 2 ln 2.
    assert hierarchy_of(rows).distances[1] == pytest.approx(np.log(5) + 2 * np.log(2), rel=1e-14)


@pytest.mark.parametrize(
    ("numbers", "categories", "euclidean"),
    [(3, 2, False), (40, 0, False), (1, 6, False), (2, 0, True)],
)
def test_merges_equal_a_plain_search_of_all_pairs(numbers, categories, euclidean):
    rows = random_rows(26, numbers, categories)
    hierarchy = hierarchy_of(rows, euclidean)
    costs, distances = reference.merge_closest(rows.numbers, rows.slots, euclidean)
    assert_allclose(hierarchy.costs, costs, atol=1e-11)
    assert_allclose(hierarchy.distances, distances, atol=1e-11)


def test_ties_go_to_the_lowest_indices():
    rows = CodedRows(np.arange(4.0)[:, None], np.empty((4, 0), np.int32), 0, np.ones(4))
    assert hierarchy_of(rows).cut(3)["means"].ravel().tolist() == [0.5, 2, 3]


def test_rows_go_to_the_cluster_at_the_least_distance():
    rows = random_rows(150, 3, 2)
    members = [list(range(start, 150, 10)) for start in range(10)]
    cuts = [ClusterFeatures(**hierarchy_of(rows.where(each)).cut(1)) for each in members]
    clusters = cuts[0]
    for cut in cuts[1:]:
        clusters = clusters.followed_by(cut)

    result = clusters.assign(rows.view(), np.full(10, -3.0), "best_scores")
    expected = np.array(
        [
            [reference.distance(rows.numbers, rows.slots, [row], each) for each in members]
            for row in range(150)
        ]
    )
    assert result.labels.tolist() == expected.argmin(axis=1).tolist()
    assert_allclose(-result.best_scores, expected.min(axis=1))
    assert result.outliers.tolist() == (expected.min(axis=1) > 3).tolist()

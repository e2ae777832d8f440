"""Classic mode against figures from SPSS and from worked examples."""

import numpy as np
import pandas as pd
import pytest
from helpers import batches_of
from numpy.testing import assert_allclose

from pyclust import TwoStep, _core
from pyclust.base.execution import workers
from pyclust.methods.twostep.clusters import ClusterFeatures
from pyclust.methods.twostep.count import choose_by_distance, with_distance_ratios
from pyclust.methods.twostep.method import TwoStepMethod
from pyclust.methods.twostep.tree import Tree


@pytest.fixture
def cars(public_data):
    table = pd.read_csv(public_data / "oracle/car_sales.csv")
    return table.drop(columns=["manufact", "model", "sales", "resale"])


@pytest.fixture
def bank(public_data):
    return pd.read_csv(public_data / "oracle/bank12.csv", index_col="customer")


def test_car_sales(cars):
    model = TwoStep(mode="classic").fit(cars)
    # fmt: off
    bic = [1214.377, 974.051, 885.924, 897.559, 931.760, 968.073, 1026.000, 1086.815, 1161.740,
           1237.063, 1316.271, 1396.192, 1477.199, 1559.230, 1644.366]
    ratios = [1.829, 2.190, 1.368, 1.036, 1.576, 1.083, 1.687, 1.020, 1.239, 1.046, 1.075, 1.076,
              1.301, 1.044]
    # fmt: on
    assert_allclose(model.criteria_["bic"], bic, atol=1e-3, rtol=0)
    assert_allclose(model.criteria_["distance_ratio"].loc[2:], ratios, atol=1e-3, rtol=0)
    assert np.bincount(model.labels_ + 1).tolist() == [5, 62, 51, 39]
    assert sorted(model.model_.clusters.counts) == [40, 49, 63]

    by_cluster = cars[model.labels_ >= 0].groupby(model.labels_[model.labels_ >= 0])
    assert_allclose(by_cluster.price.mean(), [19.617, 37.300, 26.562], atol=1e-3)
    assert by_cluster.type.agg(lambda each: (each != "Automobile").sum()).tolist() == [1, 0, 39]
    assert model.importance_.head(3).round(3).to_dict() == {
        "type": 1,
        "curb_wgt": 0.813,
        "mpg": 0.766,
    }


def test_the_euclidean_distance_peels_off_single_cars(cars):
    with pytest.warns(UserWarning, match="peel off outliers"):
        model = TwoStep(mode="classic", distance="euclidean", n_clusters=3).fit(
            cars.dropna().drop(columns="type")
        )
    assert sorted(model.model_.clusters.counts) == [1, 1, 150]


def test_the_count_rule_on_a_table_from_spss():
    # fmt: off
    aic = np.array([42679.177, 29736.437, 25584.939, 22736.637, 21145.674, 19567.475, 18554.435,
                    17765.615, 17005.491, 16356.395, 15802.853])
    # fmt: on
    distances = 42 - np.diff(aic, prepend=np.nan) / 2
    table = with_distance_ratios(pd.DataFrame({"aic": aic}, range(1, 12)), "aic", distances)
    ratios = [3.076, 1.444, 1.751, 1.008, 1.515, 1.257, 1.034, 1.151, 1.150]
    assert_allclose(table["distance_ratio"].loc[2:10], ratios, atol=1e-3, rtol=0)
    choice = choose_by_distance(table, "aic", most=10)
    assert (choice.chosen, choice.runner_up) == (2, 4)


def test_bank_customers_from_four_subclusters(bank):
    batches = batches_of(bank)
    coding = Tree.grow(batches, TwoStepMethod(missing="drop")).coding
    numbers, slots = coding.view(*batches).to_arrays()
    members = [np.array(each) - 1 for each in ([1, 3, 9, 11], [2, 7], [4, 5, 6], [8, 10, 12])]
    features = ClusterFeatures(
        counts=[float(len(each)) for each in members],
        means=[numbers[each].mean(axis=0) for each in members],
        squared_deviations=[numbers[each].var(axis=0) * len(each) for each in members],
        level_counts=[np.bincount(slots[each].ravel(), minlength=6) for each in members],
    )

    def hierarchy(*clusters):
        return _core.Hierarchy(features.take(list(clusters)), 2, 6, False, workers(""))

    assert hierarchy(0, 1).distances[1] == pytest.approx(5.4782, abs=1e-4)
    assert hierarchy(2, 3).distances[1] == pytest.approx(0.9095, abs=1e-4)
    bic = 2 * hierarchy(0, 1, 2, 3).costs + np.arange(1, 5) * 8 * np.log(12)
    assert_allclose(bic, [82.659, 76.051, 84.974, 103.035], atol=1e-3, rtol=0)


def test_bank_customers_from_their_rows(bank):
    classic = TwoStep(mode="classic").fit(bank)
    assert classic.criteria_["bic"][2] == pytest.approx(73.466, abs=1e-3)
    assert bank.groupby(classic.labels_).marital.nunique().tolist() == [1, 1]
    refined = TwoStep().fit_predict(bank)
    assert bank.index[refined == refined[0]].tolist() == [1, 2, 3, 7, 9, 11]
    assert refined.max() == 1

"""When a model that learns from batches should be fitted afresh."""

import numpy as np
from scipy.special import bdtrc

from pyclust.methods.mcdc.model import McdcModel
from pyclust.table.columns import Table

_TIMES_EXPECTED = 5
_MOST_CHANCE = 0.001  # so that one odd row in a small batch is no alarm
_LEAST_EXPECTED_SHARE = 0.001


def refit_advice(model: McdcModel, binned: Table, anomaly_quantile: float) -> list[str]:
    anomalies = int(np.count_nonzero(model.anomaly_scores(binned) > model.threshold_for_new_rows))
    expected = max(1 - anomaly_quantile, _LEAST_EXPECTED_SHARE)
    is_many = anomalies > _TIMES_EXPECTED * expected * binned.rows
    if not is_many or bdtrc(anomalies - 1, binned.rows, expected) > _MOST_CHANCE:
        return []
    return [
        f"{anomalies / binned.rows:.0%} of these rows are anomalies, against {expected:.1%} in "
        "training. partial_fit adds no cluster and no level, so fit again on recent rows."
    ]

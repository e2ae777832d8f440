"""The best mixture for each cluster count in a range, from the core's search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.execution import workers
from pyclust.methods.mixture import Mixture
from pyclust.methods.twostep.count import criteria_table, penalty_per_parameter
from pyclust.prepare.coding import CodedRows

# A full covariance costs columns^3 per iteration, and beyond this a sample cannot estimate it.
_MOST_TIED_COLUMNS = 256


@dataclass(frozen=True)
class Search:
    """Per count, the shape of mixture with the lower criterion."""

    mixtures: dict[int, Mixture]
    criteria: pd.DataFrame
    cost_of_cluster: float  # the criterion's penalty for one more


def search_mixtures(
    rows: CodedRows,
    counts: range,
    *,
    variance_floors: Floats,
    level_shares: Floats,
    criterion: str = "bic",
    tied: bool = True,
    leading_columns: Sequence[int] = (),
) -> Search:
    """The weights of `rows` are their evidence. Counts above the distinct rows are lowered."""
    numbers = rows.numbers.shape[1]
    shapes = [_core.Shape.diagonal]
    if tied and 0 < numbers <= _MOST_TIED_COLUMNS:
        shapes.append(_core.Shape.tied)
    solutions = _core.search_mixtures(
        rows.view(),
        rows.weights,
        variance_floors,
        level_shares,
        counts[0],
        counts[-1],
        shapes,
        leading_columns,
        workers("Fitting mixtures"),
    )
    columns: Any = map(np.array, zip(*solutions, strict=True))
    shape, fields, log_likelihoods, overlaps = columns

    sizes = np.array([len(each["shares"]) for each in fields])
    is_tied = shape == _core.Shape.tied
    per_cluster = 1 + numbers + rows.slot_count - rows.slots.shape[1]
    variances = np.where(is_tied, numbers * (numbers + 1) // 2, sizes * numbers)
    evidence = float(rows.weights.sum())
    table = criteria_table(
        sizes.tolist(), log_likelihoods, sizes * per_cluster - 1 + variances, evidence
    )
    discount = _discount_for_rare_levels(level_shares, rows.slots.shape[1], evidence)
    table["bic"] -= sizes * discount

    ranked = np.lexsort((table[criterion], sizes))
    best = ranked[:: len(shapes)]
    return Search(
        {int(sizes[index]): Mixture(**fields[index]) for index in best},
        table.iloc[best].assign(
            shape=np.where(is_tied, "tied", "diagonal")[best],
            overlap=overlaps[best],
            smallest=[round(fields[index]["shares"].min() * evidence) for index in best],
        ),
        (per_cluster + numbers) * penalty_per_parameter(criterion, max(evidence, 2))
        - (discount if criterion == "bic" else 0),
    )


def _discount_for_rare_levels(level_shares: Floats, columns: int, evidence: float) -> float:
    """How much less than ln(n) each a cluster's level shares cost in the BIC.

    A share is learnt only from the rows that have the level, and another cluster takes half of
    those. At the full price, one column of cities would make every further cluster too dear.
    """
    if not columns:
        return 0.0
    full = penalty_per_parameter("bic", evidence)
    least = penalty_per_parameter("aic", evidence)
    prices = np.minimum(np.maximum(np.log1p(evidence * level_shares / 2), least), full)
    return float((full - prices).mean() * (len(level_shares) - columns))

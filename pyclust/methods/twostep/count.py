"""Choosing the number of clusters. Tables of criteria are indexed by that number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats, Integers
from pyclust.methods.clustering import CountChoice
from pyclust.methods.twostep.body import SMALLEST_GROUP

# SPSS's constants.
_LEAST_CHANGE_RATIO = 0.04
_CLEAR_LEAD = 1.15

_NO_DISTANCE = 1e-12  # what is left of 0 after rounding
_CLEAR_JUMP = 2
_LEAST_GAIN_SHARE = 0.1
_MOST_OVERLAP = 0.02  # two equal, round clusters overlap this much at 4.4 deviations apart


def penalty_per_parameter(criterion: str, rows: float) -> float:
    return float(np.log(rows)) if criterion == "bic" else 2.0


def criteria_table(
    counts: Sequence[int], log_likelihoods: Floats, parameters: Integers, rows: float
) -> pd.DataFrame:
    values = {
        name: -2 * log_likelihoods + parameters * penalty_per_parameter(name, rows)
        for name in ("bic", "aic")
    }
    return pd.DataFrame(values, index=pd.Index(counts, name="n_clusters"))


def choose_minimum(criteria: pd.DataFrame, criterion: str) -> CountChoice:
    best, *others = criteria[criterion].sort_values(kind="stable").index
    reason = f"It has the lowest {criterion.upper()}."
    return CountChoice(criteria, criterion, best, others[0] if others else None, reason, others)


def with_distance_ratios(criteria: pd.DataFrame, criterion: str, distances: Floats) -> pd.DataFrame:
    """SPSS's table. `distances` has, per count, the distance of the merge to one cluster fewer."""
    distances = np.where(distances < _NO_DISTANCE, 0, distances)
    change = np.diff(criteria[criterion].to_numpy(), prepend=np.nan)
    first_change = change[1] if len(change) > 1 else np.nan
    # Past the last count only identical rows, or rows within the threshold, are left to part.
    with np.errstate(all="ignore"):
        return criteria.assign(
            change=change,
            change_ratio=change / first_change,
            distance_ratio=distances / np.r_[distances[1:], 0],
        )


def choose_by_distance(table: pd.DataFrame, criterion: str, most: int) -> CountChoice:
    """SPSS's two stages: the criterion bounds the count, and the merge distances pick it."""
    shown, name = table.loc[:most], criterion.upper()
    if len(shown) == 1 or table["change"][2] >= 0:
        return _one_cluster(shown, criterion)

    flat = table.index[table["change_ratio"] < _LEAST_CHANGE_RATIO]
    bound = min(most, flat[0] - 1) if len(flat) else most
    ratios = table["distance_ratio"].loc[2:bound].sort_values(ascending=False, kind="stable")
    chosen, runner_up = ratios.index[0], None
    reason = (
        f"The {name} improves little beyond {bound} clusters. Up to there, the step from "
        "{} clusters to one fewer joins clusters that are far more distant than the step before."
    )
    if len(ratios) > 1:
        runner_up = ratios.index[1]
        if ratios[chosen] <= _CLEAR_LEAD * ratios[runner_up]:
            runner_up, chosen = sorted([chosen, runner_up])
            reason += f" So does the step from {runner_up}; in a close call the larger count wins."
    return CountChoice(
        shown, criterion, chosen, runner_up, reason.format(chosen), list(ratios.index)
    )


def with_jumps(criteria: pd.DataFrame, criterion: str, cost_of_cluster: float) -> pd.DataFrame:
    """Adds what each count gains on the one before, and how many times more than the next that is.

    Half a cluster's penalty is added to both sides of that ratio, so that two gains near zero do
    not look like a jump.
    """
    gains = -np.diff(criteria[criterion].to_numpy(), prepend=np.nan)
    padded = np.maximum(np.r_[gains, 0], 0) + cost_of_cluster / 2
    return criteria.assign(gain=gains, jump=padded[:-1] / padded[1:])


def choose_by_jump(table: pd.DataFrame, criterion: str, most: int) -> CountChoice:
    """The last clear jump among the counts that matter, and then any clusters that are apart."""
    shown, name = table.loc[:most], criterion.upper()
    lowest = shown[criterion].idxmin()
    if lowest == 1:
        return _one_cluster(shown, criterion)

    # Real tables are never quite Gaussian, so the criterion keeps falling in small, uneven steps.
    # A jump among those says nothing, unless it leaves every cluster apart from all others.
    useful = shown.loc[2:lowest]
    apart = (useful["overlap"] <= _MOST_OVERLAP) & (useful["smallest"] >= SMALLEST_GROUP)
    large = useful["gain"] >= _LEAST_GAIN_SHARE * useful["gain"].max()
    jumps = useful["jump"][large | apart]
    clear = jumps.index[jumps >= _CLEAR_JUMP]
    chosen = bend = clear[-1] if len(clear) else jumps.idxmax()
    while apart.get(chosen + 1, False):
        chosen += 1

    gain, next_gain = table["gain"][bend], table["gain"].get(bend + 1, 0)
    reason = (
        f"Going to {bend} clusters improves the {name} by {gain:,.0f}, and going on to {bend + 1} "
        + (f"by {next_gain:,.0f}. " if next_gain > 0 else "does not. ")
        + f"That is the {'last clear' if len(clear) else 'sharpest'} bend among the large steps."
    )
    if chosen > bend:
        reason += f" Up to {chosen} clusters, though, each one is clearly apart from all others."
    others = (jumps if len(jumps) > 1 else shown["jump"].loc[2:]).drop(chosen)
    runner_up = others.idxmax() if len(others) else 1
    ranking = list(jumps.sort_values(ascending=False, kind="stable").index)
    return CountChoice(shown, criterion, chosen, runner_up, reason, ranking)


def _one_cluster(criteria: pd.DataFrame, criterion: str) -> CountChoice:
    others = criteria[criterion].loc[2:]
    reason = f"Splitting the rows does not improve the {criterion.upper()}."
    return CountChoice(criteria, criterion, 1, others.idxmin() if len(others) else None, reason)

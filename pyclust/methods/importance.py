"""How strongly each column tells the clusters apart, as SPSS defines it.

It is -log10(p) of an F test for numbers or a chi-square test for categories, over the largest such
value. The clusters were made from these columns, so it is a ranking and not a test.
"""

import numpy as np
import pandas as pd
from scipy import special

from pyclust.table.repeats import chi_square
from pyclust.table.summary import Moments, Summary

# Below this a tail probability is about to underflow, and its logarithm comes from a series.
_SMALLEST_TAIL = 1e-280
# A column without variance inside the clusters would have an infinite F, and rank alone.
_LEAST_WITHIN_SHARE = 1e-6


def column_importance(summary: Summary) -> pd.Series:
    """From 1 down to 0, by column name. All are 0 for a single cluster."""
    evidence = {name: -_log_anova_tail(moments) for name, moments in summary.numbers.items()}
    for name, counts in summary.categories.items():
        evidence[name] = -_log_chi_square_tail(*chi_square(counts.with_blanks))
    ranked = sorted(evidence, key=lambda name: (-evidence[name], name))
    values = np.abs([evidence[name] for name in ranked])
    return pd.Series(values / (values.max(initial=0) or 1), ranked, name="importance")


def _log_anova_tail(moments: Moments) -> float:
    rows, groups = moments.counts.sum(), np.count_nonzero(moments.counts)
    if groups < 2 or rows <= groups or moments.minima.min() == moments.maxima.max():
        return 0.0
    mean = (moments.counts * moments.means).sum() / rows
    between = (moments.counts * (moments.means - mean) ** 2).sum()
    within = moments.squared_deviations.sum()
    if between == 0:
        return 0.0

    # The F test's tail is the incomplete beta function at the share of variance within groups.
    share = max(float(within / (within + between)), _LEAST_WITHIN_SHARE)
    a, b = (rows - groups) / 2, (groups - 1) / 2
    if (tail := special.betainc(a, b, share)) > _SMALLEST_TAIL:
        return float(np.log(tail))
    first_term = a * np.log(share) + b * np.log1p(-share) - np.log(a) - special.betaln(a, b)
    return float(first_term - np.log1p(-share * (a + b) / (a + 1)))


def _log_chi_square_tail(statistic: float, freedom: int) -> float:
    if freedom < 1:
        return 0.0
    a, x = freedom / 2, statistic / 2
    if (tail := special.gammaincc(a, x)) > _SMALLEST_TAIL:
        return float(np.log(tail))
    return float(a * np.log(x) - x - special.gammaln(a) - np.log(x - a + 1))

"""GMM mode: a baseline that fits Gaussians with full covariances to the sample."""

import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from pyclust.base.arrays import Floats
from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.methods.clustering import CountChoice
from pyclust.methods.twostep.body import Body, find_body
from pyclust.methods.twostep.count import choose_minimum, criteria_table
from pyclust.methods.twostep.gaussians import Gaussians, one_hot_matrix
from pyclust.methods.twostep.model import Fit
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.table.batches import Batches

MOST_COLUMNS = 500
_STARTS = 5


def fit_gmm(batches: Batches, options: TwoStepOptions) -> Fit:
    body = find_body(batches, options)
    matrix = _unweighted_matrix(body)
    rows, width = matrix.shape
    if width > MOST_COLUMNS:
        raise InputError(
            f"Mode 'gmm' takes up to {MOST_COLUMNS} numeric columns and levels together, but this "
            f"table has {width:,}. Use mode 'refined'."
        )

    most = min(options.given_count or options.most_clusters, len(np.unique(matrix, axis=0)))
    counts = [most] if options.given_count or most == 1 else list(range(2, most + 1))
    fits = {}
    for done, count in enumerate(counts):
        report_progress("Fitting mixtures", done / len(counts))
        fits[count] = _fit_gaussians(matrix, count, options.seed)

    criteria = criteria_table(
        counts,
        np.array([np.logaddexp.reduce(fit.scores(matrix), axis=1).sum() for fit in fits.values()]),
        np.array(counts) * (1 + width + width * (width + 1) // 2) - 1,
        rows,
    )
    if options.given_count:
        choice = CountChoice.given(criteria, options.criterion, options.given_count)
    else:
        choice = choose_minimum(criteria, options.criterion)
    cutoffs = np.full(choice.chosen, body.outlier_log_density)
    return Fit(body.coding, fits[choice.chosen], cutoffs, choice, facts=body.facts)


def _unweighted_matrix(body: Body) -> Floats:
    """scikit-learn takes no weights, so rows are repeated instead."""
    rows = body.rows
    repeats = np.maximum(1, np.round(rows.weights * body.evidence_per_row)).astype(np.intp)
    return one_hot_matrix(rows.numbers, rows.slots, rows.slot_count).repeat(repeats, axis=0)


def _fit_gaussians(matrix: Floats, count: int, seed: int) -> Gaussians:
    # Imported here because scikit-learn takes a second to load, and no other mode needs it.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if not np.ptp(matrix, axis=0).any():  # scikit-learn refuses a single row, or no columns
        roots = np.eye(matrix.shape[1])[None]
        return Gaussians(shares=np.ones(1), means=matrix[:1], precision_roots=roots)
    # On a sample, threads only wait for each other, and their sums would depend on their number.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        fit = GaussianMixture(count, n_init=_STARTS, random_state=seed % 2**32).fit(matrix)
    return Gaussians(
        shares=fit.weights_, means=fit.means_, precision_roots=fit.precisions_cholesky_
    )

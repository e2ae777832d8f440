"""Small, separate groups: light clusters of the sample, and groups too small to show in it.

For those, the rows that fit worst are clustered by themselves.
"""

from dataclasses import replace

import numpy as np

from pyclust.base.arrays import Flags, Floats
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.options import McdcOptions
from pyclust.methods.mcdc.search import Search
from pyclust.table.batches import Batches
from pyclust.table.sample import Sample, draw_sample

_LEAST_ROWS = 6
_MISFIT_SHARE, _MISFIT_SAMPLE, _MISFIT_RUNS, _MISFIT_SEEDS = 0.005, 2048, 2, 16
# A group's usual row is this much likelier in it, in logarithms and for all its small share.
_LEAST_MARGIN = 3
# It also fits there no worse than this share of the other rows fit theirs. Scattered rows do not.
_LOOSEST_SHARE = 0.05


def find_groups(
    search: Search, binned: Batches, coding: LevelCoding, options: McdcOptions
) -> Classes:
    """In rows of the table, the largest first."""
    main = search.in_rows(search.main)
    light = search.in_rows(search.finest.take(np.flatnonzero(search.is_light)))
    groups = light.take(np.flatnonzero(_stand_apart(light, search, main, search, coding)))
    if search.evidence_per_row < 1:
        known = main.followed_by(groups)
        cutoff = np.quantile(known.best_scores(search.view)[1], _MISFIT_SHARE, method="lower")
        cutoffs, mixture = np.full(known.size, cutoff), known.mixture
        misfits = binned.map(
            lambda table: table.take(
                np.flatnonzero(mixture.assign(coding.view(table), cutoffs).outliers)
            )
        )
        if misfits.rows >= _LEAST_ROWS:
            quick = replace(
                options,
                n_clusters="auto",
                refine=True,
                runs=_MISFIT_RUNS,
                initial_clusters=_MISFIT_SEEDS,
                sample_size=_MISFIT_SAMPLE,
            )
            second = Search.run(draw_sample(misfits, _MISFIT_SAMPLE, options.seed), coding, quick)
            found = second.in_rows(second.finest)
            apart = _stand_apart(found, second, known, search, coding)
            groups = groups.followed_by(found.take(np.flatnonzero(apart)))
    return groups.take(np.argsort(-groups.counts, kind="stable"))


def _stand_apart(
    candidates: Classes, among: Search, main: Classes, body: Search, coding: LevelCoding
) -> Flags:
    """`among` has the candidates' rows, and `body` those of the main clusters."""
    if not candidates.size:
        return np.zeros(0, bool)
    both = main.followed_by(candidates)
    log_shares = np.log(both.mixture.shares)
    labels = both.best(among.view)
    elsewhere = main.best_scores(among.view)[1]
    body_labels, body_scores = both.best_scores(body.view)
    loosest = np.quantile(body_scores - log_shares[body_labels], _LOOSEST_SHARE)

    def stands_apart(cluster: int) -> bool:
        members = labels == cluster
        weights = among.sample.weights[members]
        if weights.sum() < _LEAST_ROWS:
            return False
        own = _held_out_scores(among.sample.where(members), coding, main.smoothing)
        is_sound = (own + log_shares[cluster] - elsewhere[members] >= _LEAST_MARGIN) & (
            own >= loosest
        )
        return bool(weights[is_sound].sum() > weights.sum() / 2)

    return np.array([stands_apart(cluster) for cluster in range(main.size, both.size)])


def _held_out_scores(members: Sample, coding: LevelCoding, smoothing: float) -> Floats:
    """Each row's log-likelihood by the counts of the others. A few rows with many columns would
    always fit their own counts well."""
    slots, blank = coding.view(members.table).to_arrays()[1], coding.starts[-1]
    is_filled = slots != blank
    counts = np.bincount(slots.ravel(), members.copies.repeat(slots.shape[1]))
    totals = (members.copies[:, None] * is_filled).sum(axis=0)
    shares = (counts[slots] - 1 + smoothing) / (
        totals - is_filled + smoothing * np.diff(coding.starts)
    )
    return np.log(shares, out=np.zeros_like(shares), where=is_filled).sum(axis=1)

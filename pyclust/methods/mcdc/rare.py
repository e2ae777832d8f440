"""Small, separate groups: light clusters of the sample, and groups too small to show in it.

For those, the rows that fit worst are clustered by themselves.
"""

from dataclasses import replace

import numpy as np

from pyclust.base.arrays import Flags
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.options import McdcOptions
from pyclust.methods.mcdc.search import Search
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.sample import draw_sample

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
    groups = light.take(np.flatnonzero(_stand_apart(light, search, main, search)))
    if search.evidence_per_row < 1:
        known = main.followed_by(groups)
        # Each level in a pool is rare, however common the pool.
        mixture = known.mixture
        mixture = mixture.replace(level_shares=mixture.level_shares / coding.levels_per_slot)
        scores = mixture.assign(search.view, np.zeros(known.size), "best_scores").best_scores
        cutoffs = np.full(known.size, np.quantile(scores, _MISFIT_SHARE, method="lower"))

        def misfits_in(table: Table) -> Table:
            return table.take(np.flatnonzero(mixture.assign(coding.view(table), cutoffs).outliers))

        misfits = Batches(binned.tables.derive(misfits_in).kept())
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
            apart = _stand_apart(found, second, known, search)
            groups = groups.followed_by(found.take(np.flatnonzero(apart)))
    return groups.take(np.argsort(-groups.counts, kind="stable"))


def _stand_apart(candidates: Classes, among: Search, main: Classes, body: Search) -> Flags:
    """`among` has the candidates' rows, and `body` those of the main clusters."""
    if not candidates.size:
        return np.zeros(0, bool)
    both = main.followed_by(candidates)
    log_shares = np.log(both.mixture.shares)
    labels = both.best(among.view)
    elsewhere = main.best_scores(among.view)[1]
    # In the sample's own counts, as a few rows with many columns would always fit those well.
    as_sampled = candidates.scaled(among.evidence_per_row)
    held_out = as_sampled.held_out_scores(among.view, np.maximum(labels - main.size, 0))
    body_labels, body_scores = both.best_scores(body.view)
    loosest = np.quantile(body_scores - log_shares[body_labels], _LOOSEST_SHARE)

    def stands_apart(cluster: int) -> bool:
        members = labels == cluster
        weights = among.sample.weights[members]
        if weights.sum() < _LEAST_ROWS:
            return False
        own = held_out[members]
        is_sound = (own + log_shares[cluster] - elsewhere[members] >= _LEAST_MARGIN) & (
            own >= loosest
        )
        return bool(weights[is_sound].sum() > weights.sum() / 2)

    return np.array([stands_apart(cluster) for cluster in range(main.size, both.size)])

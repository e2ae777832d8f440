"""Why there are so many clusters, for the report."""

import numpy as np
import pandas as pd

from pyclust.methods.clustering import CountChoice
from pyclust.methods.roundtrip.merge_tree import margins
from pyclust.methods.roundtrip.options import RoundTripOptions
from pyclust.methods.roundtrip.partition import Partition

_COUNTS_BELOW, _COUNTS_ABOVE = 15, 5


def explain_count(partition: Partition, found: int, options: RoundTripOptions) -> CountChoice:
    ranked = partition.saliences
    most = max(found, min(found + _COUNTS_ABOVE, len(ranked)))
    criteria = pd.DataFrame(
        {"salience": np.pad(ranked, (0, most))[:most], "margin": margins(ranked, most)},
        pd.RangeIndex(1, most + 1, name="n_clusters"),
    ).loc[found - _COUNTS_BELOW :]
    if options.given_count:
        reason = " ".join(["The count was given.", *partition.remarks])
        return CountChoice(criteria, "salience", found, None, reason)

    standing = int(np.count_nonzero(ranked >= options.min_salience))
    finding = (
        f"In the graph, {standing} groups stand out with a salience of at least "
        f"{options.min_salience:g}, where 1 is the deepest valley that chance would dig."
        if standing > 1
        else "No part of the graph stands out from the rest by more than chance would give."
    )
    reason = " ".join([finding, *partition.remarks])
    others = criteria["margin"].drop([found, 1], errors="ignore")
    runner_up = others.idxmax() if others.any() else None
    # Beyond the groups that stand out, margins differ only by chance.
    leads = margins(ranked, standing)[1:]
    ranking = (np.argsort(-leads, kind="stable") + 2).tolist()
    return CountChoice(criteria, "salience", found, runner_up, reason, ranking)

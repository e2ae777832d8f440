"""What a fit tells its user: warnings, and facts for the report."""

from collections.abc import Iterator

import numpy as np

from pyclust.base.wording import counted
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.neighbors.sparse_space import SparseSpace
from pyclust.methods.roundtrip.few import MOST_NODES
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods
from pyclust.methods.roundtrip.options import RoundTripOptions
from pyclust.methods.roundtrip.partition import Partition

_CONTRAST_RANK, _LEAST_CONTRAST = 10, 1.2


def warnings_of(
    options: RoundTripOptions,
    space: TableSpace | SparseSpace,
    around: Neighborhoods,
    partition: Partition,
) -> list[str]:
    return [
        *around.warnings,
        *_low_contrast(around, space),
        *_no_core(options, around, partition),
    ]


def shortage_of(options: RoundTripOptions, around: Neighborhoods) -> str:
    if around.size < (options.given_count or 0):
        return "there are too few distinct rows."
    return f"no more groups of at least {options.least_size:,} rows (min_cluster_size) stand apart."


def _no_core(
    options: RoundTripOptions, around: Neighborhoods, partition: Partition
) -> Iterator[str]:
    if around.size <= MOST_NODES or len(partition.saliences):
        return
    yield (
        f"No {options.least_size} rows hold together with {options.core_order} round trips "
        f"each at K = {around.k}, so the graph shows nothing. Lower min_cluster_size or "
        "core_order."
    )


def _low_contrast(around: Neighborhoods, space: TableSpace | SparseSpace) -> Iterator[str]:
    if around.width < _CONTRAST_RANK or space.source == "edges":
        return
    if (ratio := np.median(around.graphs.distance_ratios(_CONTRAST_RANK))) < _LEAST_CONTRAST:
        yield (
            f"Distances have little contrast: the {_CONTRAST_RANK}th neighbour is usually only "
            f"{ratio:.2f} times as far as the first. Fewer columns, or their principal components, "
            "may show more."
        )


def facts_of(
    around: Neighborhoods, space: TableSpace | SparseSpace, background_rows: int
) -> list[str]:
    recall = around.lists.recall
    search = "exactly" if recall is None else f"by NN-descent, with a recall of {recall:.3f}"
    facts = [
        f"The {around.width} nearest neighbours of {counted(around.size, 'distinct row')} were "
        f"found {search}, and K is {around.k}."
    ]
    if space.source != "edges":
        facts.append(f"The metric is {space.metric}.")
    if background_rows:
        facts.append(f"An even background of {counted(background_rows, 'row')} is labelled noise.")
    return facts

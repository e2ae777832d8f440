"""Refined mode: a mixture fitted on the sample, and a second look at the rows that it misses."""

from dataclasses import replace

import numpy as np

from pyclust.base.wording import counted, listed
from pyclust.methods.clustering import CountChoice
from pyclust.methods.mixture import Mixture
from pyclust.methods.twostep.body import SMALLEST_GROUP, Body, find_body
from pyclust.methods.twostep.count import choose_by_jump, choose_minimum, with_jumps
from pyclust.methods.twostep.leading import leading_columns
from pyclust.methods.twostep.model import Fit
from pyclust.methods.twostep.options import TwoStepOptions
from pyclust.methods.twostep.rare import RareGroup, add_groups, find_misfits, find_rare_groups
from pyclust.methods.twostep.search import Search, search_mixtures
from pyclust.table.batches import Batches

_MOST_REFITS = 3
_LEAST_ROWS_PER_CLUSTER = 5  # with fewer distinct rows, clusters of one are natural


def fit_refined(batches: Batches, options: TwoStepOptions) -> Fit:
    body = find_body(batches, options)
    mixture, choice = _fit_body(body, options, options.given_count)
    for _ in range(_MOST_REFITS):
        if (rest := _without_loners(body, mixture)) is None:
            break
        body = rest
        mixture, choice = _fit_body(body, options, options.given_count)
    best_clusters, misfits = find_misfits(batches, body, mixture, options.seed)
    groups = find_rare_groups(body, mixture, misfits)
    if options.min_cluster_size:
        groups = [group for group in groups if group.rows >= options.least_size]
    if options.given_count is None:
        groups = [group for group in groups if group.certain and group.rows >= SMALLEST_GROUP]

    admitted = groups[: _room_for_groups(body, options, choice, len(groups))]
    if admitted:
        count = options.given_count
        if count and choice.chosen + len(admitted) > count:
            mixture, choice = _fit_body(body, options, count - len(admitted))
        mixture = add_groups(body, mixture, admitted)
        choice = _counting_groups(choice, len(admitted))

    return Fit(
        body.coding,
        mixture,
        body.outlier_log_density - mixture.blur_penalties,
        choice,
        warnings=_crowded_out(groups[len(admitted) :], options),
        facts=body.facts + _found(admitted),
        best_clusters=None if admitted else best_clusters,
    )


def _fit_body(
    body: Body, options: TwoStepOptions, count: int | None
) -> tuple[Mixture, CountChoice]:
    # A search starts above the count it is after, because dropping a cluster makes a good start.
    counts = range(count, count + 3) if count else range(1, options.most_clusters + 2)
    rows = replace(body.rows, weights=body.rows.weights * body.evidence_per_row)
    leading = leading_columns(body, options.seed)
    search = search_mixtures(
        rows,
        counts,
        variance_floors=body.variance_floors,
        level_shares=body.level_shares,
        criterion=options.criterion,
        leading_columns=leading,
    )
    if count:
        choice = CountChoice.given(search.criteria, options.criterion, count)
    elif (choice := _choose(search, options)).chosen == 1 and leading:
        # In few rows, the price of a cluster in all other columns outweighs even a wide gap.
        narrow = search_mixtures(
            replace(rows, numbers=rows.numbers[:, leading], slots=rows.slots[:, :0], slot_count=0),
            counts,
            variance_floors=body.variance_floors[leading],
            level_shares=body.level_shares[:0],
            criterion=options.criterion,
        )
        choice = _choose(narrow, options)
        choice.reason = f"Only the columns with a gap of their own were counted. {choice.reason}"
    return search.mixtures[choice.chosen], choice


def _choose(search: Search, options: TwoStepOptions) -> CountChoice:
    table = with_jumps(search.criteria, options.criterion, search.cost_of_cluster)
    if options.count_rule == "minimum":
        return choose_minimum(table.loc[: options.most_clusters], options.criterion)
    return choose_by_jump(table, options.criterion, options.most_clusters)


def _without_loners(body: Body, mixture: Mixture) -> Body | None:
    """The body less the rows that have a cluster to themselves, if any do.

    Such a row is odd in a way that the search for strays cannot see, such as in all its levels.
    """
    rows = body.rows
    if len(rows.weights) < _LEAST_ROWS_PER_CLUSTER * mixture.size:
        return None
    labels = mixture.best_clusters(rows)
    alone = np.bincount(labels, rows.weights * body.evidence_per_row)[labels] < 1.5
    return replace(body, rows=rows.where(~alone)) if alone.any() else None


def _room_for_groups(body: Body, options: TwoStepOptions, choice: CountChoice, groups: int) -> int:
    """A given count goes to the clusters that the body supports, then to rare groups, and only then
    to finer cuts of the body."""
    count = options.given_count
    if count is None:
        return options.most_clusters - choice.chosen
    if not groups:
        return 0
    _, supported = _fit_body(body, replace(options, max_clusters=count), None)
    return count - supported.chosen


def _counting_groups(choice: CountChoice, groups: int) -> CountChoice:
    return replace(
        choice.with_groups(groups),
        reason=f"{counted(groups, 'small, separate group')} came on top of the {choice.chosen} "
        f"found in the main body of rows. {choice.reason}",
    )


def _sizes(groups: list[RareGroup]) -> str:
    return listed([f"{rows:,.0f}" for rows in np.round([group.rows for group in groups])])


def _found(groups: list[RareGroup]) -> list[str]:
    if not groups:
        return []
    found = counted(len(groups), "small, separate group")
    return [
        f"A second look at the worst-fitting rows found {found}, of about {_sizes(groups)} rows."
    ]


def _crowded_out(groups: list[RareGroup], options: TwoStepOptions) -> list[str]:
    certain = [group for group in groups if group.certain and group.rows >= SMALLEST_GROUP]
    if not certain:
        return []
    return [
        f"There was no cluster to spare for {counted(len(certain), 'small, separate group')} of "
        f"about {_sizes(certain)} rows. Raise {options.count_setting} to give them their own."
    ]

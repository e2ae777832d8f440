"""The permitted range of counts and the least size of a cluster, for every method.

A method's own fit knows two things: how to choose a count or take a given one, and how to do
without clusters under `min_cluster_size`. The rest is done here, by fitting again.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from pyclust.base.wording import counted
from pyclust.methods.clustering import MOST_CLUSTERS, Clustering, CountChoice, Method

_MOST_RETRIES = 3


def within_limits[Options: Method, Result: Clustering](
    method: Options, rows: int, fit: Callable[[Options], Result]
) -> Result:
    """Without limits, or with a range that holds the method's own choice, this fits once."""
    limits = _Limits(method.for_rows(rows), rows, fit)
    result = limits.given(method.given_count) if method.given_count else limits.chosen()
    return replace(result, warnings=[*result.warnings, *limits.warnings(result)])


@dataclass(frozen=True)
class _Limits[Options: Method, Result: Clustering]:
    method: Options
    rows: int
    fit: Callable[[Options], Result]

    @property
    def least_size(self) -> int:
        return int(self.method.min_cluster_size or 1)

    @property
    def room(self) -> int:
        """How many clusters of the least size the rows can fill."""
        return self.rows // self.least_size if self.least_size > 1 else sys.maxsize

    @property
    def permitted(self) -> range:
        most = min(self.method.max_clusters or self.room, self.room)
        return range(min(self.method.min_clusters or 1, most), most + 1)

    def given(self, count: int) -> Result:
        result = self._reach(min(count, self.room))
        return replace(result, choice=_settled(result.choice, _count(result)))

    def chosen(self) -> Result:
        options = self.method.without_range()
        result = free = own = self.fit(options)
        if options.min_cluster_size:
            free = self.fit(replace(options, min_cluster_size=None))
        choice = own.choice
        if _count(own) not in self.permitted:
            result = self._best_in_range(own)
            choice = _with_counts_of(choice, result.choice)

        found = _count(result)
        choice = _settled(choice, found)
        # Where the size has lowered the count, a higher one is no real alternative.
        most = found if _count(own) < _count(free) else self.room
        others = (each for each in self._preferred(choice, choice.runner_up) if each <= most)
        runner_up = next((it for it in others if it != found and it in choice.criteria.index), None)
        reason = " ".join(self._reasons(free, own, found))
        return replace(result, choice=replace(choice, runner_up=runner_up, reason=reason))

    def warnings(self, result: Result) -> Iterator[str]:
        method, found = self.method, _count(result)
        size = f"{counted(self.least_size, 'row')} (min_cluster_size)"
        if found < (wanted := method.given_count or method.min_clusters or 1):
            asked = "asked for" if method.given_count else "that min_clusters asks for"
            cause = result.shortage
            if wanted > self.room:
                cause = f"{self.rows:,} rows cannot fill so many clusters of at least {size}."
            yield f"Found {counted(found, 'cluster')}, not the {wanted} {asked}: {cause}"
        is_whole = len(result.labels) in (0, self.rows)  # unlike a further batch
        if method.min_cluster_size and is_whole and result.sizes.min() < self.least_size:
            yield f"So many rows are noise that even a single cluster has fewer than {size}."

    def _reach(self, count: int) -> Result:
        """Where clusters are lost for being too small, it asks for so many more.

        A method that drops clusters then also drops those beyond `max_clusters`.
        """
        most = self.method.max_clusters and max(self.method.max_clusters, count)
        best = last = self.fit(replace(self.method, n_clusters=count, max_clusters=most))
        asked = count
        for _ in range(_MOST_RETRIES if self.least_size > 1 else 0):
            asked += count - _count(last)
            if _count(last) >= count or asked > MOST_CLUSTERS:
                break
            last = self.fit(replace(self.method, n_clusters=asked, max_clusters=count))
            if _count(best) < _count(last) <= count:
                best = last
        return best

    def _best_in_range(self, own: Result) -> Result:
        """Or, if no fit reaches the range, the one with the most clusters."""
        count, least = (
            self._preferred(replace(own.choice, chosen=_count(own)))[0],
            self.permitted[0],
        )
        result = self._reach(count)
        if _count(result) < least < count:
            result = max(result, self._reach(least), key=_count)
        if _count(result) <= _count(own) < least:
            return replace(own, shortage=result.shortage)
        return result

    def _preferred(self, choice: CountChoice, first: int | None = None) -> list[int]:
        """Permitted counts: those that the method ranks, and then the nearest to its choice."""
        counts = {
            *choice.criteria.index,
            min(max(choice.chosen, self.permitted[0]), self.permitted[-1]),
        }
        nearest = sorted(counts, key=lambda count: (abs(count - choice.chosen), count))
        ordered = map(int, [first or 0, *choice.ranking, *nearest])
        return [count for count in ordered if count in self.permitted]

    def _reasons(self, free: Result, own: Result, found: int) -> Iterator[str]:
        method = self.method
        by_size, by_range = _count(own) != _count(free), found != _count(own)
        if by_size:
            yield (
                f"With at least {counted(self.least_size, 'row')} in each (min_cluster_size), "
                f"the method finds {counted(_count(own), 'cluster')}."
            )
        if by_range:
            limit = f"at most {method.max_clusters} (max_clusters)"
            if _count(own) < self.permitted[0]:
                limit = f"at least {method.min_clusters} (min_clusters)"
            is_met = found >= (method.min_clusters or 1)
            outcome = "the best in the range" if is_met else "as near as the data allows"
            yield f"The count must be {limit}, and {found} is {outcome}."
        if by_size or by_range:
            limits = "those limits" if by_size and by_range else "that limit"
            yield f"Without {limits} it would have chosen {_count(free)}, for this reason."
        yield (free if by_size else own).choice.reason


def _count(clustering: Clustering) -> int:
    return clustering.model.n_clusters


def _with_counts_of(choice: CountChoice, other: CountChoice) -> CountChoice:
    """Adds the lines of the other's table that this one lacks."""
    more = other.criteria.drop(choice.criteria.index, errors="ignore")
    criteria = pd.concat([choice.criteria, more]).sort_index() if len(more) else choice.criteria
    return replace(choice, criteria=criteria)


def _settled(choice: CountChoice, found: int) -> CountChoice:
    """With the count that is left in the end, and a line for it."""
    counts = choice.criteria.index.union([found]).rename("n_clusters")
    return replace(choice, criteria=choice.criteria.reindex(counts), chosen=found)

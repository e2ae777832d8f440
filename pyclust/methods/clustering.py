"""What every method takes and gives, whichever interface calls it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.options import expecting, option
from pyclust.base.records import Record
from pyclust.base.wording import counted
from pyclust.methods.importance import column_importance
from pyclust.methods.intake import InputNeeds
from pyclust.methods.scores import USE_THE_RULES
from pyclust.prepare.preparation import Prepared
from pyclust.prepare.step import Scoring
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Kind, Table
from pyclust.table.summary import Summary

MOST_CLUSTERS = 500
NOISE = -1

Detail = Literal["best_scores", "confidences", "probabilities"]
ClusterCount = Annotated[
    Annotated[int, Field(ge=1, le=MOST_CLUSTERS)] | Literal["auto"],
    expecting(f"'auto' or a whole number from 1 to {MOST_CLUSTERS}"),
]
ClusterSize = Annotated[
    Annotated[int, Field(ge=1, le=10**9)] | Annotated[float, Field(gt=0, lt=1)] | None,
    expecting("a whole number of rows from 1, or a share between 0 and 1"),
]


def ranks_by_size(sizes: Floats | Integers) -> Integers:
    """The label of each group, if labels run from 0 by falling size."""
    return np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)


def relabel(labels: Integers, new: Integers) -> Integers:
    """Label n becomes new[n], and noise stays noise."""
    return np.r_[new, NOISE].astype(np.int32)[labels]


@dataclass(frozen=True)
class Culling:
    """Which clusters a model keeps, once it is known how many rows each wins."""

    least_size: int = 1
    most_clusters: int | None = None

    def survivors(self, sizes: Floats | Integers) -> Integers:
        """Of those with rows, only the smallest goes, because its rows may lift the others."""
        is_kept = sizes > 0
        if is_kept.all() and len(sizes) > 1:
            has_room = len(sizes) <= (self.most_clusters or len(sizes))
            is_kept[sizes.argmin()] = has_room and sizes.min() >= self.least_size
        return np.flatnonzero(is_kept)

    @property
    def cause(self) -> str:
        if self.least_size == 1:
            return "the others won no row."
        return f"the others won fewer than {self.least_size:,} rows (min_cluster_size)."


@dataclass
class Assignment:
    """An entry per row. The details are empty unless they were asked for."""

    labels: Integers
    outliers: Flags
    best_scores: Floats
    confidences: Floats  # the probability of the row's own cluster
    probabilities: Floats  # rows x clusters

    def spread(self, rows: Integers | None, total: int) -> Assignment:
        """For a table of `total` rows, of which these are the given ones. The others are noise."""
        if rows is None:
            return self

        def among(values: Any, filler: float) -> Any:
            result = np.full(total, filler, values.dtype)
            result[rows[: len(values)]] = values
            return result

        return replace(
            self,
            labels=among(self.labels, NOISE),
            outliers=among(self.outliers, False),
            confidences=among(self.confidences, np.nan),
        )


class Model(Record):
    """All that is needed to label new rows."""

    @property
    @abstractmethod
    def n_clusters(self) -> int: ...

    @abstractmethod
    def assign(self, table: Table, *details: Detail) -> Assignment: ...

    def labels_of(self, batches: Batches) -> Labels:
        return batches.tables.derive(lambda table: self.assign(table).labels).kept()

    @abstractmethod
    def treatments(self, summary: Summary) -> dict[str, str]:
        """What the method itself does to each column of this table, in words for the report."""

    def scoring(self) -> Scoring:
        """The labels of `assign` as expressions, from which SQL is written."""
        raise InputError(f"Exact SQL is impossible for this method. {USE_THE_RULES}")


@dataclass
class CountChoice:
    """The cluster counts that were compared, and which one won."""

    criteria: pd.DataFrame  # indexed by cluster count
    criterion: str  # the column of `criteria` that was used
    chosen: int
    runner_up: int | None
    reason: str
    ranking: Sequence[int] = ()  # the counts that the criterion speaks for, best first

    def __post_init__(self) -> None:
        # Counts come out of a pandas index as NumPy integers, which JSON does not take.
        self.chosen = int(self.chosen)
        self.runner_up = self.runner_up and int(self.runner_up)

    @property
    def is_cost(self) -> bool:
        return self.criterion in ("aic", "bic")

    @property
    def title(self) -> str:
        return self.criterion.upper() if self.is_cost else self.criterion.title()

    def with_groups(self, groups: int) -> Self:
        """With so many small, separate groups on top of each count."""
        return replace(
            self,
            criteria=self.criteria.set_axis(self.criteria.index + groups),
            chosen=self.chosen + groups,
            runner_up=self.runner_up and self.runner_up + groups,
            ranking=[count + groups for count in self.ranking],
        )

    @classmethod
    def given(cls, criteria: pd.DataFrame, criterion: str, count: int) -> Self:
        return cls(
            criteria, criterion, min(count, criteria.index[-1]), None, "The count was given."
        )


@dataclass
class Clustering:
    model: Model
    labels: Integers  # none of a streamed table, whose rows the model labels batch by batch
    summary: Summary  # of the input columns, with a group per cluster
    choice: CountChoice
    warnings: list[str]
    facts: list[str] = field(default_factory=list)  # about the fit, for the report
    shortage: str = field(default="", kw_only=True)  # why, if a given count was not reached

    @cached_property
    def importance(self) -> pd.Series:
        return column_importance(self.summary)

    def assignment(self, table: Table) -> Assignment:
        """Of the training rows, with their confidences."""
        return self.model.assign(table, "confidences")

    @property
    def sizes(self) -> Integers:
        return self.summary.rows.astype(np.int64)


@dataclass(kw_only=True, eq=False, repr=False)
class Method(ABC):
    """A method's options. Subclasses add their own, and the fit."""

    n_clusters: ClusterCount = option("auto", "How many clusters to find, or `auto` to choose.")
    min_clusters: int | None = option(
        None, "The fewest clusters that `auto` may choose.", ge=1, le=MOST_CLUSTERS
    )
    max_clusters: int | None = option(
        None,
        "The most clusters that `auto` may choose. TwoStep's default is 15, or 10 in `gmm` mode, "
        "and at least twice `min_clusters`.",
        ge=1,
        le=MOST_CLUSTERS,
    )
    min_cluster_size: ClusterSize = option(
        None,
        "The fewest rows of a cluster or, below 1, their share of all rows. It outranks the count. "
        "Without it, Round-Trip kNN looks for clusters of 5 rows or more, and the tree goes by "
        "`min_samples_leaf`.",
    )
    random_state: int | None = option(
        0, "Picks the sample. Results are reproducible, so null counts as 0.", ge=0, lt=2**63
    )
    n_threads: int | None = option(
        None, "How many threads to use; by default, one per core. Changes no result.", ge=1, le=4096
    )

    def resolved(self) -> Self:
        """A copy in which no default depends on another option. Refuses options that conflict."""
        least, most, count = self.min_clusters or 1, self.max_clusters, self.given_count
        if most and least > most:
            raise InputError(
                f"min_clusters is {least}, but max_clusters is only {most}. Change one."
            )
        if count and count < least:
            raise InputError(f"n_clusters is {count}, but min_clusters is {least}. Change one.")
        if count and most and count > most:
            raise InputError(f"n_clusters is {count}, but max_clusters is {most}. Change one.")
        return self

    def for_rows(self, rows: int) -> Self:
        """With `min_cluster_size` as a number of rows."""
        size = self.min_cluster_size
        if size and size > rows:
            raise InputError(
                f"min_cluster_size is {size:,}, but the table has only {counted(rows, 'row')}. "
                "Lower it, or give a share such as 0.05."
            )
        if size and size < 1:  # rounded first, as 0.07 * 100 is a little over 7
            return replace(self, min_cluster_size=max(1, math.ceil(round(size * rows, 6))))
        return self

    def without_range(self) -> Self:
        """The options under which the method makes its own choice of the count."""
        return replace(self, min_clusters=None, max_clusters=None)

    @abstractmethod
    def cluster(self, batches: Batches) -> Clustering:
        """Fits on input columns that are typed and checked. Call it on resolved options."""

    def cluster_prepared(self, prepared: Prepared) -> Clustering:
        """The same, for a method that needs more than its inputs."""
        return self.cluster(prepared.inputs)

    @abstractmethod
    def check(self, batches: Batches) -> None:
        """Refuses, without fitting, input that these options cannot take."""

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    @abstractmethod
    def input_needs(self) -> InputNeeds: ...

    @property
    def standardises(self) -> bool:
        """Whether it gives each numeric column one scale, whatever a step did."""
        return True

    @property
    def makes_assumptions(self) -> bool:
        """Whether skewed, repeated or many-valued columns deserve a warning."""
        return True

    def for_input(self, kinds: dict[str, Kind], *, has_own_scales: bool) -> Self:
        """Settles the options that depend on the input columns, and on who scales them."""
        return self

    @property
    def given_count(self) -> int | None:
        return None if isinstance(self.n_clusters, str) else self.n_clusters

    @property
    def least_size(self) -> int:
        """In rows, on options from `for_rows`."""
        return int(self.min_cluster_size or 1)

    @property
    def culling(self) -> Culling:
        return Culling(self.least_size, self.max_clusters)

    @property
    def count_setting(self) -> str:
        """The setting to raise for more clusters."""
        return "max_clusters" if self.given_count in (None, self.max_clusters) else "n_clusters"

    @property
    def seed(self) -> int:
        return self.random_state or 0

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

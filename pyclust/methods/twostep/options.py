"""TwoStep's options."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from pyclust.base.errors import InputError
from pyclust.base.options import option
from pyclust.methods.clustering import MOST_CLUSTERS, Method
from pyclust.methods.intake import InputNeeds
from pyclust.table.sample import SAMPLE_SIZE

MOST_TREE_ENTRIES = 4096


@dataclass(kw_only=True, eq=False, repr=False)
class TwoStepOptions(Method):
    mode: Literal["refined", "classic", "gmm"] = option(
        "refined",
        "`refined` fits a mixture model from TwoStep's hierarchies and ignores row order. "
        "`classic` is the SPSS algorithm. `gmm` is a baseline: Gaussians on one-hot columns.",
    )
    criterion: Literal["bic", "aic"] = option(
        "bic", "The information criterion that counts are compared by."
    )
    count_rule: Literal["jump", "minimum"] = option(
        "jump",
        "`jump` takes the count after which one more cluster helps far less. `minimum` takes the "
        "lowest criterion, often the largest count on a big table. `gmm` mode always does.",
    )
    missing: Literal["impute", "drop"] | None = option(
        None,
        "`impute` fills a blank number with the median and makes a blank category a level. `drop` "
        "labels rows with blanks -1. By default `impute`, or `drop` in `classic` mode.",
    )
    outliers: bool = option(
        False, "Keep extreme rows out of the fit, and label rows that fit no cluster -1."
    )
    sample_size: int = option(
        SAMPLE_SIZE,
        "How many distinct rows `refined` and `gmm` fit on; at least 20 per cluster are taken.",
        ge=16,
        le=1_000_000,
    )
    distance: Literal["log_likelihood", "euclidean"] = option(
        "log_likelihood", "The distance in `classic` mode. `euclidean` takes only numeric columns."
    )
    branching: int = option(8, "The entries per CF-tree node, in `classic` mode.", ge=2, le=64)
    levels: int = option(
        3,
        "The CF-tree's levels below the root, in `classic` mode. The tree holds `branching` to the "
        f"power of `levels` entries, which may be up to {MOST_TREE_ENTRIES:,}.",
        ge=1,
        le=12,
    )
    threshold: float = option(
        0.0, "The first distance within which a row joins a CF-tree entry, in `classic` mode.", ge=0
    )

    def resolved(self) -> Self:
        if self.distance == "euclidean" and self.mode != "classic":
            raise InputError("The euclidean distance needs mode 'classic'. Set that, or drop it.")
        if self.tree_entries > MOST_TREE_ENTRIES:
            raise InputError(
                f"branching {self.branching} and levels {self.levels} make a tree of more than "
                f"{MOST_TREE_ENTRIES:,} entries. Lower one of them."
            )
        return replace(
            super().resolved(),
            max_clusters=self.max_clusters if self.given_count else self.most_clusters,
            missing=self.missing or ("drop" if self.mode == "classic" else "impute"),
        )

    def without_range(self) -> Self:
        """Its search needs an end, which a low `max_clusters` does not bring nearer."""
        most = max(self.most_clusters, self._usual_most)
        return replace(super().without_range(), max_clusters=most)

    @property
    def description(self) -> str:
        return f"TwoStep, {self.mode} mode"

    @property
    def takes_categories(self) -> bool:
        return self.distance != "euclidean"

    @property
    def input_needs(self) -> InputNeeds:
        return InputNeeds(flags=self.takes_categories)

    @property
    def most_clusters(self) -> int:
        return self.max_clusters or self._usual_most

    @property
    def _usual_most(self) -> int:
        usual = 10 if self.mode == "gmm" else 15
        return min(max(usual, 2 * (self.min_clusters or 1)), MOST_CLUSTERS)

    @property
    def tree_entries(self) -> int:
        return self.branching**self.levels

    @property
    def sample_rows(self) -> int:
        return max(self.sample_size, 20 * (self.given_count or self.most_clusters))

"""MCDC's options."""

import math
from dataclasses import dataclass
from typing import Self

from pyclust.base.errors import InputError
from pyclust.base.options import option
from pyclust.methods.clustering import MOST_CLUSTERS, Method
from pyclust.methods.intake import InputNeeds
from pyclust.table.sample import SAMPLE_SIZE

_USUAL_MAX_VALUES = 32
_MOST_USUAL_SEEDS, _SEEDS_PER_CLUSTER = 64, 3
_SAMPLE_ROWS_PER_CLUSTER = 20


@dataclass(kw_only=True, eq=False, repr=False)
class McdcOptions(Method):
    refine: bool = option(
        True,
        "Refine the clusters as a latent class model. False gives plain MGCPL and CAME, which is "
        "less accurate and labels rows more slowly.",
    )
    runs: int = option(8, "How many competitions run, each from its own seeds.", ge=1, le=100)
    initial_clusters: int | None = option(
        None,
        "How many clusters start a competition (k0). By default the root of the rows, up to "
        f"{_MOST_USUAL_SEEDS}, and at least three times `n_clusters`.",
        ge=2,
        le=_SEEDS_PER_CLUSTER * MOST_CLUSTERS,
    )
    learning_rate: float = option(
        0.03,
        "How fast a cluster that often comes second fades (eta). Lower it, down to 0.01, if the "
        "curve of counts falls too fast.",
        gt=0,
        le=1,
    )
    max_passes: int = option(10, "The most passes over the rows in one stage.", ge=1, le=1000)
    smoothing: float = option(
        1.0, "Each cluster gets so many extra rows of each level.", ge=1e-6, le=1e6
    )
    sample_size: int = option(
        SAMPLE_SIZE,
        "How many distinct rows the clusters are sought in; at least 20 per cluster are taken. "
        "They are then refined on all rows.",
        ge=16,
        le=1_000_000,
    )
    max_values: int | None = option(
        None,
        "A column with more levels keeps its commonest, and pools the rest. By default "
        f"{_USUAL_MAX_VALUES}, or twice `n_clusters` if that is more, or up to 1,000 where most "
        "columns have many levels and go together.",
        ge=2,
        le=10_000,
    )
    bins: int = option(
        5,
        "Numbers are cut into so many bins of about equal size. Whole numbers with up to "
        "`max_values` values are taken as levels instead.",
        ge=2,
        le=100,
    )
    anomaly_quantile: float = option(
        0.99, "A row is an outlier if it scores above this share of the training rows.", gt=0, le=1
    )

    def resolved(self) -> Self:
        count = self.given_count or self.min_clusters or 0
        if (self.initial_clusters or MOST_CLUSTERS) < count:
            raise InputError(
                f"{self.initial_clusters} initial_clusters cannot give {count} clusters. "
                "Raise initial_clusters."
            )
        return super().resolved()

    @property
    def description(self) -> str:
        return "MCDC" if self.refine else "MCDC, without refinement"

    @property
    def input_needs(self) -> InputNeeds:
        return InputNeeds()

    @property
    def makes_assumptions(self) -> bool:
        return False  # it bins and pools, and levels nest because columns repeat each other

    @property
    def most_values(self) -> int:
        return self.max_values or max(_USUAL_MAX_VALUES, 2 * (self.given_count or 0))

    @property
    def sample_rows(self) -> int:
        return max(self.sample_size, _SAMPLE_ROWS_PER_CLUSTER * (self.given_count or 0))

    def seeds_for(self, rows: float) -> int:
        usual = min(_MOST_USUAL_SEEDS, round(math.sqrt(rows)))
        return self.initial_clusters or max(usual, _SEEDS_PER_CLUSTER * (self.given_count or 0), 2)

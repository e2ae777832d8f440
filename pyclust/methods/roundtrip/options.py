"""Round-Trip kNN's options."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyclust.base.errors import InputError
from pyclust.base.options import option
from pyclust.base.wording import listed
from pyclust.methods.clustering import Method
from pyclust.methods.neighbors.options import DistanceOptions
from pyclust.methods.neighbors.search import Search

LEAST_NEIGHBORS, MOST_NEIGHBORS = 6, 255
MOST_CHOSEN_K = 50
USUAL_MIN_CLUSTER_SIZE = 5


@dataclass(kw_only=True, eq=False, repr=False)
class NeighborOptions(DistanceOptions):
    """All that the graphs depend on."""

    k: int | None = option(
        None,
        "K: two rows make a round trip if each is among the other's K nearest. By default, half "
        "of `k_max`. Clustering uses at least 5.",
        ge=1,
        le=MOST_NEIGHBORS,
    )
    k_max: int | None = option(
        None,
        "How many neighbours are found, for densities and for the graphs of every K. By default "
        "twice K if that is set, and otherwise 3.3 log2(rows), up to 48.",
        ge=LEAST_NEIGHBORS,
        le=MOST_NEIGHBORS,
    )
    target_density: float | None = option(
        None, f"Chooses K as this share of the rows, up to {MOST_CHOSEN_K}.", gt=0, le=1
    )
    roundtrip_density: float | None = option(
        None,
        "Chooses the least K at which round trips link this share of all pairs, up to "
        f"{MOST_CHOSEN_K}.",
        gt=0,
        le=1,
    )
    search: Search = option(
        "auto",
        "`approximate` is NN-descent, until it finds 98% of the true neighbours. `auto` takes it "
        "only where the `exact` search would be much slower.",
    )

    def with_k(self, k: int, k_max: int | None = None) -> Self:
        return replace(self, k=k, k_max=k_max, target_density=None, roundtrip_density=None)

    def with_one_k(self) -> Self:
        ways = ("k", "target_density", "roundtrip_density")
        if len(given := [name for name in ways if getattr(self, name)]) > 1:
            raise InputError(f"{listed(given)} each choose K. Keep one.")
        if self.k and self.k_max and self.k > self.k_max:
            raise InputError(f"k is {self.k}, but k_max allows only {self.k_max}. Raise k_max.")
        return self.with_settled_metric()


@dataclass(kw_only=True, eq=False, repr=False)
class RoundTripOptions(NeighborOptions, Method):
    core_order: int = option(
        3, "How many round trips hold a row in a core. Weaker rows join by vote.", ge=1, le=50
    )
    min_salience: float = option(
        1.0,
        "How far a group must stand out for `auto` to make it a cluster. At 1, the valley around "
        "it is as deep as chance makes any.",
        gt=0,
    )
    strand_guard: float = option(
        0.6, "How much deeper a valley must be to cut a long, thin shape.", ge=0
    )
    refine: bool = option(
        True,
        "Ask for a second opinion where the graph is unsure: a Gaussian mixture for groups that "
        "overlap, and walks on the graph for very many dimensions.",
    )
    background: bool = option(
        True, "Label as noise the rows of an even background between the clusters, if there is one."
    )
    noise_factor: float = option(
        3.0,
        "A row outside all cores is noise if its neighbours are this many times as far as is usual "
        "in its cluster. That ratio is its outlier score.",
        ge=1,
    )
    trim: float | None = option(
        None, "Any row with a higher outlier score than this is noise too.", ge=1
    )

    def resolved(self) -> Self:
        return super().resolved().with_one_k()

    @property
    def least_size(self) -> int:
        """What the search looks for. Only a given size binds the result too."""
        return max(2, int(self.min_cluster_size or USUAL_MIN_CLUSTER_SIZE))

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def description(self) -> str:
        return "Round-Trip kNN"

    @property
    def makes_assumptions(self) -> bool:
        return not self.distance  # there the user has said how each column counts

    @property
    def standardises(self) -> bool:
        return self.metric == "mixed" or (self.metric != "cosine" and self.scale is True)

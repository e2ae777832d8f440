"""`pyclust.nearest_neighbors`."""

from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import warn
from pyclust.base.execution import using_threads
from pyclust.base.options import checked, option
from pyclust.base.wording import counted
from pyclust.methods.intake import InputNeeds, prepare_training
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.options import DistanceOptions, fitting_count
from pyclust.methods.neighbors.search import Index
from pyclust.table.convert import is_frame


@dataclass(kw_only=True)
class DistanceRequest(DistanceOptions):
    """The options of a function that measures every column that it is given."""

    n_threads: int | None = option(None, "How many threads to use.", ge=1, le=4096)

    @property
    def input_needs(self) -> InputNeeds:
        return replace(super().input_needs, constants=False, ids=False)


@dataclass(kw_only=True)
class _Request(DistanceRequest):
    k: int = option(15, "How many neighbours.", ge=1)
    exact: bool = option(True, "Whether to rule out approximation.")


def nearest_neighbors(
    X: Any, k: int = 15, *, exact: bool = True, **options: Any
) -> tuple[Floats, Integers]:
    """Each row's k nearest other rows, as (distances, indices), nearest first.

    Of rows that are equally far, the earlier comes first.

    Parameters
    ----------
    X
        An array, a DataFrame or a SciPy sparse matrix.
    k
        If X has too few rows, it is lowered with a warning.
    exact
        False allows NN-descent where that is faster. It finds at least 98% of the true neighbours.
    metric, distance, n_threads
        As for `RoundTripKNN`. The cosine distance is 1 - cos.
    scale
        Whether to standardise the numbers, for the euclidean metric. By default they are not.
    """
    request = checked(_Request, {"k": k, "exact": exact, "scale": False, **options})
    request = request.with_settled_metric()
    with using_threads(request.n_threads):
        cloud, notes = take_in(X, request)
        count, lowered = fitting_count("k", request.k, cloud.rows, counted(cloud.rows, "row"))
        warn([*notes, *lowered])
        found = Index(cloud).among_rows(count, "exact" if request.exact else "auto")

    distances = found.distances
    if cloud.on_sphere:
        distances *= distances / 2
    elif cloud.unit != 1:
        distances *= cloud.unit
    return distances, found.rows


def take_in(X: Any, options: DistanceOptions) -> tuple[Cloud, list[str]]:
    """The points of a table, an array or a sparse matrix, and warnings."""
    if sparse.issparse(X):
        return options.space_of(X).cloud(X), []
    training = prepare_training(X, options.input_needs)
    options = options.for_input(training.batches.kinds, has_own_scales=not is_frame(X))
    return options.space_of(training.batches).cloud(training.batches.whole()), training.notes

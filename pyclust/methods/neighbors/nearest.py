"""`pyclust.nearest_neighbors`."""

from dataclasses import dataclass
from typing import Any

from scipy import sparse

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import warn
from pyclust.base.execution import using_threads
from pyclust.base.options import checked, option
from pyclust.base.wording import counted
from pyclust.methods.intake import prepare_training
from pyclust.methods.neighbors.options import DistanceOptions, fitting_count
from pyclust.methods.neighbors.search import Index
from pyclust.table.convert import is_frame


@dataclass(kw_only=True)
class _Request(DistanceOptions):
    k: int = option(15, "How many neighbours.", ge=1)
    exact: bool = option(True, "Whether to rule out approximation.")
    n_threads: int | None = option(None, "How many threads to use.", ge=1, le=4096)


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
    request = request.with_settled_metric().for_input(has_own_scales=not is_frame(X))
    with using_threads(request.n_threads):
        notes: list[str] = []
        if sparse.issparse(X):
            space: Any = request.space_of(X)
            cloud = space.cloud(X)
        else:
            training = prepare_training(X, request.input_needs)
            space, notes = request.space_of(training.batches), training.notes
            cloud = space.cloud(training.batches.whole())
        count, lowered = fitting_count("k", request.k, cloud.rows, counted(cloud.rows, "row"))
        warn([*notes, *lowered])
        found = Index(cloud).among_rows(count, "exact" if request.exact else "auto")

    distances = found.distances
    if cloud.on_sphere:
        distances *= distances / 2
    elif space.unit != 1:
        distances *= space.unit
    return distances, found.rows

"""The options that say how far apart two rows are."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pyclust.base.errors import InputError
from pyclust.base.options import expecting, option
from pyclust.methods.intake import InputNeeds
from pyclust.methods.neighbors.distance import Distance, Metric, settle_metric
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.neighbors.sparse_space import SparseSpace
from pyclust.table.batches import Batches
from pyclust.table.columns import Kind


@dataclass(kw_only=True, eq=False, repr=False)
class DistanceOptions:
    metric: Metric | None = option(
        None,
        "`euclidean` counts unequal categories as one unit apart. `cosine` compares directions. "
        "`mixed` is the declared `distance`, or else the mean of a scaled or categorical part per "
        "column. By default `mixed` if a distance is declared, or if the table has categories and "
        "is to be standardised. Otherwise `euclidean`.",
    )
    distance: Distance | None = option(
        None,
        "The parts of a mixed distance, such as `{kind: relative, columns: [spend], weight: 2}`. "
        "Columns that no part names are not used.",
    )
    scale: Annotated[bool | Literal["auto"], expecting("true, false or 'auto'")] = option(
        "auto",
        "Whether the euclidean metric standardises the numbers. `auto` does so for a table, but "
        "not for an array, a sparse matrix, or after a `scale` or `pca` step.",
    )

    def with_settled_metric(self) -> Self:
        return replace(self, metric=settle_metric(self.metric, self.distance or []))

    def for_input(self, kinds: dict[str, Kind], *, has_own_scales: bool) -> Self:
        scale = not has_own_scales if self.scale == "auto" else self.scale
        # Beside a sum of squares, a mismatch would cut a large table into its levels' combinations.
        usual: Metric = "mixed" if scale and "category" in kinds.values() else "euclidean"
        return replace(self, scale=scale, metric=self.metric or usual)

    @property
    def input_needs(self) -> InputNeeds:
        return InputNeeds(
            flags=self.metric != "cosine",
            # A constant adds nothing to a difference, but it is part of a direction.
            constants=self.metric != "cosine" and not self.distance,
            columns=[name for part in self.distance or [] for name in part.columns],
        )

    def space_of(self, rows: Any) -> TableSpace | SparseSpace:
        """For batches of a table, or a sparse matrix."""
        metric = self.metric or "euclidean"
        if isinstance(rows, Batches):
            return TableSpace.fit(rows, metric, self.distance or [], self.scale is True)
        if self.scale is True:
            raise InputError("A sparse matrix cannot be standardised. Set scale to false.")
        return SparseSpace.fit(rows, metric)


def fitting_count(setting: str, wanted: int, rows: int, having: str) -> tuple[int, list[str]]:
    """As many neighbours as wanted or as there are, and a warning if those are fewer."""
    if rows < 2:
        raise InputError(f"With only {having}, no row has a neighbour.")
    if wanted < rows:
        return wanted, []
    return rows - 1, [
        f"{setting} was lowered from {wanted} to {rows - 1}: there are only {having}."
    ]

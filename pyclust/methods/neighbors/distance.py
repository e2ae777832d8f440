"""The distance as users declare it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from pyclust.base.errors import InputError
from pyclust.base.options import Settings, Texts, listing
from pyclust.base.wording import suggestion
from pyclust.table.columns import Kind

Metric = Literal["euclidean", "cosine", "mixed"]


class DistancePart(Settings):
    """One part of a mixed distance, which is the weighted mean of its parts."""

    kind: Literal["scaled", "relative", "cosine", "categorical"] = Field(
        description="`scaled` is |a - b| over the column's standard deviation. `relative` is "
        "|a - b| over the larger of |a| and |b|. `cosine` is 1 - cos between the rows' vectors in "
        "these columns. `categorical` is 0 for equal values and 1 for others."
    )
    columns: Texts = Field(min_length=1, description="They share the part's weight equally.")
    weight: float = Field(
        default=1, ge=0, le=1e6, description="How much the part counts, beside the others."
    )


Distance = Annotated[list[DistancePart], BeforeValidator(listing)]


def settle_metric(metric: Metric | None, parts: Sequence[DistancePart]) -> Metric | None:
    if not parts:
        return metric
    if metric not in (None, "mixed"):
        raise InputError(f"A declared distance is mixed, not {metric}. Drop metric or distance.")
    if not any(part.weight for part in parts):
        raise InputError("Every part of the distance has weight 0. Give one a positive weight.")
    return "mixed"


def require_columns(parts: Sequence[DistancePart], kinds: dict[str, Kind]) -> None:
    for part in parts:
        for name in part.columns:
            if name not in kinds:
                raise InputError(
                    f"The distance names '{name}', which is not an input column. "
                    f"{suggestion(name, kinds)}"
                )
            if part.kind != "categorical" and kinds[name] == "category":
                raise InputError(
                    f"Column '{name}' holds categories, so a {part.kind} part of the distance "
                    "cannot use it. Put it in a categorical part."
                )

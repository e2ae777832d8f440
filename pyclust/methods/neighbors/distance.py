"""The distance as users declare it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter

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


def parts_of(distance: Any) -> list[DistancePart]:
    """From parts, or from the dictionaries that stand for them in Python."""
    return TypeAdapter(Distance).validate_python(distance) if distance else []


def settle_metric(metric: Metric | None, parts: Sequence[DistancePart]) -> Metric:
    if parts and metric not in (None, "mixed"):
        raise InputError(f"A declared distance is mixed, not {metric}. Drop metric or distance.")
    if parts and not any(part.weight for part in parts):
        raise InputError("Every part of the distance has weight 0. Give one a positive weight.")
    return metric or ("mixed" if parts else "euclidean")


def kinds_needed(parts: Sequence[DistancePart]) -> dict[str, Kind]:
    """A column that is only compared for equality is a category, and any other a number."""
    measured = {name for part in parts if part.kind != "categorical" for name in part.columns}
    return {
        name: "number" if name in measured else "category"
        for part in parts
        for name in part.columns
    }


def require_columns(parts: Sequence[DistancePart], kinds: dict[str, Kind]) -> None:
    for name, needed in kinds_needed(parts).items():
        if name not in kinds:
            raise InputError(
                f"The distance names '{name}', which is not an input column. "
                f"{suggestion(name, kinds)}"
            )
        if needed == "number" and kinds[name] == "category":
            raise InputError(
                f"Column '{name}' holds categories, so only a categorical part of the distance "
                "can use it."
            )

"""The spec's `report` block."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from pyclust.base.options import Settings, Text, listing

# In the order of the page. Each has a template of its name.
Section = Literal[
    "rows",
    "segments",
    "profiles",
    "importance",
    "map",
    "described",
    "counts",
    "evidence",
    "comparison",
    "rules",
    "changes",
    "method",
]
ChartFormat = Literal["svg", "png"]


class Report(Settings):
    """The report page."""

    title: Text | None = Field(
        default=None, description="Its heading. By default, the spec's name."
    )
    sections: Annotated[list[Section], BeforeValidator(listing)] = Field(
        default=list(get_args(Section)),
        description="The sections to show, always in this order. The verdict and the warnings "
        "always show.",
    )
    typical_rows: int = Field(
        default=3,
        ge=0,
        le=20,
        description="How many real rows show per segment, with their ids. 0 leaves them out.",
    )
    charts: Annotated[list[ChartFormat], BeforeValidator(listing)] = Field(
        default=[], description="Write every chart to the run's `charts` folder, in these formats."
    )
    excel: bool = Field(default=False, description="Write `report.xlsx` with every table.")

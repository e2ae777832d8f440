"""The spec's `report` block."""

from pydantic import Field

from pyclust.base.options import Settings, Text


class Report(Settings):
    """The report page."""

    title: Text | None = Field(
        default=None, description="Its heading. By default, the spec's name."
    )
    excel: bool = Field(default=False, description="Write `report.xlsx` with every table.")

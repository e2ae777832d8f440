"""The spec's `evidence` and `drift` blocks."""

from pydantic import Field

from pyclust.base.options import Settings, Text


class EvidenceOptions(Settings):
    """How the segments are put to the test. None of it changes them."""

    reference: Text | None = Field(
        default=None,
        description="A column of known classes, for ARI, NMI, accuracy and purity. It is only "
        "described.",
    )
    resamples: int = Field(
        default=8,
        ge=0,
        le=200,
        description="How many refits on 80% of the rows measure stability. 0 also leaves out the "
        "refits with other random states and on shuffled columns.",
    )

    def columns(self) -> list[str]:
        return [self.reference] if self.reference else []


class DriftOptions(Settings):
    """When scoring speaks up. Both are population stability indexes, of any column or of the
    segments' shares. A difference that chance can explain never counts."""

    warning: float = Field(default=0.1, gt=0, description="From this drift on, scoring warns.")
    limit: float | None = Field(
        default=None,
        gt=0,
        description="From this drift on, scoring fails and writes no labels. 0.25 is usual.",
    )

    @property
    def threshold(self) -> float:
        return min(self.warning, self.limit or self.warning)

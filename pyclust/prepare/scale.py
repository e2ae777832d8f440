"""Putting numbers on a common scale."""

from typing import Literal, Self

import numpy as np
from pydantic import Field

from pyclust.base.options import Texts
from pyclust.base.records import Record
from pyclust.prepare.step import FittedStep, Step, chosen_columns
from pyclust.table.batches import Batches
from pyclust.table.columns import Numbers, Table
from pyclust.table.distribution import Distribution
from pyclust.table.sample import SAMPLE_SIZE, draw_sample
from pyclust.table.summary import Moments


class Units(Record):
    """A column is measured as (value - centre) / scale."""

    centre: float
    scale: float

    @classmethod
    def standard(cls, distribution: Distribution, moments: Moments) -> Self:
        centre = 0.0 if distribution.empty else distribution.mean
        return cls(centre=centre, scale=distribution.deviation or unseen_deviation(moments))

    @classmethod
    def robust(cls, distribution: Distribution, moments: Moments, tail: float = 0.25) -> Self:
        """The median, and the span of the values between the two tails."""
        if distribution.empty:
            return cls.standard(distribution, moments)
        low, median, high = distribution.quantiles(tail, 0.5, 1 - tail)
        return cls(centre=median, scale=high - low or cls.standard(distribution, moments).scale)


def unseen_deviation(moments: Moments) -> float:
    """For a column that does not vary in the sample: its deviation if one row there did."""
    span = moments.maxima[0] - moments.minima[0]
    return float(span / np.sqrt(SAMPLE_SIZE)) if span > 0 else 1.0


class Scaling(FittedStep):
    step: Literal["scale"] = "scale"
    units: dict[str, Units]

    def apply(self, table: Table) -> Table:
        return table.with_columns(
            {
                name: Numbers((table.numbers[name].values - np.float64(units.centre)) / units.scale)
                for name, units in self.units.items()
            }
        )

    def treatments(self) -> dict[str, str]:
        return {
            name: f"centred on {units.centre:.4g} and divided by {units.scale:.4g}"
            for name, units in self.units.items()
        }


class Scale(Step):
    """Centres and scales numeric columns. TwoStep standardises by itself and does not need this."""

    step: Literal["scale"]
    columns: Texts = Field([], description="The columns to scale. By default, all numeric inputs.")
    method: Literal["standard", "robust"] = Field(
        "standard",
        description="`standard` uses the mean and standard deviation; `robust` uses the median and "
        "interquartile range.",
    )

    def fit(self, batches: Batches) -> Scaling:
        distributions = draw_sample(batches).distributions
        measure = Units.standard if self.method == "standard" else Units.robust
        return Scaling(
            units={
                name: measure(distributions[name], batches.summary.numbers[name])
                for name in chosen_columns(batches, self.columns, numeric=True)
            }
        )

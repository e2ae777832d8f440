"""Putting numbers on a common scale."""

import math
from collections.abc import Iterable
from typing import Literal, Self

import numpy as np
from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.options import Settings, Texts
from pyclust.base.records import Record
from pyclust.base.wording import quoted
from pyclust.expression.tree import call, column
from pyclust.prepare.step import Change, ColumnStep, Workspace
from pyclust.table.distribution import Distribution
from pyclust.table.sample import SAMPLE_SIZE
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


class Group(Settings):
    """Columns that count together."""

    columns: Texts = Field(min_length=1, description="The group's columns.")
    weight: float = Field(
        default=1, gt=0, le=1e6, description="How much the group counts, beside the others."
    )


def group_factors(
    names: Iterable[str], groups: Iterable[tuple[list[str], float]]
) -> dict[str, float]:
    """What to multiply standardised columns by, given each group's columns and weight."""
    variances = dict.fromkeys(names, 1.0)
    grouped: set[str] = set()
    for members, weight in groups:
        if repeated := grouped.intersection(members):
            raise InputError(f"{quoted(sorted(repeated))} can be in only one group.")
        grouped.update(members)
        variances |= dict.fromkeys(members, weight / len(members))
    # The total variance stays as it would be without groups.
    total = math.fsum(variances.values())
    return {name: math.sqrt(each * len(variances) / total) for name, each in variances.items()}


class Scale(ColumnStep):
    """Centres and scales numbers. Only Round-Trip kNN heeds this; the tree takes its groups."""

    step: Literal["scale"]
    method: Literal["standard", "robust"] = Field(
        default="standard",
        description="`standard` uses the mean and standard deviation; `robust` uses the median and "
        "interquartile range.",
    )
    groups: dict[str, Group] = Field(
        default={},
        description="By name, such as `sales: {columns: [a, b], weight: 2}`. A group's variance is "
        "then in proportion to its weight, however many columns it has. "
        "Any other column has weight 1.",
    )

    def changes(self) -> list[str]:
        return [*self.columns, *(name for group in self.groups.values() for name in group.columns)]

    def fit(self, workspace: Workspace) -> Change:
        groups = [
            (workspace.choose(each.columns, "number"), each.weight) for each in self.groups.values()
        ]
        factors = group_factors(workspace.choose(self.columns, "number"), groups)
        change = Change(obscures=True)
        measure = Units.standard if self.method == "standard" else Units.robust
        for name, distribution, moments in workspace.numbers(list(factors)):
            units = measure(distribution, moments)
            scale = units.scale / factors[name]
            change.set(
                name,
                call("divide", call("subtract", column(name), units.centre), scale),
                f"centred on {units.centre:.4g} and divided by {scale:.4g}",
            )
        return change

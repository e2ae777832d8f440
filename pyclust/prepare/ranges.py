"""Steps that cut a number's range: clipping, outlier flags and bins."""

from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.wording import counted
from pyclust.expression.tree import Bins, Expression, call, column
from pyclust.prepare.step import Change, ColumnStep, Workspace
from pyclust.table.distribution import Distribution

_MOST_BINS = 200


class Clip(ColumnStep):
    """Moves extreme numbers to a limit."""

    step: Literal["clip"]
    lower: float | None = Field(default=None, description="The lower limit.")
    upper: float | None = Field(default=None, description="The upper limit.")
    tail: float = Field(
        default=0.01,
        gt=0,
        lt=0.5,
        description="Where neither limit is given, the share to clip at each end.",
    )

    def fit(self, workspace: Workspace) -> Change:
        if self.lower is not None and self.upper is not None and self.lower > self.upper:
            raise InputError(f"lower ({self.lower:g}) is above upper ({self.upper:g}). Swap them.")
        change = Change(obscures=True)
        for name, distribution, _ in workspace.numbers(self.columns):
            lower, upper = self.lower, self.upper
            if lower is None and upper is None and not distribution.empty:
                lower, upper = distribution.quantiles(self.tail, 1 - self.tail)
            clipped: Expression = column(name)
            if lower is not None:
                clipped = call("max", clipped, lower)
            if upper is not None:
                clipped = call("min", clipped, upper)
            limits = [
                f"{word} {limit:g}"
                for word, limit in (("below", lower), ("above", upper))
                if limit is not None
            ]
            change.set(name, clipped, f"clipped {' and '.join(limits)}")
        return change


class FlagOutliers(ColumnStep):
    """Adds a flag `is_outlier_<column>` for numbers far beyond the quartiles."""

    step: Literal["flag_outliers"]
    factor: float = Field(
        default=1.5, gt=0, le=1e6, description="How many interquartile ranges count as far."
    )

    def fit(self, workspace: Workspace) -> Change:
        change = Change()
        for name, distribution, _ in workspace.numbers(self.columns):
            first, third = (0, 0) if distribution.empty else distribution.quantiles(0.25, 0.75)
            lower, upper = (
                first - self.factor * (third - first),
                third + self.factor * (third - first),
            )
            beyond = call(
                "or", call("less", column(name), lower), call("greater", column(name), upper)
            )
            change.set(
                workspace.require_new(f"is_outlier_{name}"),
                call("category", call("coalesce", beyond, 0)),
                f"1 where {name} is below {lower:g} or above {upper:g}",
            )
        return change


class Bin(ColumnStep):
    """Turns numbers into categories. An edge belongs to the bin above it."""

    step: Literal["bin"]
    bins: int = Field(
        default=5,
        ge=2,
        le=_MOST_BINS,
        description="How many bins of about equal size. Ties can leave fewer.",
    )
    edges: list[float] = Field(
        default=[],
        max_length=_MOST_BINS,
        description="Where to cut instead, such as `[18, 40, 65]`.",
    )

    def fit(self, workspace: Workspace) -> Change:
        change = Change()
        for name, distribution, _ in workspace.numbers(self.columns):
            edges = sorted(set(self.edges)) or equal_share_edges(distribution, self.bins)
            change.set(name, binned(name, edges), f"cut into {counted(len(edges) + 1, 'bin')}")
        return change


def binned(name: str, edges: list[float]) -> Bins:
    return Bins(argument=column(name), edges=edges, labels=_labels(edges))


def equal_share_edges(distribution: Distribution, bins: int) -> list[float]:
    """Values of the column that start a bin. Equal values stay together, and no bin is empty."""
    if len(distribution.values) <= bins:
        return distribution.values[1:].tolist()
    shares_below = distribution.weights.cumsum()[:-1] / distribution.weights.sum()
    nearest = np.abs(shares_below[:, None] - np.arange(1, bins) / bins).argmin(axis=0)
    return distribution.values[np.unique(nearest) + 1].tolist()


def _labels(edges: list[float]) -> list[str]:
    if not edges:
        return ["all"]
    digits = next(
        each for each in range(6, 18) if len({f"{edge:.{each}g}" for edge in edges}) == len(edges)
    )
    texts = [f"{edge:.{digits}g}" for edge in edges]
    return [
        f"under {texts[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(texts)),
        f"{texts[-1]} or more",
    ]

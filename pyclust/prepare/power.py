"""Steps that draw in a long tail: the logarithm, Box-Cox and Yeo-Johnson."""

from typing import Literal

import numpy as np
from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.expression.tree import Expression, call, column
from pyclust.prepare.step import Change, ColumnStep, Workspace
from pyclust.table.distribution import Distribution
from pyclust.table.summary import Moments

# Beyond this, a power flattens most of a column into rounding error.
_MOST_POWER = 3.0


def _box_cox(positive: Expression, power: float) -> Expression:
    if power == 0:
        return call("log", positive)
    return call("divide", call("subtract", call("power", positive, power), 1), power)


def _best_power(distribution: Distribution, offset: float | None) -> float:
    """By maximum likelihood: for Box-Cox after an offset, or else for Yeo-Johnson."""
    from scipy import optimize, stats  # half a second, which only these steps should cost

    values = distribution.repeated()
    if np.unique(values).size < 2:
        return 1.0

    def badness(power: float) -> float:
        if offset is None:
            return -stats.yeojohnson_llf(power, values)
        return -stats.boxcox_llf(power, values + offset)

    with np.errstate(all="ignore"):
        best = optimize.minimize_scalar(
            badness, bounds=(-_MOST_POWER, _MOST_POWER), method="bounded"
        )
    return round(float(best.x), 3)


def offset_for_zeros(distribution: Distribution) -> float:
    positives = distribution.above(0)
    return 1.0 if positives.empty else float(positives.quantiles(0.05)[0])


class _OnPositives(ColumnStep):
    offset: float | None = Field(
        default=None,
        description="Added first. By default 0 or, in a column with zeros, "
        "the 5th percentile of the other values.",
    )

    def _made_positive(
        self, name: str, distribution: Distribution, moments: Moments
    ) -> tuple[Expression, float]:
        least, offset = float(moments.minima[0]), self.offset
        if offset is None:
            offset = offset_for_zeros(distribution) if least == 0 else 0.0
        if not 0 < least + offset < np.inf:
            raise InputError(
                f"'{name}' is empty."
                if least == np.inf
                else f"'{name}' goes down to {least:g}, but this step needs positive numbers. "
                f"Set an offset above {-least:zg}, or use the step yeo_johnson."
            )
        # A new row that would not be positive counts as the lowest that the fit saw.
        shifted = call("add", column(name), offset)
        return call("if", call("less_equal", shifted, 0), least + offset, shifted), offset


class Log(_OnPositives):
    """Takes the natural logarithm."""

    step: Literal["log"]

    def fit(self, workspace: Workspace) -> Change:
        change = Change(obscures=True)
        for name, distribution, moments in workspace.numbers(self.columns):
            positive, offset = self._made_positive(name, distribution, moments)
            change.set(name, _box_cox(positive, 0), f"log(x + {offset:g})" if offset else "log(x)")
        return change


class BoxCox(_OnPositives):
    """Raises positive numbers to the power, from -3 to 3, that makes them most nearly normal."""

    step: Literal["box_cox"]

    def fit(self, workspace: Workspace) -> Change:
        change = Change(obscures=True)
        for name, distribution, moments in workspace.numbers(self.columns):
            positive, offset = self._made_positive(name, distribution, moments)
            power = _best_power(distribution, offset)
            # In units of the median, a negative power of large numbers keeps its digits.
            unit = 1.0 if distribution.empty else float(distribution.quantiles(0.5)[0]) + offset
            change.set(
                name,
                _box_cox(call("divide", positive, unit), power),
                f"Box-Cox with power {power:g}",
            )
        return change


class YeoJohnson(ColumnStep):
    """Does what Box-Cox does, for numbers of either sign."""

    step: Literal["yeo_johnson"]

    def fit(self, workspace: Workspace) -> Change:
        change = Change(obscures=True)
        for name, distribution, _ in workspace.numbers(self.columns):
            power, value = _best_power(distribution, None), column(name)
            upper = _box_cox(call("add", value, 1), power)
            lower = call("negate", _box_cox(call("subtract", 1, value), 2 - power))
            change.set(
                name,
                call("if", call("less", value, 0), lower, upper),
                f"Yeo-Johnson with power {power:g}",
            )
        return change

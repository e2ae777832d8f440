"""Steps that leave fewer columns: principal components, and dropping columns that repeat others."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.execution import serial_linear_algebra
from pyclust.base.options import expecting
from pyclust.base.wording import quoted
from pyclust.expression.tree import call, column
from pyclust.prepare.coding import Coding
from pyclust.prepare.step import Change, ColumnStep, Workspace
from pyclust.table.names import name_order
from pyclust.table.repeats import associated, correlated
from pyclust.table.sample import draw_sample


class Pca(ColumnStep):
    """Replaces numbers by their principal components, after filling blanks and standardising."""

    step: Literal["pca"]
    components: Annotated[
        Annotated[int, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)],
        expecting("a count, or a share of the variance between 0 and 1"),
    ] = Field(
        default=0.9,
        description="How many to keep, or the share of the variance that they must explain.",
    )
    prefix: str = Field(
        default="component_", description="They are named this, and 1, 2 and so on."
    )

    def fit(self, workspace: Workspace) -> Change:
        chosen = workspace.batches.select(workspace.choose(self.columns, "number"))
        if len(chosen.kinds) < max(2, self.components):
            raise InputError(
                f"This needs at least {max(2, self.components):g} numeric columns, "
                f"but has {len(chosen.kinds)}."
            )
        sample = draw_sample(chosen)
        coding = Coding.fit(sample, chosen.summary)
        rows = coding.apply(sample).numbers * np.sqrt(sample.weights)[:, None]
        with serial_linear_algebra():
            _, sizes, axes = np.linalg.svd(rows, full_matrices=False)
        if not sizes.any():
            raise InputError("These columns do not vary, so they have no components.")
        shares = sizes**2 / (sizes**2).sum()
        count = (
            self.components
            if isinstance(self.components, int)
            else np.searchsorted(shares.cumsum(), self.components) + 1
        )

        centred = [
            call("subtract", call("coalesce", column(name), each.fill), each.centre)
            for name, each in coding.numbers.items()
        ]
        change = Change(
            treatments=dict.fromkeys(coding.numbers, "replaced by principal components"),
            retired=list(coding.numbers),
            obscures=True,
        )
        for number, (axis, share) in enumerate(zip(axes[:count], shares, strict=False), 1):
            if share < 1e-12:  # rounding error, which a method would blow up to full size
                break
            heaviest = np.argsort(-np.abs(axis).round(9), kind="stable")
            slopes = axis * np.sign(axis[heaviest[0]]) / coding.scales
            change.set(
                workspace.require_new(f"{self.prefix}{number}"),
                call(
                    "add",
                    *(
                        call("multiply", *term)
                        for term in zip(centred, slopes.tolist(), strict=True)
                    ),
                ),
                f"{share:.0%} of the variance, most from "
                f"{quoted(change.retired[each] for each in heaviest[:3])}",
            )
        return change


class DropCorrelated(ColumnStep):
    """Drops each column that repeats one which is kept. Those first in the alphabet are kept."""

    step: Literal["drop_correlated"]
    threshold: float = Field(
        default=0.95,
        gt=0,
        le=1,
        description="The correlation of two numbers, or the Cramér's V of two categories, "
        "that counts as repeating.",
    )

    def fit(self, workspace: Workspace) -> Change:
        sample = draw_sample(workspace.batches.select(workspace.choose(self.columns, None)))
        pairs = [*correlated(sample, self.threshold), *associated(sample, self.threshold)]
        dropped: dict[str, str] = {}
        for kept, repeat in sorted(pairs, key=lambda pair: name_order(pair[0])):
            if kept not in dropped:
                dropped.setdefault(repeat, f"dropped, as it repeats {kept}")
        return Change(treatments=dropped, retired=list(dropped))

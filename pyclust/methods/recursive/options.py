"""The recursive tree's options."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.options import Text, Texts, expecting, option
from pyclust.expression.formula import parse_formula
from pyclust.methods.clustering import MOST_CLUSTERS, Method
from pyclust.methods.intake import InputNeeds
from pyclust.methods.rules.sample import SAMPLE_ROWS
from pyclust.prepare.formulas import Formula
from pyclust.prepare.impute import Impute
from pyclust.prepare.ranges import FlagOutliers
from pyclust.prepare.scale import Group
from pyclust.prepare.step import Step

USUAL_DEPTH, READABLE_DEPTH, MOST_DEPTH = 3, 4, 64
MOST_SUGGESTED = 8
_MOST_SAMPLE_ROWS, _SAMPLED_ROWS_PER_LEAF = 1_000_000, 20

LeafCount = Annotated[
    Annotated[int, Field(ge=1, le=MOST_CLUSTERS)] | Literal["auto", "suggest"],
    expecting(f"'auto', 'suggest' or a whole number from 1 to {MOST_CLUSTERS}"),
]
Engine = Literal["bisecting_kmeans", "agglomerative", "gmm"]


@dataclass(kw_only=True, eq=False, repr=False)
class RecursiveOptions(Method):
    n_clusters: LeafCount = option(  # type: ignore[assignment]
        "auto",
        "How many leaves. `auto` splits only where there is a gap or an association. `suggest` "
        f"gives 2 to {MOST_SUGGESTED} useful segments even where there is neither.",
    )
    max_depth: int | None = option(
        None,
        f"The most splits on the way to a leaf. By default {USUAL_DEPTH} or, for k leaves, "
        "one more than log2 k if that is more, and any depth where that fits far better.",
        ge=1,
        le=MOST_DEPTH,
    )
    min_samples_leaf: int | None = option(
        None,
        "The tree's own name for a `min_cluster_size` in rows; if both are set, the larger holds. "
        "Without either, from 5 in a small table to 30 at 10,000 rows and 300 at a million.",
        ge=1,
    )
    purity_threshold: float = option(
        0.7,
        "`auto` splits only below this purity, where 1 is one solid lump and 0 an empty gap.",
        gt=0,
        le=1,
    )
    gain_threshold: float = option(
        0.05,
        "What a split must explain: for `auto` in units of one column's variance, and for "
        "`suggest` as a share of all variance.",
        ge=0,
    )
    local_engine: Engine = option(
        "bisecting_kmeans", "What halves a node, to look for a gap that no one column shows."
    )
    fill: dict[Text, float | str] | None = option(
        None,
        "What a column's blanks mean, such as `{spend: 0, last_login: 2000-01-01}`. Other blanks "
        "stay blank, and each rule says where they go.",
    )
    formulas: dict[Text, Text] | None = option(
        None, "Further columns for the rules, such as `{order_value: spend / orders}`."
    )
    groups: dict[Text, Group] | None = option(
        None,
        "By name, such as `sales: {columns: [a, b], weight: 2}`. A group counts by its weight, "
        "however many columns it has. By default, the groups of a `scale` step.",
    )
    log_skewed: bool = option(
        True, "Measure very skewed columns on a log scale. Rules keep the original units."
    )
    never_log: Texts | None = option(None, "Columns that `log_skewed` leaves alone.")
    flag_outliers: bool = option(
        False, "Give each number a flag `is_outlier_<column>`, which rules may use."
    )
    target: Text | None = option(
        None,
        "A column, such as churn, that the segments should also tell apart. No rule uses it, and "
        "`auto` then acts as `suggest`.",
    )
    target_weight: float = option(
        0.5, "How much the target counts, beside all other columns together.", gt=0, le=1
    )
    sample_size: int | None = option(
        None,
        f"How many rows the rules are sought in. By default {SAMPLE_ROWS:,}, fewer in a very wide "
        "table, and more if a given least size needs it.",
        ge=100,
        le=_MOST_SAMPLE_ROWS,
    )

    def resolved(self) -> Self:
        for name, formula in (self.formulas or {}).items():
            try:
                parse_formula(formula)
            except InputError as error:
                raise InputError(f"Formula '{name}': {error}") from None
        if any(
            self.target in (*step.reads(), getattr(step, "name", None))
            for step in self._steps()
            if self.target
        ):
            raise InputError(f"The target '{self.target}' cannot be in a formula or a fill.")
        return super().resolved()

    @property
    def description(self) -> str:
        return "Recursive rule tree"

    @property
    def input_needs(self) -> InputNeeds:
        return InputNeeds(
            outside=[self.target] if self.target else [], steps=self._steps(), readable=True
        )

    @property
    def makes_assumptions(self) -> bool:
        return False

    def depth_for(self, leaves: int | None) -> int:
        return self.max_depth or max(USUAL_DEPTH, math.ceil(math.log2(leaves or 1)) + 1)

    @property
    def size_setting(self) -> str:
        """The one that decides the least size of a leaf."""
        is_larger = (self.min_cluster_size or 0) > (self.min_samples_leaf or 0)
        return "min_cluster_size" if is_larger else "min_samples_leaf"

    @property
    def _given_size(self) -> int | None:
        return getattr(self, self.size_setting)

    def least_rows(self, rows: int) -> int:
        usual = int(max(5, min(rows / 20, max(30, 0.3 * math.sqrt(rows)))))
        if self.given_count:
            usual = max(1, min(usual, rows // (2 * self.given_count)))
        return self._given_size or usual

    def sample_rows(self, rows: int, usual: int) -> int:
        leaves = rows / self._given_size if self._given_size else self.given_count or 1
        return self.sample_size or min(
            max(usual, int(_SAMPLED_ROWS_PER_LEAF * leaves)), _MOST_SAMPLE_ROWS
        )

    def _steps(self) -> list[Step]:
        formulas, fills = self.formulas or {}, self.fill or {}
        return [
            *(_filling(name, value) for name, value in fills.items() if name not in formulas),
            *(Formula(step="formula", name=name, formula=text) for name, text in formulas.items()),
            *(_filling(name, value) for name, value in fills.items() if name in formulas),
            *([FlagOutliers(step="flag_outliers")] if self.flag_outliers else []),
        ]


def _filling(name: str, value: float | str) -> Step:
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return Formula(step="formula", name=name, formula=f"coalesce(col({name!r}), {value!r})")
    return Impute(step="impute", columns=[name], value=value)

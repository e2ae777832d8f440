"""Filling blanks."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.options import Texts, expecting
from pyclust.prepare.step import FittedStep, Step, chosen_columns
from pyclust.table.batches import Batches
from pyclust.table.columns import Categories, Column, Numbers, Table
from pyclust.table.convert import level_name
from pyclust.table.distribution import Distribution
from pyclust.table.sample import draw_sample
from pyclust.table.summary import Moments

BLANK_LEVEL = "(blank)"


def typical_value(distribution: Distribution, moments: Moments) -> float:
    """The sample's median or, where the sample has only blanks, the middle of the whole column."""
    if not distribution.empty:
        return float(distribution.quantiles(0.5)[0])
    return float(moments.minima[0] + moments.maxima[0]) / 2 if moments.counts[0] else 0.0


class Imputation(FittedStep):
    step: Literal["impute"] = "impute"
    numbers: dict[str, float]
    categories: dict[str, str]

    def apply(self, table: Table) -> Table:
        filled: dict[str, Column] = {}
        for name, number in self.numbers.items():
            numbers = table.numbers[name]
            filled[name] = Numbers(np.where(numbers.blanks, np.float64(number), numbers.values))
        for name, level in self.categories.items():
            column = table.categories[name]
            codes = np.where(column.blanks, np.int32(len(column.levels)), column.codes)
            filled[name] = Categories.named(codes, [*column.levels, level])
        return table.with_columns(filled)

    def treatments(self) -> dict[str, str]:
        numbers = {name: f"blanks become {value:g}" for name, value in self.numbers.items()}
        return numbers | {name: f"blanks become '{text}'" for name, text in self.categories.items()}


class Impute(Step):
    """Fills the blanks of columns."""

    step: Literal["impute"]
    columns: Texts = Field([], description="The columns to fill. By default, all inputs.")
    value: Annotated[float | str | None, expecting("a number or a text")] = Field(
        None,
        description="What a blank stands for, such as 0 for no spend. By default, numbers get "
        f"their median and categories the level `{BLANK_LEVEL}`.",
    )

    def fit(self, batches: Batches) -> Imputation:
        chosen = batches.select(chosen_columns(batches, self.columns, numeric=False))
        numbers = chosen.summary.numbers
        if self.value is None:
            sample = draw_sample(batches)
            fills = {
                name: typical_value(sample.distributions[name], numbers[name]) for name in numbers
            }
        elif isinstance(self.value, str) and numbers:
            raise InputError(
                f"'{next(iter(numbers))}' holds numbers, so it cannot be filled with "
                f"'{self.value}'. Give a number, or name other columns."
            )
        else:
            fills = {name: float(self.value) for name in numbers}
        level = BLANK_LEVEL if self.value is None else level_name(self.value)
        return Imputation(numbers=fills, categories=dict.fromkeys(chosen.summary.categories, level))

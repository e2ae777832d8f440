"""What methods share in writing their scores as expressions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.expression.tree import Constant, Expression, Lookup, call, column
from pyclust.prepare.coding import CategoryCoding, Coding
from pyclust.prepare.step import Scoring, Transform

USE_THE_RULES = "Use the rules instead: rules.sql in a run, or pyclust.find_rules in Python."

_MOST_TERMS = 200_000  # about 10 MB of SQL
_FARTHEST = 1e6  # deviations, as in cpp/base/tile.cpp
_LOWEST_SCORE = -1e250  # stands for minus infinity, which an expression takes for a blank


@dataclass(frozen=True)
class SlotColumn:
    """Each row's place among the slots of one categorical column, or -1, which scores nothing."""

    place: Expression
    slots: range

    def score(self, scores: Floats) -> Expression:
        """From the scores of all columns' slots."""
        return picked(self.place, scores[self.slots])


@dataclass(frozen=True)
class CodedColumns:
    """What `CodedRows` has, as expressions."""

    numbers: list[Expression]
    categories: list[SlotColumn]

    def level_score(self, scores: Floats) -> Expression:
        return total([each.score(scores) for each in self.categories])


class Worksheet:
    """Collects the columns that lead from a method's inputs to its label."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self._transforms: list[Transform] = []
        self._count = self._terms = 0
        self._prefix, names = "#", list(inputs)
        while any(name.startswith(self._prefix) for name in names):
            self._prefix += "#"

    def expect_terms(self, count: int) -> None:
        self._terms += count
        if self._terms > _MOST_TERMS:
            raise InputError(
                f"This model is too large for exact SQL: it has more than {_MOST_TERMS:,} terms. "
                + USE_THE_RULES
            )

    def columns(self, expressions: Iterable[Expression]) -> list[Expression]:
        """Stand-ins for the expressions, each of which is then computed once."""
        named = {f"{self._prefix}{self._count + n}": each for n, each in enumerate(expressions)}
        self._count += len(named)
        self._transforms.append(Transform(columns=named))
        return [column(name) for name in named]

    def coded(self, coding: Coding) -> CodedColumns:
        numbers = []
        for name, each in coding.numbers.items():
            centred = call("subtract", call("coalesce", column(name), each.fill), each.centre)
            standard = call("multiply", centred, 1 / each.scale)
            numbers.append(call("min", call("max", standard, -_FARTHEST), _FARTHEST))
        return CodedColumns(self.columns(numbers), self.slots(coding.categories))

    def slots(self, codings: dict[str, CategoryCoding]) -> list[SlotColumn]:
        result, first = [], 0
        for name, coding in codings.items():
            [place] = self.columns([coding.lookup(name)])
            result.append(SlotColumn(place, range(first, first + coding.size)))
            first += coding.size
        return result

    def winner(self, scores: Sequence[Expression]) -> Expression:
        """The place of the first of the highest scores."""
        return self.columns([call("arg_max", *scores)])[0]

    def scoring(self, label: Expression, before: Sequence[Transform] = ()) -> Scoring:
        return Scoring([*before, *self._transforms], label)


def picked(place: Expression, values: Floats | Integers) -> Expression:
    """The value at each row's place, or 0 if there is none."""
    numbers = np.maximum(values, _LOWEST_SCORE).tolist()
    by_place = {str(each): number for each, number in enumerate(numbers)}
    return Lookup(argument=place, values=by_place, otherwise=0.0, blank=0.0)


def total(terms: Sequence[Expression | float]) -> Expression:
    kept = [each for each in terms if each not in (0, Constant(value=0))]
    return call("add", *kept) if kept else Constant(value=0)


def weighted_sum(terms: Sequence[Expression], weights: Floats) -> Expression:
    pairs = zip(terms, weights.tolist(), strict=True)
    return total([call("multiply", term, weight) for term, weight in pairs if weight])


def squared_gaps(numbers: Sequence[Expression], centres: Floats) -> list[Expression]:
    pairs = zip(numbers, centres.tolist(), strict=True)
    return [call("power", call("subtract", number, centre), 2) for number, centre in pairs]


def renumbered(scoring: Scoring, numbers: Sequence[int], inputs: Iterable[str]) -> Scoring:
    """Label n becomes numbers[n], and noise stays noise."""
    sheet = Worksheet([*inputs, *(name for each in scoring.transforms for name in each.columns)])
    [label] = sheet.columns([scoring.label])
    by_label = {str(place): float(number) for place, number in enumerate(numbers)}
    return sheet.scoring(
        Lookup(argument=label, values=by_label, otherwise=-1.0), scoring.transforms
    )

"""Steps that the user writes as formulas: new columns, and a filter on rows."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from pyclust.base.errors import InputError
from pyclust.base.options import Text
from pyclust.base.wording import suggestion
from pyclust.expression.formula import parse_formula
from pyclust.expression.tree import Call, Column, Constant, Expression, Lookup, call, columns_in
from pyclust.prepare.step import Change, Step, Workspace
from pyclust.table.convert import level_name
from pyclust.table.names import find_levels, unpadded_key

_TESTS = (
    "less",
    "less_equal",
    "greater",
    "greater_equal",
    "equal",
    "not_equal",
    "in",
    "and",
    "or",
    "not",
    "is_blank",
)


def _is_test(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.function in _TESTS


def _absent_levels(expression: Expression, workspace: Workspace) -> Iterator[str]:
    """A level that is misspelt in a comparison would silently match nothing."""
    match expression:
        case Call(function="equal" | "not_equal" | "in", arguments=[Column(name=name), *others]):
            counts = workspace.batches.summary.categories.get(name)
            texts = [
                each.value
                for each in others
                if isinstance(each, Constant) and isinstance(each.value, str)
            ]
            for text in texts:
                if counts and find_levels([text], counts.levels) == [None]:
                    yield (
                        f"A formula looks for '{text}' in '{name}', which has no such level. "
                        f"{suggestion(text, counts.levels[:1000])}"
                    )
        case Call():
            for argument in expression.arguments:
                yield from _absent_levels(argument, workspace)


def _with_exact_levels(expression: Expression, workspace: Workspace) -> Expression:
    """A comparison ignores letter case, unless the column has levels that differ only in that."""
    if not isinstance(expression, Call):
        return expression
    function, arguments = expression.function, expression.arguments
    constants = [level_name(each.value) for each in arguments if isinstance(each, Constant)]
    if function in ("equal", "not_equal", "in") and len(constants) == len(arguments) - 1:
        subject = next(each for each in arguments if not isinstance(each, Constant))
        counts = isinstance(subject, Column) and workspace.batches.summary.categories.get(
            subject.name
        )
        levels = counts.commonest() if counts else []
        if len(set(map(unpadded_key, levels))) < len(levels):
            places = find_levels(constants, levels)
            named = [
                text if place is None else levels[place]
                for text, place in zip(constants, places, strict=True)
            ]
            test = Lookup(
                argument=subject,
                values=dict.fromkeys(levels, 0.0) | dict.fromkeys(named, 1.0),
                otherwise=0.0,
            )
            return call("equal", test, float(function != "not_equal"))
    return expression.replace(arguments=[_with_exact_levels(each, workspace) for each in arguments])


class Formula(Step):
    """Adds an input that is computed from any columns, or replaces the column of that name."""

    step: Literal["formula"]
    name: Text = Field(min_length=1, description="The column's name.")
    formula: Text = Field(description="Such as `spend / orders`. A comparison gives a 0/1 flag.")

    def reads(self) -> list[str]:
        return list(columns_in(parse_formula(self.formula)))

    def fit(self, workspace: Workspace) -> Change:
        workspace.require(self.reads())
        expression = parse_formula(self.formula)
        notes = list(_absent_levels(expression, workspace))
        expression = _with_exact_levels(expression, workspace)
        if _is_test(expression):
            expression = call("category", expression)
        return Change({self.name: expression}, {self.name: self.formula.strip()}, notes=notes)


class Filter(Step):
    """Leaves out rows. They keep their line in the labels, with the cluster -1."""

    step: Literal["filter"]
    keep: Text = Field(
        description="A comparison that the kept rows pass, such as `age >= 18`. A blank fails."
    )

    def reads(self) -> list[str]:
        return list(columns_in(parse_formula(self.keep)))

    def fit(self, workspace: Workspace) -> Change:
        workspace.require(self.reads())
        expression = parse_formula(self.keep)
        is_flag = (
            isinstance(expression, Column)
            and expression.name in workspace.batches.summary.categories
        )
        if not (_is_test(expression) or is_flag):
            raise InputError(f"A filter needs a comparison, such as `{self.keep.strip()} > 0`.")
        notes = list(_absent_levels(expression, workspace))
        return Change(keep=_with_exact_levels(expression, workspace), notes=notes)

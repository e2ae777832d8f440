"""A fitted tree of rules. It labels rows without its training data."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.base.execution import workers
from pyclust.base.records import Record
from pyclust.expression.tree import Constant, Expression, call
from pyclust.methods.rules.conditions import Condition, Levels, Range, all_of
from pyclust.table.columns import Categories, Table
from pyclust.table.names import find_levels

SplitKind = Literal["gap", "association", "convenience"]
Stop = Literal["depth", "size", "purity", "gain", "count"]
BLANK_BIN = 0


class Node(Record):
    """Rows that pass its condition go to the node `yes`, and the others to `no`."""

    condition: Condition | None = None  # a leaf has none
    yes: int = 0
    no: int = 0
    rows: int = 0
    label: int | None = None  # of a leaf
    purity: float | None = None
    gain: float | None = None
    kind: SplitKind | None = None
    stop: Stop | None = None


class Rule(Record):
    node: int
    label: int
    depth: int
    conditions: list[Condition]  # one per column


class RuleTree(Record):
    format_version: Literal[1] = 1
    nodes: list[Node]  # each before its children
    with_blanks: list[str]  # the columns that had blanks in training

    def leaves_of(self, table: Table) -> Integers:
        """The index of each row's node."""
        conditions = {
            each.condition.column: each.condition for each in self.nodes if each.condition
        }
        known = {
            name: sorted([*each.passing, *each.failing])
            for name, each in conditions.items()
            if isinstance(each, Levels)
        }
        coded = with_known_levels(table.select(conditions), known)
        names = [*coded.numbers, *coded.categories]
        nodes = [
            _core.RuleNode(_cut(each.condition, names, known), each.yes, each.no)
            if each.condition
            else _core.RuleNode()
            for each in self.nodes
        ]
        return _core.route(coded.view(), nodes, workers("Labelling rows"))

    def labels_of(self, leaves: Integers) -> Integers:
        return np.array([node.label or 0 for node in self.nodes], np.int32).take(leaves)

    def paths(
        self, index: int = 0, path: Sequence[Condition] = ()
    ) -> Iterator[tuple[int, Sequence[Condition]]]:
        """Each node, depth first, with the conditions that lead to it."""
        yield index, path
        if (node := self.nodes[index]).condition:
            yield from self.paths(node.yes, [*path, node.condition])
            yield from self.paths(node.no, [*path, node.condition.negated()])

    def rules(self) -> list[Rule]:
        """By label, and then by falling size."""
        rules = [
            Rule(node=index, label=label, depth=len(path), conditions=_merged(path))
            for index, path in self.paths()
            if (label := self.nodes[index].label) is not None
        ]
        return sorted(rules, key=lambda rule: (rule.label, -self.nodes[rule.node].rows))

    def text(self, *conditions: Condition) -> str:
        texts = [each.text(names_blanks=each.column in self.with_blanks) for each in conditions]
        text = " and ".join(texts) or "all rows"
        return text[1:-1] if len(texts) == 1 and text.endswith(" or blank)") else text

    def expression(self, names: Callable[[int], int | str] = int) -> Expression:
        """Gives what `names` makes of a row's label."""
        *rules, last = self.rules()
        cases = [
            (all_of([each.test() for each in rule.conditions]), names(rule.label)) for rule in rules
        ]
        if not cases:
            return Constant(value=names(last.label))
        return call("if", *(part for case in cases for part in case), names(last.label))


def with_known_levels(table: Table, known: dict[str, list[str]]) -> Table:
    """Each category gets its known levels, in their order, and one more for all others."""

    def recoded(column: Categories, levels: list[str]) -> Categories:
        places = [
            len(levels) if each is None else each for each in find_levels(column.levels, levels)
        ]
        codes = column.codes
        if places != list(range(len(places))):
            codes = np.array([*places, -1], np.int16).take(codes)
        return Categories(codes, [*levels, ""])

    return table.with_columns(
        {name: recoded(each, known[name]) for name, each in table.categories.items()}
    )


def _cut(condition: Condition, names: list[str], known: dict[str, list[str]]) -> _core.Cut:
    place, bins = names.index(condition.column), [BLANK_BIN] if condition.blank else []
    if isinstance(condition, Range):
        return _core.Cut(place, math.inf if condition.high is None else condition.high, bins)
    passing = set(condition.passing)
    bins += [each for each, level in enumerate(known[condition.column], 1) if level in passing]
    return _core.Cut(place, 0, bins)


def _merged(path: Sequence[Any]) -> list[Condition]:
    by_column: dict[str, Any] = {}
    for each in path:
        by_column[each.column] = (
            by_column[each.column].narrowed(each) if each.column in by_column else each
        )
    return list(by_column.values())

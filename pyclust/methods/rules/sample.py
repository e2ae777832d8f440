"""The rows that rules are sought in, and the way from the search's cuts to conditions."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.base.execution import workers
from pyclust.methods.rules.branch import SINGLE_LEAF, Branch, CoreTree
from pyclust.methods.rules.conditions import Condition, Levels, Range
from pyclust.methods.rules.rounding import round_threshold
from pyclust.methods.rules.tree import BLANK_BIN, Node, RuleTree, with_known_levels
from pyclust.prepare.coding import CategoryCoding
from pyclust.table.columns import Table
from pyclust.table.summary import Summary

SAMPLE_ROWS = 20_000
_MOST_CELLS, _LEAST_SAMPLE_ROWS = 4_000_000, 1000
STAGE = "Searching for rules"
_BEAM_WIDTH, _MOST_STARTS_REFINED, _MOST_CELLS_REFINED = 8, 4, 250_000
_MOST_LEVELS = _core.most_bins - 2  # blanks and all other levels have a bin each


def usual_sample_rows(width: int) -> int:
    return int(np.clip(_MOST_CELLS // max(width, 1), _LEAST_SAMPLE_ROWS, SAMPLE_ROWS))


@dataclass(frozen=True)
class Limits:
    leaves: int
    depth: int
    least_rows: int = 1  # of a leaf
    balance: float = 0  # the least share of a node's rows on each side of a cut


@dataclass(frozen=True)
class RuleSample:
    table: Table  # its categories have the known levels, and one more for all others
    codings: dict[str, CategoryCoding]
    with_blanks: list[str]

    @classmethod
    def of(cls, sample: Table, summary: Summary) -> Self:
        """`summary` is of all rows."""
        codings = {
            name: CategoryCoding.pooled(counts, _MOST_LEVELS)
            for name, counts in summary.categories.items()
        }
        table = with_known_levels(sample, {name: each.levels for name, each in codings.items()})
        names = [*table.numbers, *table.categories]
        return cls(table, codings, [name for name in names if summary.blanks(name).any()])

    @cached_property
    def names(self) -> list[str]:
        """As the core counts the columns."""
        return [*self.table.numbers, *self.table.categories]

    @cached_property
    def columns(self) -> _core.RuleColumns:
        return _core.RuleColumns(self.table.view(), workers(STAGE))

    @property
    def all_rows(self) -> Integers:
        return np.arange(self.table.rows, dtype=np.int32)

    @property
    def cells(self) -> int:
        return self.table.rows * max(len(self.names), 1)

    @property
    def starts_refined(self) -> int:
        """How many of a beam's trees are refined. A small table can afford several."""
        return int(np.clip(_MOST_CELLS_REFINED // self.cells, 1, _MOST_STARTS_REFINED))

    def grow(
        self,
        targets: _core.Targets,
        limits: Limits,
        start: CoreTree = SINGLE_LEAF,
        width: int = _BEAM_WIDTH,
    ) -> list[list[CoreTree]]:
        """The best trees for each count of leaves, from the start's to the last reached."""
        leaves, depth, least_rows, balance = astuple(limits)
        return self.columns.grow(
            targets, start, leaves, depth, least_rows, balance, width, workers(STAGE)
        )

    def branch(self, tree: CoreTree) -> Branch:
        return Branch.of(tree, self.columns, self.all_rows)

    def best_refined(
        self, starts: list[CoreTree], targets: _core.Targets, least_rows: int, centre: _core.Centre
    ) -> CoreTree:
        """Of the starts that have the most leaves."""
        columns, most = self.columns, max(map(len, starts))
        by_cost = {
            columns.cost(targets, each, centre): each for each in starts if len(each) == most
        }
        refined = [
            columns.refine(targets, each, least_rows, centre, workers(STAGE))
            for each in by_cost.values()
        ]
        return min(refined, key=lambda each: columns.cost(targets, each, centre))

    def round_thresholds(
        self, root: Branch, least_rows: int, movable: Callable[[Branch], float]
    ) -> None:
        """`movable` says how many of a branch's rows may change sides for that."""
        root.rows = self.all_rows
        for branch in root.walk():
            if (cut := branch.cut) and (name := self.names[cut.column]) in self.table.numbers:
                for each in branch.walk():
                    each.send_rows_down(self.columns)
                spare_rows = min(len(each.rows) for each in branch.leaves()) - least_rows
                values = self.table.numbers[name].values[branch.rows]
                threshold = round_threshold(
                    values, cut.threshold, max(0, min(spare_rows, int(movable(branch))))
                )
                branch.cut = _core.Cut(cut.column, threshold, cut.left_bins)
            branch.send_rows_down(self.columns)

    def rule_tree(self, root: Branch) -> RuleTree:
        """Its nodes are in the order of `root.walk()`, and still lack their rows and labels."""
        places, nodes = root.places(), []
        for branch in places:
            fields: dict[str, Any] = {
                "purity": branch.purity,
                "kind": branch.kind,
                "stop": branch.stop,
            }
            if branch.cut:
                condition, is_left = self._condition(branch.cut)
                yes, no = branch.children[:: 1 if is_left else -1]
                fields |= {"condition": condition, "yes": places[yes], "no": places[no]}
            nodes.append(Node(**fields))
        return RuleTree(nodes=nodes, with_blanks=self.with_blanks)

    def _condition(self, cut: _core.Cut) -> tuple[Condition, bool]:
        """The side of the cut that new levels do not take, and whether that is the left."""
        name, bins = self.names[cut.column], set(cut.left_bins)
        if name in self.table.numbers:
            high = cut.threshold if math.isfinite(cut.threshold) else None
            return Range(column=name, high=high, blank=BLANK_BIN in bins), True
        levels = self.codings[name].levels
        left = Levels(
            column=name,
            passing=[level for each, level in enumerate(levels, 1) if each in bins],
            failing=[level for each, level in enumerate(levels, 1) if each not in bins],
            others=len(levels) + 1 in bins,
            has_others=self.codings[name].has_pool,
            blank=BLANK_BIN in bins,
        )
        return (left.negated(), False) if left.others else (left, True)


def with_sizes(tree: RuleTree, leaf_rows: Integers) -> RuleTree:
    """`leaf_rows` has an entry per node."""
    nodes = list(tree.nodes)
    for index, node in reversed(list(enumerate(nodes))):
        rows = nodes[node.yes].rows + nodes[node.no].rows if node.condition else leaf_rows[index]
        nodes[index] = node.replace(rows=int(rows))
    return tree.replace(nodes=nodes)

"""Rules for any labels, and how well they hold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any, Self

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.wording import listed
from pyclust.explain.rule_search import RuleOptions, fit_rules
from pyclust.methods.clustering import NOISE
from pyclust.methods.recursive.tables import rule_table, split_table
from pyclust.methods.rules.sample import RuleSample, usual_sample_rows, with_sizes
from pyclust.methods.rules.tree import RuleTree
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Table
from pyclust.table.joint_sample import draw_labelled
from pyclust.table.summary import Summary

_FOLDS, _ENOUGH_HELD_OUT = 5, 1000
_LEAST_LABEL_ROWS = 20  # in the sample


@dataclass(frozen=True)
class Rules:
    tree: RuleTree
    tables: dict[str, pd.DataFrame]
    is_exact: bool  # the rules are the segments, for new rows too
    agreement: float  # the share of all rows whose rule gives their label
    fidelity: float  # the same for rows that the search did not see
    unexplained: list[int]  # the labels that have no rule

    @property
    def table(self) -> pd.DataFrame:
        """A line per rule."""
        return self.tables["rules"]

    def verdict(self) -> str:
        if self.is_exact:
            return "EXACT: these rules are the segments."
        held_out = "" if np.isnan(self.fidelity) else f", and {self.fidelity:.1%} of held-out rows"
        return (
            f"APPROXIMATE: these rules give {self.agreement:.1%} of the rows their label{held_out}."
        )

    def lines(self, names: Callable[[int], object]) -> list[str]:
        """Each rule on a line."""

        def quality(rule: Any) -> str:
            return (
                ""
                if self.is_exact
                else f"  (precision {rule.precision:.0%}, coverage {rule.coverage:.0%})"
            )

        rules = self.table.itertuples()
        lines = [f"{names(rule.cluster)}: {rule.rule}{quality(rule)}" for rule in rules]
        if self.unexplained:
            lines.append(f"No rule leads to {listed([str(names(it)) for it in self.unexplained])}.")
        return lines

    @classmethod
    def exact(cls, tree: RuleTree, ranking: pd.DataFrame) -> Self:
        tables = {"rules": rule_table(tree), "splits": split_table(tree), "ranking": ranking}
        return cls(tree, tables, True, 1, 1, [])

    @classmethod
    def explaining(
        cls,
        batches: Batches,
        labels: Labels,
        options: RuleOptions,
        seed: int,
        excerpt: tuple[Batches, Labels] | None = None,
    ) -> Self:
        """The rules are sought in a sample, of the `excerpt` if there is one, and tried on all."""
        size = usual_sample_rows(len(batches.kinds))
        rows, own = excerpt or (batches, labels)
        [sample], sampled_labels = draw_labelled([rows], own, size, seed, _LEAST_LABEL_ROWS)
        tree = fit_rules(RuleSample.of(sample, batches.summary), sampled_labels, options)

        shape = len(tree.nodes), labels.derive(lambda it: it.max(initial=0)).merged(max) + 1 - NOISE
        counts = batches.tables.derive(partial(_rows_by_leaf, tree, shape), labels).merged(add)
        tree = with_sizes(tree, counts.sum(axis=1))
        rules, sizes = tree.rules(), counts.sum(axis=0)
        right = [counts[rule.node, rule.label - NOISE] for rule in rules]

        if batches.rows >= 2 * sample.rows:
            fidelity = (sum(right) - _rows_right(tree, sample, sampled_labels)) / (
                batches.rows - sample.rows
            )
        else:
            fidelity = _cross_validated(sample, sampled_labels, batches.summary, options)
        explained = {rule.label for rule in rules}
        return cls(
            tree,
            {"rules": _table(tree, right, [sizes[rule.label - NOISE] for rule in rules])},
            False,
            float(sum(right) / batches.rows),
            float(min(fidelity, 1)),
            [
                label
                for label in range(shape[1] + NOISE)
                if sizes[label - NOISE] and label not in explained
            ],
        )


def _table(tree: RuleTree, rows_right: list[int], segment_rows: list[int]) -> pd.DataFrame:
    lines = [
        (rule.label, tree.text(*rule.conditions), tree.nodes[rule.node].rows)
        for rule in tree.rules()
    ]
    table = pd.DataFrame(lines, columns=["cluster", "rule", "rows"])
    return table.assign(
        precision=rows_right / table["rows"], coverage=np.divide(rows_right, segment_rows)
    )


def _rows_right(tree: RuleTree, table: Table, labels: Integers) -> int:
    return int(np.sum(tree.labels_of(tree.leaves_of(table)) == labels))


def _cross_validated(
    sample: Table, labels: Integers, summary: Summary, options: RuleOptions
) -> float:
    """Rules are sought again without a fifth of the rows, until enough were held out."""
    rows = np.arange(sample.rows)
    right = tried = 0
    for fold in range(min(_FOLDS, sample.rows)):
        held_out, others = rows[fold::_FOLDS], rows[rows % _FOLDS != fold]
        if tried < _ENOUGH_HELD_OUT and len(others):
            tree = fit_rules(RuleSample.of(sample.take(others), summary), labels[others], options)
            right += _rows_right(tree, sample.take(held_out), labels[held_out])
            tried += len(held_out)
    return right / tried if tried else np.nan


def _rows_by_leaf(
    tree: RuleTree, shape: tuple[int, int], table: Table, labels: Integers
) -> Integers:
    """Nodes x labels, with the noise first."""
    cells = tree.leaves_of(table) * shape[1] + (labels - NOISE)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

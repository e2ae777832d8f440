"""A recursive tree's fit from start to end."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.execution import serial_linear_algebra
from pyclust.base.wording import counted
from pyclust.methods.clustering import Clustering, ranks_by_size
from pyclust.methods.gaps.measure import standardised
from pyclust.methods.limits import within_limits
from pyclust.methods.recursive import remarks
from pyclust.methods.recursive.count import grow_by_evidence, grow_to_count
from pyclust.methods.recursive.evidence import Evidence
from pyclust.methods.recursive.model import RecursiveModel
from pyclust.methods.recursive.options import RecursiveOptions
from pyclust.methods.recursive.search import Search
from pyclust.methods.recursive.space import MOST_LEVELS, Space
from pyclust.methods.recursive.tables import ranking_table
from pyclust.methods.rules.branch import Branch
from pyclust.methods.rules.sample import RuleSample, usual_sample_rows, with_sizes
from pyclust.methods.rules.tree import RuleTree
from pyclust.prepare.preparation import Prepared, input_name
from pyclust.table.batches import Batches, Labels, group_sizes, joined
from pyclust.table.columns import Table
from pyclust.table.joint_sample import draw_together
from pyclust.table.names import require_names
from pyclust.table.summary import Summary

# Beside a count, the tests only offer a start and name the kinds of splits.
_ROWS_TESTED_BESIDE_A_COUNT = 4096
_ROWS_RANKED = 8192
# Chance moves the best cut of a continuum by more than a round threshold does.
_MOVABLE_SHARE, _LEAST_ROWS_TO_MOVE = 0.01, 1000


@dataclass
class RecursiveClustering(Clustering):
    model: RecursiveModel
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame)  # of the columns, per split


@dataclass(kw_only=True, eq=False, repr=False)
class RecursiveMethod(RecursiveOptions):
    def cluster(self, batches: Batches) -> RecursiveClustering:
        return self._cluster(batches, batches, batches.select([]))

    def cluster_prepared(self, prepared: Prepared) -> RecursiveClustering:
        target = [input_name(self.target, prepared.shown.kinds)] if self.target else []
        return self._cluster(prepared.inputs, prepared.measured, prepared.shown.select(target))

    def check(self, batches: Batches) -> None:
        grouped = (name for group in (self.groups or {}).values() for name in group.columns)
        named = (input_name(name, batches.kinds) for name in (*grouped, *(self.never_log or ())))
        require_names(named, batches.kinds)

    def _cluster(
        self, readable: Batches, measured: Batches, target: Batches
    ) -> RecursiveClustering:
        """Rules read the first table, and should make the leaves alike in the other two."""
        self.check(readable)
        return within_limits(self, readable.rows, lambda it: it._grow(readable, measured, target))

    def _grow(self, readable: Batches, measured: Batches, target: Batches) -> RecursiveClustering:
        rows, least_rows = readable.rows, self.least_rows(readable.rows)
        size = self.sample_rows(rows, usual_sample_rows(_axis_count(measured.summary)))
        table, measures, targets = draw_together([readable, measured, target], size, self.seed)
        sample = RuleSample.of(table, readable.summary)
        least_sampled = _in_sample(least_rows, table.rows / rows)

        with serial_linear_algebra():
            space = own_space = Space.of(_unscaled(measures, table), self, least_sampled)
            for column in targets.columns.values():
                space = space.with_target(column, self.target_weight)
            is_auto = self.n_clusters == "auto" and not self.target
            tested = table.rows if is_auto else _ROWS_TESTED_BESIDE_A_COUNT
            evidence = Evidence.of(sample, own_space, self, tested, least_sampled)
            search = Search(sample, space, least_sampled, self.seed)
            grown = (grow_by_evidence if is_auto else grow_to_count)(search, evidence, self)
            root = grown.root
            leaves, sizes = _settle(root, sample, readable, least_rows, least_sampled)
            evidence.judge(root)
            tree = _finished(root, sample, space, sizes)
            choice = grown.choice(len(root.leaves()), search.explained(root.for_core()))

        labels = leaves.derive(tree.labels_of)
        model = RecursiveModel(tree=tree, measures=remarks.treatments(own_space, measures))
        fact = f"The rules were sought in a sample of {counted(table.rows, 'row')}."
        return RecursiveClustering(
            model,
            joined(labels),
            readable.summarise_groups(labels, model.n_clusters),
            choice,
            list(remarks.warnings(tree, choice, own_space, self)),
            [fact] if table.rows < rows else [],
            ranking_table(tree, table.take(sample.all_rows[:_ROWS_RANKED])),
            shortage=remarks.shortage(tree, self),
        )


def _axis_count(summary: Summary) -> int:
    levels = (each.distinct for each in summary.categories.values())
    return len(summary.numbers) + sum(each for each in levels if each <= MOST_LEVELS)


def _unscaled(measured: Table, readable: Table) -> Table:
    """A column that a step has only scaled is taken as it was, so that its skew still shows."""

    def is_only_scaled(name: str) -> bool:
        before, after = readable.numbers[name].values, measured.numbers[name].values
        if before is after or not np.fmin.reduce(before) < np.fmax.reduce(before):
            return False
        return np.allclose(standardised(before)[0], standardised(after)[0], equal_nan=True)

    names = filter(is_only_scaled, readable.numbers.keys() & measured.numbers.keys())
    return measured.with_columns({name: readable.columns[name] for name in names})


def _in_sample(least_rows: int, share: float) -> int:
    """So many sampled rows are unlikely to stand for fewer than `least_rows`."""
    expected = least_rows * share
    return math.ceil(expected + 2 * math.sqrt(expected * (1 - share)))


def _settle(
    root: Branch, sample: RuleSample, batches: Batches, least_rows: int, least_sampled: int
) -> tuple[Labels, Integers]:
    """Rounds the thresholds, and removes any leaf that has too few of all rows.

    Returns each batch's nodes, and the rows per node.
    """
    movable = _MOVABLE_SHARE if sample.table.rows >= _LEAST_ROWS_TO_MOVE else 0
    sample.round_thresholds(root, least_sampled, lambda branch: movable * len(branch.rows))
    while True:
        tree, places = sample.rule_tree(root), root.places()
        leaves = batches.tables.derive(tree.leaves_of).kept()
        sizes = group_sizes(leaves, len(places)).astype(np.int64)
        smallest = min(root.leaves(), key=lambda each: sizes[places[each]])
        if smallest is root or sizes[places[smallest]] >= least_rows:
            return leaves, sizes
        parent = next(each for each in places if smallest in each.children)
        parent.become(next(each for each in parent.children if each is not smallest))
        for branch in parent.walk():
            branch.send_rows_down(sample.columns)


def _finished(root: Branch, sample: RuleSample, space: Space, sizes: Integers) -> RuleTree:
    tree, branches = with_sizes(sample.rule_tree(root), sizes), list(root.walk())
    leaves = [place for place, each in enumerate(branches) if not each.children]
    labels = dict(zip(leaves, ranks_by_size(sizes[leaves]).tolist(), strict=True))
    return tree.replace(
        nodes=[
            node.replace(gain=space.gain(*(child.rows for child in branch.children)))
            if branch.children
            else node.replace(stop=node.stop or "count", label=labels[place])
            for place, (node, branch) in enumerate(zip(tree.nodes, branches, strict=True))
        ]
    )

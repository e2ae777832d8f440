"""The small tree of rules that best reproduces given labels."""

import math

import numpy as np
from pydantic import Field

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.base.options import Settings
from pyclust.methods.rules.branch import Branch
from pyclust.methods.rules.sample import Limits, RuleSample
from pyclust.methods.rules.tree import RuleTree

MOST_RULES = 256
_MOST_USUAL_RULES, _USUAL_DEPTH = 40, 6
_LEAST_SHARE_MENDED = 0.002  # by a further rule, unless it is a segment's first
_EVEN_SHARE = 0.3  # of a node's rows, on each side of an even cut
_PRICE_OF_ROUNDING = 0.2  # the share by which a round threshold may raise the mistakes, at worst


class RuleOptions(Settings):
    """The rules that explain the segments. Those of `recursive` are rules already."""

    max_rules: int | None = Field(
        default=None,
        ge=1,
        le=MOST_RULES,
        description=f"How many rules there may be. By default two per segment and two more, up to "
        f"{_MOST_USUAL_RULES}, without those that add little.",
    )
    max_depth: int | None = Field(
        default=None,
        ge=1,
        le=64,
        description=f"The most splits on the way to a rule. By default {_USUAL_DEPTH}, "
        "and more for over 16 rules.",
    )


def fit_rules(sample: RuleSample, labels: Integers, options: RuleOptions) -> RuleTree:
    """Each leaf has its commonest label. The nodes still lack their rows."""
    classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    leaves = options.max_rules or min(2 * len(classes) + 2, _MOST_USUAL_RULES)
    depth = options.max_depth or max(_USUAL_DEPTH, math.ceil(math.log2(leaves)) + 2)
    # No more classes than there are leaves can get a rule.
    largest = np.argsort(-sizes, kind="stable")[: 2 * leaves]
    targets = _core.Targets((codes[:, None] == largest).astype(np.float32))
    majority = _core.Centre.majority
    limits = Limits(leaves, depth)
    beams = sample.grow(targets, limits)
    if len(largest) > depth + 1:
        # The best cut often peels one class off, and a chain of those runs out of depth.
        even_leaves = min(math.ceil(len(largest) / 3), leaves)
        even = sample.grow(targets, Limits(even_leaves, depth, balance=_EVEN_SHARE))
        beams += sample.grow(targets, limits, even[-1][0])
    # Of the beams that make the fewest mistakes, the first has the fewest leaves.
    beam = min(
        beams, key=lambda trees: (sample.columns.cost(targets, trees[0], majority), len(trees[0]))
    )
    root = sample.branch(sample.best_refined(beam[: sample.starts_refined], targets, 1, majority))
    _prune(root, codes, 0 if options.max_rules else _LEAST_SHARE_MENDED * len(codes))
    sample.round_thresholds(root, 1, lambda branch: _PRICE_OF_ROUNDING * _rows_wrong(branch, codes))

    tree = sample.rule_tree(root)
    return tree.replace(
        nodes=[
            node
            if branch.children
            else node.replace(label=int(classes[_commonest(codes[branch.rows])[0]]))
            for node, branch in zip(tree.nodes, root.walk(), strict=True)
        ]
    )


def _commonest(codes: Integers) -> tuple[int, int]:
    """And its rows."""
    counts = np.bincount(codes, minlength=1)
    return int(counts.argmax()), int(counts.max())


def _rows_wrong(branch: Branch, codes: Integers) -> int:
    return len(branch.rows) - sum(_commonest(codes[leaf.rows])[1] for leaf in branch.leaves())


def _prune(root: Branch, codes: Integers, least_rows: float) -> None:
    """Joins the rules that together put no more than so many rows right, each."""
    found = {leaf: _commonest(codes[leaf.rows]) for leaf in root.leaves()}
    for branch in reversed(list(root.walk())):
        if not branch.children:
            continue
        label, right = joined = _commonest(codes[branch.rows])
        inside = {leaf: found[leaf] for leaf in branch.leaves()}
        others = {each for leaf, (each, _) in found.items() if leaf not in inside}
        loses_a_label = any(
            each not in {label, *others} and rows > 2 for each, rows in inside.values()
        )
        if (
            sum(rows for _, rows in inside.values()) - right <= least_rows * (len(inside) - 1)
            and not loses_a_label
        ):
            branch.become(Branch(branch.rows))
            found = {leaf: each for leaf, each in found.items() if leaf not in inside} | {
                branch: joined
            }

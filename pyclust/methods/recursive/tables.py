"""A fitted tree as tables, and as a Graphviz drawing."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pyclust.base.wording import counted, printable
from pyclust.methods.importance import column_importance
from pyclust.methods.rules.tree import Node, RuleTree, Stop
from pyclust.table.columns import Table
from pyclust.table.summary import summarise

STOPS: dict[Stop | None, str] = {
    "depth": "max_depth was reached",
    "size": "too few rows to split",
    "purity": "no gap or association",
    "gain": "no split with enough gain and rows",
    "count": "the count was reached",
}
_COLUMNS_RANKED = 10


def rule_table(tree: RuleTree) -> pd.DataFrame:
    """A line per leaf."""
    lines = [
        {
            "cluster": rule.label,
            "rule": tree.text(*rule.conditions),
            "rows": (node := tree.nodes[rule.node]).rows,
            "share": node.rows / tree.nodes[0].rows,
            "purity": node.purity,
            "stopped": STOPS[node.stop],
        }
        for rule in tree.rules()
    ]
    return pd.DataFrame(lines)


def split_table(tree: RuleTree) -> pd.DataFrame:
    """A line per split, depth first."""
    lines = [
        (
            index,
            len(path),
            tree.text(node.condition),
            node.kind,
            node.rows,
            node.purity,
            node.gain,
            node.yes,
            node.no,
        )
        for index, path in tree.paths()
        if (node := tree.nodes[index]).condition
    ]
    return pd.DataFrame(
        lines, columns=["node", "depth", "condition", "kind", "rows", "purity", "gain", "yes", "no"]
    )


def ranking_table(tree: RuleTree, sample: Table) -> pd.DataFrame:
    """Per split, the columns that tell its two sides apart, by ANOVA and chi-square."""
    leaves = tree.leaves_of(sample)
    lines = []
    for index, node in enumerate(tree.nodes):
        if node.condition:
            sides = np.full(len(tree.nodes), -1, np.int32)
            for side, child in enumerate((node.yes, node.no)):
                sides[[each for each, _ in tree.paths(child)]] = side
            ranking = column_importance(summarise(sample, sides[leaves], 2))
            lines += [(index, *each) for each in ranking.iloc[:_COLUMNS_RANKED].items()]
    return pd.DataFrame(lines, columns=["node", "column", "importance"])


def node_lines(tree: RuleTree, node: Node, names: Callable[[int], str]) -> list[str]:
    """What a picture says in a node's box: a heading, and figures."""
    rows = counted(node.rows, "row")
    if node.condition:
        return [
            tree.text(node.condition),
            f"{rows}, {node.kind}",
            f"purity {node.purity:.2f}, gain {node.gain:.2f}",
        ]
    return [
        names(node.label or 0),
        f"{rows}, {node.rows / tree.nodes[0].rows:.1%}",
        f"purity {node.purity:.2f}",
    ]


def to_dot(tree: RuleTree, names: Callable[[int], str] = "Segment {}".format) -> str:
    def escaped(text: str) -> str:
        return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    lines = ["digraph rules {", "  node [shape=box];"]
    for index, node in enumerate(tree.nodes):
        label = "\\n".join(map(escaped, node_lines(tree, node, names)))
        lines.append(f'  {index} [label="{label}"{"" if node.condition else ", style=rounded"}];')
        if node.condition:
            lines += [
                f'  {index} -> {node.yes} [label="Yes"];',
                f'  {index} -> {node.no} [label="No"];',
            ]
    return "\n".join([*lines, "}\n"])

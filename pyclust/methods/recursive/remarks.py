"""What the user should know about a fitted tree."""

from collections.abc import Iterator

from pyclust.base.wording import counted, listed
from pyclust.methods.clustering import CountChoice
from pyclust.methods.recursive.gaps import EMPTY_GAP
from pyclust.methods.recursive.options import READABLE_DEPTH, RecursiveOptions
from pyclust.methods.recursive.space import MOST_LEVELS, Space, is_outlier_flag
from pyclust.methods.rules.tree import RuleTree
from pyclust.table.columns import Table

_LOPSIDED_SHARE, _SKEWED = 0.9, 1
_MOST_ADVICE = 3


def warnings(
    tree: RuleTree, choice: CountChoice, space: Space, options: RecursiveOptions
) -> Iterator[str]:
    found, asked = choice.chosen, options.given_count
    if found == 1 and not asked:
        yield choice.reason
    if options.n_clusters == "auto" and found > 1:
        yield from _left_whole(tree)
    if (longest := max(len(rule.conditions) for rule in tree.rules())) > READABLE_DEPTH:
        yield (
            f"The longest rule has {longest} conditions, which few will read. "
            "Lower max_depth or n_clusters."
        )
    yield from list(_lopsided(tree, space, options.size_setting))[:_MOST_ADVICE]


def shortage(tree: RuleTree, options: RecursiveOptions) -> str:
    if options.max_depth and any(node.stop == "depth" for node in tree.nodes):
        return f"max_depth is {options.max_depth}."
    rows = counted(options.least_rows(tree.nodes[0].rows), "row")
    return f"no leaf has two different parts of at least {rows} ({options.size_setting})."


def _left_whole(tree: RuleTree) -> Iterator[str]:
    leaves = (tree.nodes[rule.node] for rule in tree.rules())
    # By their size, as a refit gives segments other numbers than their labels.
    if sizes := [
        f"{leaf.rows:,}"
        for leaf in leaves
        if leaf.stop == "depth" and (leaf.purity or 0) < EMPTY_GAP
    ]:
        yield (
            f"There are still clear groups inside the segment{'s' * (len(sizes) > 1)} of "
            f"{listed(sizes)} rows. Raise max_depth to part them."
        )


def _lopsided(tree: RuleTree, space: Space, size_setting: str) -> Iterator[str]:
    for node in tree.nodes:
        share = max(tree.nodes[node.yes].rows, tree.nodes[node.no].rows) / node.rows
        if node.condition is None or share <= _LOPSIDED_SHARE:
            continue
        name = node.condition.column
        advice = f"try without '{name}'"
        if (measure := space.measures.get(name)) and abs(measure.skewness) > _SKEWED:
            remedy = "clip it" if measure.is_logged else "take its logarithm"
            advice = f"{remedy}, as its skewness is {measure.skewness:.1f}, or {advice}"
        small = min(tree.nodes[node.yes].rows, tree.nodes[node.no].rows)
        yield (
            f"The split on '{name}' is lopsided: it sets {counted(small, 'row')} of {node.rows:,} "
            f"apart. If they are a real group, keep it, and lower {size_setting} to split it "
            f"further. If not, {advice}."
        )


def treatments(space: Space, table: Table) -> dict[str, str]:
    def treatment(name: str) -> str:
        if name not in sources:
            is_flag = is_outlier_flag(name, table) or name in space.measures
            return (
                "only for rules"
                if is_flag
                else f"only for rules, unless it has 2 to {MOST_LEVELS} levels"
            )
        if name not in space.measures or space.measures[name].is_flag:
            return "one-hot"
        return "on a log scale, standardised" if space.measures[name].is_logged else "standardised"

    sources = set(space.sources)
    return {name: treatment(name) for name in table.columns}

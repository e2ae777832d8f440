"""The picture of a recursive tree."""

import textwrap
from functools import partial

from pyclust.base.wording import printable, width_of
from pyclust.explain.roster import Roster
from pyclust.methods.recursive.tables import node_lines
from pyclust.methods.rules.tree import RuleTree
from pyclust.report.canvas import GREY, INK, Axes, Chart
from pyclust.report.formats import colour_of

MOST_LEAVES_DRAWN = 32
# In inches, which are also the chart's units.
_LEAF_WIDTH, _LEVEL_HEIGHT, _LINE_HEIGHT = 1.42, 1.3, 0.165
_LETTERS_PER_LEAF, _MOST_LETTERS, _MOST_LINES = 16, 44, 3


def tree_chart(tree: RuleTree, roster: Roster) -> Chart:
    rules = tree.rules()
    size = len(rules) * _LEAF_WIDTH, (max(rule.depth for rule in rules) + 0.9) * _LEVEL_HEIGHT
    return Chart("The tree of splits", size, partial(_draw_tree, tree, roster, size))


def _draw_tree(tree: RuleTree, roster: Roster, size: tuple[float, float], axes: Axes) -> None:
    """Leaves stand side by side, and each split above the gap between its two sides."""
    depths = {index: len(path) for index, path in tree.paths()}
    leaves = [index for index in depths if not tree.nodes[index].condition]
    spans = {index: (place, place + 1) for place, index in enumerate(leaves)}
    for index in reversed(depths):
        if (node := tree.nodes[index]).condition:
            spans[index] = spans[node.yes][0], spans[node.no][1]

    def position(index: int) -> tuple[float, float]:
        node = tree.nodes[index]
        across = spans[node.yes][1] if node.condition else spans[index][0] + 0.5
        return across * _LEAF_WIDTH, (depths[index] + 0.4) * _LEVEL_HEIGHT

    axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
    axes.set(position=(0, 0, 1, 1), xlim=(0, size[0]), ylim=(size[1], 0))
    axes.axis("off")
    for index, node in enumerate(tree.nodes):
        room = 1
        if node.condition:
            room = 2 * min(spans[child][1] - spans[child][0] for child in (node.yes, node.no))
            for child, answer in ((node.yes, "Yes"), (node.no, "No")):
                _edge(axes, position(index), position(child), answer)
        colour = None if node.label is None else colour_of(roster.number(node.label))
        _box(axes, position(index), node_lines(tree, node, roster.title), room, colour)


def _edge(axes: Axes, start: tuple[float, float], end: tuple[float, float], answer: str) -> None:
    middle = (start[1] + end[1]) / 2
    axes.plot(
        [start[0], start[0], end[0], end[0]],
        [start[1], middle, middle, end[1]],
        color="#aab2bc",
        linewidth=1,
    )
    axes.text(
        (start[0] + end[0]) / 2,
        middle,
        answer,
        ha="center",
        va="center",
        size=8.5,
        color=GREY,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 2},
    )


def _box(
    axes: Axes, centre: tuple[float, float], lines: list[str], room: int, leaf_colour: str | None
) -> None:
    heading, *figures = lines
    letter_width = 1.8 if width_of(heading) > len(heading) else 1
    letters = int(min(room * _LETTERS_PER_LEAF, _MOST_LETTERS) / letter_width)
    headings = textwrap.wrap(printable(heading), letters, max_lines=_MOST_LINES, placeholder=" …")
    longest = max(0.078 * letter_width * max(map(len, headings)), 0.064 * max(map(len, figures)))
    width = _LEAF_WIDTH - 0.1 if leaf_colour else min(longest + 0.24, room * _LEAF_WIDTH - 0.1)
    height = (len(headings) + len(figures) + 0.9) * _LINE_HEIGHT
    top = centre[1] - height / 2
    axes.bar(
        centre[0],
        height,
        width,
        top,
        zorder=3,
        color="white" if leaf_colour else "#f5f7f9",
        edgecolor=leaf_colour or "#aab2bc",
        linewidth=2 if leaf_colour else 1,
    )
    for place, line in enumerate([*headings, *figures]):
        is_heading = place < len(headings)
        axes.text(
            centre[0],
            top + (place + 1) * _LINE_HEIGHT,
            line,
            ha="center",
            va="center",
            zorder=4,
            size=9 if is_heading else 8,
            weight="bold" if is_heading else "normal",
            color=INK if is_heading else GREY,
        )

"""A tree while it is being made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.methods.rules.tree import SplitKind, Stop

CoreTree = list[_core.RuleNode]
SINGLE_LEAF = [_core.RuleNode()]


def leaf_count(tree: CoreTree) -> int:
    return (len(tree) + 1) // 2


@dataclass(eq=False)
class Branch:
    rows: Integers  # of the sample
    cut: _core.Cut | None = None
    children: tuple[Branch, ...] = ()  # the left, then the right
    purity: float | None = None
    kind: SplitKind | None = None
    stop: Stop | None = None

    @classmethod
    def of(cls, tree: CoreTree, columns: _core.RuleColumns, rows: Integers, index: int = 0) -> Self:
        if (node := tree[index]).is_leaf:
            return cls(rows)
        is_left = columns.goes_left(rows, node.cut)
        left = cls.of(tree, columns, rows[is_left], node.left)
        return cls(rows, node.cut, (left, cls.of(tree, columns, rows[~is_left], node.right)))

    def walk(self) -> Iterator[Branch]:
        """Depth first. A branch may be changed before its children are visited."""
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves(self) -> list[Branch]:
        return [each for each in self.walk() if not each.children]

    def places(self) -> dict[Branch, int]:
        return {branch: place for place, branch in enumerate(self.walk())}

    def for_core(self) -> CoreTree:
        places = self.places()
        return [
            _core.RuleNode(each.cut, *(places[child] for child in each.children))
            if each.cut
            else _core.RuleNode()
            for each in places
        ]

    def send_rows_down(self, columns: _core.RuleColumns) -> None:
        """To the children only."""
        if self.cut:
            is_left = columns.goes_left(self.rows, self.cut)
            self.children[0].rows, self.children[1].rows = self.rows[is_left], self.rows[~is_left]

    def mark_depth(self, depth: int) -> None:
        """Gives the leaves that lie so deep that reason to stop."""
        self.stop = self.stop if depth else "depth"
        for child in self.children:
            child.mark_depth(depth - 1)

    def become(self, other: Branch) -> None:
        vars(self).update(vars(other), rows=self.rows)

"""A split that some test speaks for."""

from dataclasses import dataclass, field

from pyclust import _core
from pyclust.methods.rules.tree import SplitKind


@dataclass(frozen=True)
class Candidate:
    cut: _core.Cut
    kind: SplitKind
    purity: float
    fit: float = 1  # how well the cut follows what the test found
    own_gain: float = 0  # in units of its column's variance in the node, where that counts too


@dataclass
class Findings:
    """Of one node: the lowest purity of all tests, and the splits of those that passed."""

    threshold: float
    purity: float = 1
    candidates: list[Candidate] = field(default_factory=list)

    def passes(self, purity: float) -> bool:
        self.purity = min(self.purity, float(purity))
        return purity < self.threshold

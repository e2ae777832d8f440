"""Everything that a report shows, as data."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.evaluate.evidence import Evidence
from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.explain.nesting import Nesting
from pyclust.explain.profiles import Profiles
from pyclust.explain.rules import Rules
from pyclust.methods.clustering import Clustering
from pyclust.report.tree_chart import MOST_LEAVES_DRAWN, tree_chart
from pyclust.table.columns import Table


@dataclass(frozen=True)
class ReportContent:
    title: str
    source: str  # the data file's name
    method: str
    table: Table  # in original units
    labels: Integers
    outliers: int
    clustering: Clustering
    profiles: Profiles
    described: list[str]  # columns that are profiled but were not clustered on
    columns: pd.DataFrame  # a line per column of the file: its role, kind, blanks and treatment
    warnings: list[str]
    evidence: Evidence
    graph: GraphFindings | None
    nesting: Nesting | None
    rules: Rules | None

    @property
    def names(self) -> list[str]:
        """Each segment's final name, by label."""
        return self.profiles.roster.names

    @cached_property
    def tree_picture(self) -> str | None:
        """As SVG."""
        if self.rules and self.rules.is_exact and 1 < len(self.rules.table) <= MOST_LEAVES_DRAWN:
            return tree_chart(self.rules.tree)
        return None

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "sizes": self.profiles.sizes(),
            "profiles_numeric": self.profiles.numbers(),
            "profiles_categorical": self.profiles.categories(),
            "importance": self.clustering.importance.rename_axis("column").reset_index(),
            "criteria": self.clustering.choice.criteria.reset_index(),
            "columns": self.columns,
            **self.evidence.tables,
            **(self.rules.tables if self.rules else {}),
            **(self.graph.tables if self.graph else {}),
            **(self.nesting.tables if self.nesting else {}),
        }
        return {name: table for name, table in tables.items() if not table.empty}

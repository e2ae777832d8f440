"""Everything that a report shows, as data."""

from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd

from pyclust.evaluate.comparison import Comparison
from pyclust.evaluate.evidence import Evidence
from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.evaluate.overlap import pairs_in
from pyclust.explain.changes import Changes
from pyclust.explain.meaning import Meaning
from pyclust.explain.nesting import Nesting
from pyclust.explain.profiles import Profiles
from pyclust.explain.roster import Roster
from pyclust.explain.rules import Rules
from pyclust.methods.clustering import Clustering
from pyclust.report import charts, graph_charts, nesting_charts, phrases
from pyclust.report.canvas import Chart
from pyclust.report.options import Report
from pyclust.report.profile_chart import profile_chart
from pyclust.report.tree_chart import MOST_LEAVES_DRAWN, tree_chart


@dataclass(frozen=True)
class ReportContent:
    title: str
    options: Report
    source: str  # the data file's name
    method: str
    outliers: int
    clustering: Clustering
    profiles: Profiles
    meaning: Meaning
    described: list[str]  # columns that are profiled but were not clustered on
    columns: pd.DataFrame  # a line per column of the file: its role, kind, blanks and treatment
    warnings: list[str]
    evidence: Evidence
    comparison: Comparison | None
    graph: GraphFindings | None
    nesting: Nesting | None
    rules: Rules | None
    changes: Changes | None  # since the previous run

    @property
    def roster(self) -> Roster:
        """Where every segment's number and name come from."""
        return self.profiles.roster

    @property
    def names(self) -> list[str]:
        """Each segment's final name, by label."""
        return self.roster.names

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """By name. None is drawn before it is asked for."""
        meaning, roster, importance = self.meaning, self.roster, self.clustering.importance
        found = {
            "sizes": charts.size_bars(self.profiles.shares(), roster),
            "counts": charts.criterion_curve(self.clustering.choice),
        }
        if meaning.map:
            found["map"] = charts.map_chart(meaning.map, roster)
        if importance.any():
            found["importance"] = charts.importance_bars(importance)
        for name, columns in {"profiles": meaning.inputs, "described": meaning.described}.items():
            if columns:
                found[name] = profile_chart(meaning, columns, roster)
        return found | self._method_charts()

    def _method_charts(self) -> dict[str, Chart]:
        found, icicle = {}, partial(nesting_charts.icicle, roster=self.roster)
        if self.rules and self.rules.is_exact and 1 < len(self.rules.table) <= MOST_LEAVES_DRAWN:
            found["tree"] = tree_chart(self.rules.tree, self.roster)
        if self.graph:
            found |= graph_charts.k_curves(self.graph)
            if len(self.names) > 1:
                hierarchy = self.graph.hierarchy
                members = pairs_in(hierarchy.leaves, self.clustering.labels)
                members.columns = ["group", "segment", "rows"]
                found["nesting"] = icicle(hierarchy, members, name=nesting_charts.salience_name)
        if self.nesting:
            found |= nesting_charts.stage_curves(self.nesting.tables["stages"])
            if len(self.nesting.hierarchy.table) > 1:
                found["nesting"] = icicle(
                    self.nesting.hierarchy, self.nesting.members, name=nesting_charts.count_name
                )
        return found

    def tables(self) -> dict[str, pd.DataFrame]:
        """By name. Where one is about segments, it has their numbers and names."""
        meaning = self.meaning
        tables = {
            "sizes": self.profiles.sizes(),
            "facts": phrases.fact_table(meaning),
            "typical_rows": meaning.typical_table(),
            "profiles_numeric": self.profiles.numbers(),
            "profiles_categorical": self.profiles.categories(),
            "importance": self.clustering.importance.rename_axis("column").reset_index(),
            "described": self.profiles.described(self.described),
            **(meaning.map.tables() if meaning.map else {}),
            "criteria": self.clustering.choice.criteria.reset_index(),
            "columns": self.columns,
            **self.evidence.tables(self.roster.numbered),
            **(self.changes.tables if self.changes else {}),
            **(self.comparison.tables if self.comparison else {}),
            **(self.rules.tables if self.rules else {}),
            **(self.graph.tables if self.graph else {}),
            **(self.nesting.tables if self.nesting else {}),
        }
        return {name: self.roster.named(table) for name, table in tables.items() if not table.empty}

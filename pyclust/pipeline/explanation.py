"""The steps of a run that say what the segments mean."""

import numpy as np

from pyclust.evaluate.assumptions import assumption_warnings
from pyclust.evaluate.comparison import Comparison
from pyclust.evaluate.evidence import Evidence
from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.explain.changes import Changes, inherited_roster
from pyclust.explain.meaning import dominance_warnings
from pyclust.explain.names import final_names, unused_pins
from pyclust.explain.nesting import Nesting
from pyclust.explain.profiles import Profiles
from pyclust.explain.roster import Roster
from pyclust.explain.rules import Rules
from pyclust.methods.mcdc.method import McdcClustering
from pyclust.methods.recursive.method import RecursiveClustering
from pyclust.pipeline.fit import Fit
from pyclust.pipeline.inputs import column_report
from pyclust.pipeline.meaning import find_meaning, shown_columns
from pyclust.pipeline.previous import Previous
from pyclust.report.content import ReportContent


def find_rules(fit: Fit) -> Rules:
    clustering, options = fit.clustering, fit.spec_file.spec.rules
    if isinstance(clustering, RecursiveClustering):
        return Rules.exact(clustering.model.tree, clustering.ranking)
    excerpt = fit.excerpt.prepared.readable, fit.excerpt.labels
    return Rules.explaining(fit.prepared.readable, fit.labels, options, fit.method.seed, excerpt)


def explain(
    fit: Fit,
    evidence: Evidence,
    comparison: Comparison | None,
    graph: GraphFindings | None,
    rules: Rules | None,
    previous: Previous | None,
) -> ReportContent:
    spec_file, source, prepared, clustering = (
        fit.spec_file,
        fit.source,
        fit.prepared,
        fit.clustering,
    )
    spec, model = spec_file.spec, clustering.model
    nesting = None
    if isinstance(clustering, McdcClustering):
        nesting = Nesting.of(
            clustering, prepared.inputs, fit.labels, prepared.of_kept_rows(source.ids)
        )
    shown = shown_columns(fit, prepared)
    segments = shown.summarise_groups(fit.labels, model.n_clusters)
    meaning, suggested = find_meaning(fit, shown, segments, graph)
    roster, changes = _roster(fit, suggested, previous)
    return ReportContent(
        title=spec.report.title or spec.name,
        options=spec.report,
        source=spec_file.source_name,
        method=fit.method.description,
        outliers=fit.outliers,
        clustering=clustering,
        profiles=Profiles(segments, shown.summary, source.rows, roster),
        meaning=meaning,
        described=prepared.described,
        columns=column_report(
            spec_file, source, prepared, model.treatments(prepared.inputs.summary)
        ),
        warnings=[
            *_warnings(fit),
            *dominance_warnings(clustering.importance, meaning.input_facts),
            *unused_pins(roster.numbers, spec.names),
            *evidence.warnings(roster.numbered),
            *(comparison.warnings if comparison else ()),
            *(graph.warnings if graph else ()),
        ],
        evidence=evidence,
        comparison=comparison,
        graph=graph,
        nesting=nesting,
        rules=rules,
        changes=changes,
    )


def _roster(
    fit: Fit, suggested: list[str], previous: Previous | None
) -> tuple[Roster, Changes | None]:
    pinned = fit.spec_file.spec.names
    if previous is None:
        return final_names(suggested, np.arange(len(suggested)), pinned), None
    lineage, earlier = previous.lineage(fit.all_labels), previous.run.model.roster
    roster = inherited_roster(lineage, earlier, suggested, pinned)
    return roster, Changes(lineage, earlier, roster)


def _warnings(fit: Fit) -> list[str]:
    reading, prepared, clustering = fit.source.reading, fit.prepared, fit.clustering
    assumptions = []
    if fit.source.subject is None and fit.method.makes_assumptions:
        by_importance = list(clustering.importance.index)
        assumptions = assumption_warnings(prepared.inputs, clustering.model, by_importance)
    return [*reading.notes, *reading.warnings, *prepared.notes, *clustering.warnings, *assumptions]

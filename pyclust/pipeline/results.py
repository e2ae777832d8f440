"""The middle steps of a run: fitting, labelling, checking and explaining."""

from pyclust.evaluate.assumptions import assumption_warnings
from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.explain.nesting import Nesting
from pyclust.explain.profiles import Profiles
from pyclust.explain.rules import Rules
from pyclust.methods.clustering import Assignment, Clustering
from pyclust.methods.mcdc.method import McdcClustering
from pyclust.methods.recursive.method import RecursiveClustering
from pyclust.methods.roundtrip.method import RoundTripMethod
from pyclust.pipeline.inputs import column_report
from pyclust.pipeline.source import Source, of_kept_rows, settled_method
from pyclust.prepare.preparation import Prepared
from pyclust.report.content import ReportContent
from pyclust.spec.load import SpecFile


def fit(spec_file: SpecFile, source: Source, prepared: Prepared) -> Clustering:
    method = settled_method(spec_file, prepared)
    with spec_file.origin.blaming("algorithm"):
        if source.subject is not None and isinstance(method, RoundTripMethod):
            return method.cluster_subject(source.subject)
        return method.cluster_prepared(prepared)


def label(source: Source, prepared: Prepared, clustering: Clustering) -> Assignment:
    """Of all rows that were read."""
    (table,) = prepared.inputs
    kept = prepared.rows[0] if prepared.rows else None
    return clustering.assignment(table).spread(kept, len(source.frame))


def evaluate(
    spec_file: SpecFile, source: Source, prepared: Prepared, clustering: Clustering
) -> list[str]:
    """All of the run's warnings."""
    by_importance = list(clustering.importance.index)
    assumptions = []
    if source.subject is None and spec_file.spec.method().makes_assumptions:
        assumptions = assumption_warnings(prepared.inputs, clustering.model, by_importance)
    reading = source.reading
    return [*reading.notes, *reading.warnings, *prepared.notes, *clustering.warnings, *assumptions]


def find_rules(spec_file: SpecFile, prepared: Prepared, clustering: Clustering) -> Rules:
    if isinstance(clustering, RecursiveClustering):
        return Rules.exact(clustering.model.tree, clustering.ranking)
    spec = spec_file.spec
    return Rules.explaining(prepared.readable, [clustering.labels], spec.rules, spec.method().seed)


def explain(
    spec_file: SpecFile,
    source: Source,
    prepared: Prepared,
    clustering: Clustering,
    assignment: Assignment,
    warnings: list[str],
    graph: GraphFindings | None,
    rules: Rules | None,
) -> ReportContent:
    spec, model = spec_file.spec, clustering.model
    (table,) = prepared.shown
    nesting = None
    if isinstance(clustering, McdcClustering):
        nesting = Nesting.of(
            clustering, prepared.inputs.whole(), of_kept_rows(source.ids, prepared)
        )
    return ReportContent(
        title=spec.report.title or spec.name,
        source=spec_file.source_name,
        method=settled_method(spec_file, prepared).description,
        table=table,
        labels=clustering.labels,
        outliers=int(assignment.outliers.sum()),
        clustering=clustering,
        profiles=Profiles.of(
            prepared.shown, [clustering.labels], model.n_clusters, len(source.frame)
        ),
        described=prepared.described,
        columns=column_report(
            spec_file, source, prepared, model.treatments(prepared.inputs.summary)
        ),
        warnings=[*warnings, *(graph.warnings if graph else ())],
        graph=graph,
        nesting=nesting,
        rules=rules,
    )

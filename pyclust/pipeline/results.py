"""The middle steps of a run: fitting, labelling, checking and explaining."""

from pyclust.evaluate.assumptions import assumption_warnings
from pyclust.explain.profiles import Profiles
from pyclust.methods.clustering import Assignment, Clustering
from pyclust.pipeline.inputs import Source, column_report
from pyclust.prepare.preparation import Prepared
from pyclust.report.content import ReportContent
from pyclust.spec.load import SpecFile


def fit(spec_file: SpecFile, prepared: Prepared) -> Clustering:
    with spec_file.origin.blaming("algorithm"):
        return spec_file.spec.method().cluster(prepared.inputs)


def label(source: Source, prepared: Prepared, clustering: Clustering) -> Assignment:
    """Of all rows that were read."""
    (table,) = prepared.inputs
    kept = prepared.rows[0] if prepared.rows else None
    return clustering.model.assign(table, "confidences").spread(kept, len(source.frame))


def evaluate(source: Source, prepared: Prepared, clustering: Clustering) -> list[str]:
    """All of the run's warnings."""
    by_importance = list(clustering.importance.index)
    assumptions = assumption_warnings(prepared.inputs, clustering.model, by_importance)
    reading = source.reading
    return [*reading.notes, *reading.warnings, *prepared.notes, *clustering.warnings, *assumptions]


def explain(
    spec_file: SpecFile,
    source: Source,
    prepared: Prepared,
    clustering: Clustering,
    assignment: Assignment,
    warnings: list[str],
) -> ReportContent:
    spec, model = spec_file.spec, clustering.model
    (table,) = prepared.shown
    return ReportContent(
        title=spec.report.title or spec.name,
        source=spec_file.source_name,
        method=spec.method().description,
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
        warnings=warnings,
    )

"""The middle steps of a run: fitting, labelling, checking and explaining."""

from pyclust.evaluate.assumptions import assumption_warnings
from pyclust.explain.profiles import Profiles
from pyclust.methods.clustering import Assignment, Clustering
from pyclust.pipeline.inputs import Prepared, Source, column_report
from pyclust.report.content import ReportContent
from pyclust.spec.load import SpecFile
from pyclust.table.batches import Batches


def fit(spec_file: SpecFile, prepared: Prepared) -> Clustering:
    with spec_file.origin.blaming("algorithm"):
        return spec_file.spec.method().cluster(prepared.inputs)


def label(prepared: Prepared, clustering: Clustering) -> Assignment:
    (table,) = prepared.inputs
    return clustering.model.assign(table, "confidences")


def evaluate(prepared: Prepared, clustering: Clustering) -> list[str]:
    """All of the run's warnings."""
    by_importance = list(clustering.importance.index)
    assumptions = assumption_warnings(prepared.inputs, clustering.model, by_importance)
    return [*prepared.roles.notes(), *clustering.warnings, *assumptions]


def explain(
    spec_file: SpecFile,
    source: Source,
    prepared: Prepared,
    clustering: Clustering,
    assignment: Assignment,
    warnings: list[str],
) -> ReportContent:
    spec, model = spec_file.spec, clustering.model
    return ReportContent(
        title=spec.report.title or spec.name,
        source=spec_file.data_path.name,
        method=spec.method().description,
        table=prepared.original,
        labels=assignment.labels,
        outliers=int(assignment.outliers.sum()),
        clustering=clustering,
        profiles=Profiles.of(Batches([prepared.original]), [assignment.labels], model.n_clusters),
        described=spec.data.describe,
        columns=column_report(
            spec_file, source, prepared, model.treatments(prepared.inputs.summary)
        ),
        warnings=warnings,
    )

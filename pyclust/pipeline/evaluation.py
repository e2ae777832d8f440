"""The steps of a run that put its segments to the test."""

from pyclust.evaluate.evidence import Evidence
from pyclust.evaluate.reference import Reference
from pyclust.evaluate.specimen import PointSpecimen, Specimen, TableSpecimen
from pyclust.evaluate.stability import Trial, plan_trials
from pyclust.methods.roundtrip.method import RoundTripClustering
from pyclust.pipeline.fit import Fit
from pyclust.pipeline.source import reference_classes
from pyclust.pipeline.steps import Steps


def gather_evidence(fit: Fit, steps: Steps) -> Evidence:
    specimen = steps.run("sample", _specimen, fit)
    planned = plan_trials(specimen, fit.spec_file.spec.evidence.resamples)
    trials = steps.run_together("stability", planned, travel=fit.source.subject is None)
    return steps.run("evaluate", _weigh, fit, specimen, trials)


def _specimen(fit: Fit) -> Specimen:
    if fit.source.subject is not None and isinstance(fit.clustering, RoundTripClustering):
        return PointSpecimen.of(fit.clustering)
    return TableSpecimen.of(fit.method, *fit.excerpt, fit.clustering, fit.prepared.inputs.rows)


def _weigh(fit: Fit, specimen: Specimen, trials: list[Trial]) -> Evidence:
    classes = reference_classes(fit.spec_file, fit.source, fit.prepared)
    name = str(fit.spec_file.spec.evidence.reference)
    reference = None if classes is None else Reference.of(name, fit.labels, classes)
    return Evidence.of(specimen, trials, reference)

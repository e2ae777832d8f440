"""The step of a run that finds the segments."""

from dataclasses import dataclass
from functools import cached_property

from pyclust.methods.clustering import Assignment, Clustering, Method
from pyclust.methods.roundtrip.method import RoundTripMethod
from pyclust.pipeline.source import Source, settled_method
from pyclust.prepare.preparation import Prepared
from pyclust.spec.load import SpecFile


@dataclass(frozen=True)
class Fit:
    """A clustering, with all that it was made from."""

    spec_file: SpecFile
    source: Source
    prepared: Prepared
    clustering: Clustering

    @cached_property
    def method(self) -> Method:
        return settled_method(self.spec_file, self.prepared)

    @cached_property
    def assignment(self) -> Assignment:
        """Of all rows that were read."""
        (table,) = self.prepared.inputs
        kept = self.prepared.rows[0] if self.prepared.rows else None
        return self.clustering.assignment(table).spread(kept, len(self.source.frame))


def fit(spec_file: SpecFile, source: Source, prepared: Prepared) -> Fit:
    return Fit(spec_file, source, prepared, cluster(spec_file, source, prepared))


def cluster(spec_file: SpecFile, source: Source, prepared: Prepared) -> Clustering:
    method = settled_method(spec_file, prepared)
    with spec_file.origin.blaming("algorithm"):
        if source.subject is not None and isinstance(method, RoundTripMethod):
            return method.cluster_subject(source.subject)
        return method.cluster_prepared(prepared)

"""The step of a run that finds the segments, and what it gives each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import add, attrgetter
from typing import NamedTuple

import numpy as np

from pyclust.base.per_batch import PerBatch
from pyclust.base.wording import counted
from pyclust.evaluate import specimen
from pyclust.methods.clustering import Assignment, Clustering, Method
from pyclust.methods.roundtrip.method import RoundTripMethod
from pyclust.methods.rules.sample import usual_sample_rows
from pyclust.pipeline.source import Source, most_rows_in_a_graph, settled_method
from pyclust.prepare.preparation import Prepared
from pyclust.spec.load import SpecFile
from pyclust.table.batches import Batches, Labels
from pyclust.table.joint_sample import draw_labelled, draw_together

_LEAST_ROWS = 100  # of a segment, in the excerpt


class Excerpt(NamedTuple):
    prepared: Prepared
    labels: Labels


@dataclass(frozen=True)
class Fit:
    """A clustering, with all that it was made from."""

    spec_file: SpecFile
    source: Source
    prepared: Prepared
    found: Clustering  # by the method, which may have seen only a sample

    @cached_property
    def method(self) -> Method:
        return settled_method(self.spec_file, self.prepared)

    @property
    def is_on_all_rows(self) -> bool:
        """Whether the method has held every row, and knows its label."""
        return len(self.found.labels) == self.prepared.inputs.rows

    @cached_property
    def clustering(self) -> Clustering:
        """Its summary is of all rows."""
        if self.is_on_all_rows or not len(self.found.labels):
            return self.found
        summary = self.prepared.inputs.summarise_groups(self.labels, self.found.model.n_clusters)
        return replace(self.found, summary=summary)

    @cached_property
    def labels(self) -> Labels:
        """Of the rows that the filters have kept."""
        if self.is_on_all_rows:
            return PerBatch.held([self.found.labels])
        return self._assignments.derive(attrgetter("labels"))

    @cached_property
    def assignments(self) -> PerBatch[Assignment]:
        """Of all rows that were read."""
        if (kept := self.prepared.rows) is None:
            return self._assignments
        return self._assignments.derive(
            lambda it, rows, table: it.spread(rows, table.rows), kept, self.source.table.tables
        )

    @cached_property
    def excerpt(self) -> Excerpt:
        """Enough rows for the evidence, the rules and the meaning, which thus share one draw."""
        prepared = self.prepared
        size = max(specimen.SAMPLE_ROWS, usual_sample_rows(len(prepared.readable.kinds)))
        parts = [prepared.inputs, prepared.measured, prepared.readable, prepared.shown]
        if not prepared.inputs.is_streamed and prepared.inputs.rows <= size:
            return Excerpt(prepared, self.labels)
        tables, labels = draw_labelled(parts, self.labels, size, self.method.seed, _LEAST_ROWS)
        return Excerpt(prepared.holding(*tables), PerBatch.held([labels]))

    @property
    def all_labels(self) -> Labels:
        return self.assignments.derive(attrgetter("labels"))

    @property
    def outliers(self) -> int:
        return int(self._totals[0])

    @property
    def mean_confidence(self) -> float:
        _, total, rows = self._totals
        return total / rows if rows else np.nan

    @cached_property
    def _assignments(self) -> PerBatch[Assignment]:
        inputs, model = self.prepared.inputs, self.found.model
        if self.is_on_all_rows:
            return inputs.tables.derive(self.found.assignment)
        return inputs.tables.derive(lambda table: model.assign(table, "confidences")).kept()

    @cached_property
    def _totals(self) -> list[float]:
        def totals(each: Assignment) -> np.ndarray:
            confidences = each.confidences[~np.isnan(each.confidences)]
            return np.array([each.outliers.sum(), confidences.sum(), len(confidences)], float)

        return self._assignments.derive(totals).merged(add).tolist()


def fit(spec_file: SpecFile, source: Source, prepared: Prepared) -> Fit:
    return Fit(spec_file, source, prepared, cluster(spec_file, source, prepared))


def cluster(spec_file: SpecFile, source: Source, prepared: Prepared) -> Clustering:
    method = settled_method(spec_file, prepared)
    with spec_file.origin.blaming("algorithm"):
        if not isinstance(method, RoundTripMethod):
            return method.cluster_prepared(prepared)
        if source.subject is not None:
            return method.cluster_subject(source.subject)
        most_rows = most_rows_in_a_graph(spec_file, source)
        if source.rows <= most_rows:
            return method.cluster_prepared(prepared)
        return _on_a_sample(method, prepared.inputs, most_rows)


def _on_a_sample(method: RoundTripMethod, inputs: Batches, most_rows: int) -> Clustering:
    """It needs all its rows at once, so the others are predicted."""
    [sample] = draw_together([inputs], min(most_rows, max(inputs.rows - 1, 1)), method.seed)
    if size := method.for_rows(inputs.rows).min_cluster_size:
        method = replace(method, min_cluster_size=max(1, round(size * sample.rows / inputs.rows)))
    clustering = method.cluster(Batches([sample]))
    clustering.warnings.append(
        f"Round-Trip kNN was fitted on a sample of {counted(sample.rows, 'row')}, as the table is "
        "too large for execution.memory_mb, and then predicted all rows. Much smaller groups can "
        "be missed, and there are no graph tables."
    )
    return clustering

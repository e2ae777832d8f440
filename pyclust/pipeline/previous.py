"""Pairing today's rows with their segments in an earlier run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyclust.base.arrays import Flags, Integers
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PerBatch
from pyclust.base.wording import quoted
from pyclust.evaluate.lineage import EarlierLabels, Lineage, likeliest_lineage
from pyclust.evaluate.overlap import pair_counts
from pyclust.methods.clustering import Assignment
from pyclust.pipeline.folder import folder_of_runs
from pyclust.pipeline.source import Source
from pyclust.pipeline.stored_run import StoredRun, runs_in
from pyclust.spec.load import SpecFile
from pyclust.spec.model import LATEST
from pyclust.table.batches import Labels
from pyclust.table.read import Query
from pyclust.table.request import Request
from pyclust.table.stream import open_table
from pyclust.table.write import as_written

_LEAST_SHARE_OF_IDS = 0.5  # of the smaller table, to pair by ids where the model could serve


@dataclass(frozen=True)
class Previous:
    run: StoredRun
    pairings: list[EarlierLabels]  # the most direct first
    predicted: PerBatch[Assignment] | None = None  # in their place, for a streamed table

    def lineage(self, labels: Labels) -> Lineage:
        if self.predicted is None:
            return likeliest_lineage(self.pairings, labels.only)
        # Rows that agree in both labels, and in being an outlier or not, count as copies of one.
        pairs = pair_counts(
            self.predicted.derive(lambda it: 2 * (it.labels + 1) + it.outliers), labels
        )
        before, is_outlier = np.divmod(pairs["first"].to_numpy(), 2)
        copies = pairs["rows"].to_numpy()
        return Lineage(
            _familiar(before - 1, is_outlier > 0, copies), pairs["second"].to_numpy(), copies
        )


def previous_run(spec_file: SpecFile) -> StoredRun | None:
    if spec_file.spec.previous == LATEST:
        folder = folder_of_runs(spec_file.spec.name)
        return StoredRun.open(folder) if runs_in(folder) else None
    return StoredRun.open(spec_file.previous) if spec_file.previous else None


def pair_with(run: StoredRun, spec_file: SpecFile, source: Source) -> Previous:
    if source.stream:  # whose ids would not fit in memory
        if lacking := [it for it in run.model.preparation.sources if it not in source.table.kinds]:
            raise InputError(
                f"The segments of {run.path} cannot be carried over. A streamed table is paired by "
                f"that run's model, which needs {quoted(lacking)}. To read a column without "
                "clustering on it, list it under data.describe."
            )
        return Previous(run, [], run.model.assign(run.model.take_in(source.stream), "confidences"))
    if run.manifest.is_about(source) and len(run.labels) == source.rows:
        return Previous(run, [by_position(run)])
    known = by_ids(run, as_written(source.ids.only)) if source.id_column else None
    try:
        predicted = by_model(run, _rows_for(run, spec_file, source))
    except InputError as reason:
        if known is None:
            raise InputError(
                f"The segments of {run.path} cannot be carried over. The runs share no ids, and "
                f"its model cannot label these rows: {reason}"
            ) from None
        return Previous(run, [known])
    if known and are_enough(known, run, source.rows):
        return Previous(run, [known, predicted])
    return Previous(run, [predicted])


def are_enough(known: EarlierLabels, run: StoredRun, rows: int) -> bool:
    return len(known.rows) >= _LEAST_SHARE_OF_IDS * min(len(run.labels), rows)


def by_position(run: StoredRun) -> EarlierLabels:
    return EarlierLabels(np.arange(len(run.labels)), run.labels, "position")


def by_ids(run: StoredRun, ids: pd.Series) -> EarlierLabels | None:
    """A blank or repeated id pairs with none."""
    if run.model.id_column is None:
        return None
    before, now = (each[~each.duplicated(keep=False) & (each != "")] for each in (run.ids, ids))
    places = pd.Index(before).get_indexer(now)
    if not (is_known := places >= 0).any():
        return None
    labels = run.labels[before.index[places[is_known]]]
    return EarlierLabels(now.index[is_known].to_numpy(), labels, "id")


def by_model(run: StoredRun, rows: object) -> EarlierLabels:
    assignment = run.model.assign(run.model.take_in(rows), "confidences").only
    return _familiar(assignment.labels, assignment.outliers, np.ones(len(assignment.labels), int))


def _familiar(labels: Integers, outliers: Flags, copies: Integers) -> EarlierLabels:
    """An outlier gets a label too, but may well belong to a group that did not exist then."""
    has_all_moved = 2 * copies[outliers].sum() > copies.sum()
    rows = np.flatnonzero(~outliers | has_all_moved)
    return EarlierLabels(rows, labels[rows], "model")


def _rows_for(run: StoredRun, spec_file: SpecFile, source: Source) -> object:
    if source.subject is not None:
        if source.edges is not None:
            raise InputError("They are the nodes of an edge list.")
        return source.subject
    # A column that is ignored today has not been read.
    lacks_columns = not set(run.model.preparation.sources) <= set(source.frame)
    if lacks_columns and not isinstance(origin := spec_file.source, Query):
        return open_table(
            origin, source.reading.options, Request(), None, must_fit=True
        ).reading.frame
    return source.frame

"""Finding what a fit's segments mean, for a table as for an edge list or a matrix."""

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.wording import clipped
from pyclust.evaluate.graph_findings import GraphFindings
from pyclust.explain.facts import FactFinder
from pyclust.explain.features import Features
from pyclust.explain.meaning import Meaning
from pyclust.explain.names import suggest_names
from pyclust.explain.segment_map import SegmentMap
from pyclust.explain.segment_sample import SegmentSample
from pyclust.explain.typical import RowFinder, most_central, nearest_the_middle, typical_rows
from pyclust.explain.words import Words
from pyclust.methods.importance import column_importance
from pyclust.pipeline.fit import Fit
from pyclust.prepare.preparation import Prepared, input_name
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.roles import infer_roles
from pyclust.table.summary import Summary

_MOST_INPUTS, _MOST_DESCRIBED = 200, 40
_MOST_ID_LETTERS = 32


def shown_columns(fit: Fit, rows: Prepared) -> Batches:
    """Of all rows or the excerpt. A described column of 0 and 1 is a flag, as an input is."""
    shown, described = fit.prepared.shown, fit.prepared.described
    declared = fit.spec_file.spec.data.declared_kinds()
    return infer_roles(shown.select(described), declared, needed=described).retype(rows.shown)


def find_meaning(
    fit: Fit, shown: Batches, segments: Summary, graph: GraphFindings | None
) -> tuple[Meaning, list[str]]:
    """And a suggested name by label. `segments` summarises `shown`."""
    prepared, labels = fit.prepared, fit.labels
    importance = column_importance(segments)
    # Principal components and the like mean nothing to a reader; the columns behind them do.
    inputs = [name for name in importance.index if name in prepared.readable.kinds][:_MOST_INPUTS]
    described = [name for name in importance.index if name in prepared.described][:_MOST_DESCRIBED]
    shown = shown.select([*inputs, *described])
    excerpt = shown_columns(fit, fit.excerpt.prepared).select(list(shown.kinds))
    sample = SegmentSample.draw(excerpt, fit.excerpt.labels, segments, shown.summary)
    words = _words(fit, shown)
    features = Features.of(sample, inputs)
    # Nodes have no inputs, but the columns that describe them can name their segments.
    finder = FactFinder(sample, words, inputs or described)
    facts = finder.facts(range(len(segments.rows)))

    ids, count = prepared.of_kept_rows(fit.source.ids), fit.spec_file.spec.report.typical_rows
    typical: RowFinder = _no_rows
    if count and inputs:
        typical = nearest_the_middle(sample, features, count)
    elif count and graph:
        typical = most_central(
            graph.tables["nodes"]["pagerank"].to_numpy(), labels.only, ids.only, count
        )
    meaning = Meaning(
        sample,
        words,
        inputs,
        described,
        facts if inputs else [[] for _ in facts],
        FactFinder(sample, words, described).outcomes(),
        _as_shown(*typical_rows(typical, shown, labels, ids), words),
        SegmentMap.of(sample, features, importance[inputs], words),
    )
    names = suggest_names(facts, finder)
    return meaning, [name or _plain_name(meaning, label) for label, name in enumerate(names)]


def _words(fit: Fit, shown: Batches) -> Words:
    dates = fit.source.frame.select_dtypes(["datetime", "datetimetz"]).columns
    day_counts = {input_name(name, shown.kinds): name for name in dates if name not in shown.kinds}
    return Words(shown.summary, day_counts, fit.prepared.preparation.reference_date)


def _plain_name(meaning: Meaning, label: int) -> str:
    """For a segment that no column sets apart."""
    segments, overall = meaning.sample.segments, meaning.sample.overall
    if len(segments.rows) == 1:
        return "all rows" if segments.total_rows == overall.total_rows else "main group"
    if meaning.inputs:
        return "near the average"
    if label not in meaning.typical_rows.index:
        return "group"
    ids = meaning.typical_rows.iloc[:, 0]
    hub = clipped(str(ids[[label]].iloc[0]), _MOST_ID_LETTERS)
    return f"around {ids.name} {hub}" if hub.isdigit() else f"around {hub}"


def _no_rows(table: Table, labels: Integers) -> Integers:
    return np.full(table.rows, -1)


def _as_shown(ids: pd.Series, rows: pd.DataFrame, words: Words) -> pd.DataFrame:
    """A date shows as itself, not as its count of days."""
    for name in rows.columns.intersection(list(words.dates)):
        days = pd.to_timedelta(rows[name].to_numpy(), "D").round("ms").as_unit("us")
        rows[name] = pd.Timestamp(words.reference_date).as_unit("us") - days
    rows = rows.rename(columns=words.dates)
    rows.insert(0, f"{ids.name} (in the file)" if ids.name in rows else ids.name, ids.array)
    return rows

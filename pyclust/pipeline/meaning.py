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
from pyclust.explain.typical import most_central, nearest_the_middle
from pyclust.explain.words import Words
from pyclust.methods.importance import column_importance
from pyclust.pipeline.fit import Fit
from pyclust.pipeline.source import of_kept_rows
from pyclust.prepare.preparation import input_name
from pyclust.table.columns import Column, Numbers
from pyclust.table.summary import Summary
from pyclust.table.write import led_by

_MOST_INPUTS, _MOST_DESCRIBED = 200, 40
_MOST_ID_LETTERS = 32


def find_meaning(
    fit: Fit, segments: Summary, graph: GraphFindings | None
) -> tuple[Meaning, list[str]]:
    """And a suggested name by label. `segments` summarises the shown columns."""
    prepared, labels = fit.prepared, fit.clustering.labels
    importance = column_importance(segments)
    # Principal components and the like mean nothing to a reader; the columns behind them do.
    inputs = [name for name in importance.index if name in prepared.readable.kinds][:_MOST_INPUTS]
    described = [name for name in importance.index if name in prepared.described][:_MOST_DESCRIBED]
    shown = prepared.shown.select([*inputs, *described])
    sample, words = SegmentSample.draw(shown, [labels], segments), _words(fit)
    features = Features.of(sample, inputs)
    finders = FactFinder(sample, words, inputs), FactFinder(sample, words, described)
    input_facts, described_facts = (each.facts(range(len(segments.rows))) for each in finders)

    ids, count = of_kept_rows(fit.source.ids, prepared), fit.spec_file.spec.report.typical_rows
    rows: Integers = np.empty(0, int)
    if count and inputs:
        rows = nearest_the_middle(sample, features, shown.whole(), labels, ids, count)
    elif count and graph:
        rows = most_central(graph.tables["nodes"]["pagerank"].to_numpy(), labels, ids, count)
    meaning = Meaning(
        sample,
        words,
        inputs,
        described,
        input_facts,
        described_facts,
        _typical_rows(fit, words, rows, [*inputs, *described], ids),
        SegmentMap.of(sample, features, importance[inputs], words),
    )
    # Nodes have no inputs, but may be described.
    names = (
        suggest_names(input_facts, finders[0])
        if inputs
        else suggest_names(described_facts, finders[1])
    )
    return meaning, [name or _plain_name(meaning, label) for label, name in enumerate(names)]


def _words(fit: Fit) -> Words:
    shown = fit.prepared.shown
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


def _typical_rows(
    fit: Fit, words: Words, rows: Integers, names: list[str], ids: pd.Series
) -> pd.DataFrame:
    table = fit.prepared.shown.select(names).whole().take(rows)
    places = fit.prepared.rows[0][rows] if fit.prepared.rows else rows
    columns = {
        words.dates.get(name, name): fit.source.frame[words.dates[name]].array[places]
        if name in words.dates
        else _cells(column)
        for name, column in table.columns.items()
    }
    frame = pd.DataFrame(columns, index=range(len(rows)))
    return led_by(ids.iloc[rows], frame).set_axis(fit.clustering.labels[rows])


def _cells(column: Column) -> pd.Series:
    if isinstance(column, Numbers):
        return pd.Series(column.values)
    return pd.Series([column.levels[code] if code >= 0 else None for code in column.codes])

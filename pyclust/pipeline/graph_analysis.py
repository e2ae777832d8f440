"""The step of a Round-Trip kNN run that examines its graphs, as the spec's blocks ask."""

from typing import Any

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats, Integers
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PerBatch
from pyclust.base.wording import counted, suggestion
from pyclust.evaluate import checks
from pyclust.evaluate.graph_findings import GraphFindings, examine
from pyclust.evaluate.graph_options import Snapshots
from pyclust.methods.graph.diagnostics import change_alarm
from pyclust.methods.graph.edges import edge_graphs
from pyclust.methods.graph.graphs import Graphs
from pyclust.methods.roundtrip.method import RoundTripClustering
from pyclust.pipeline.source import Source, most_rows_in_a_graph
from pyclust.prepare.preparation import Prepared
from pyclust.spec.load import SpecFile
from pyclust.table.columns import Numbers
from pyclust.table.convert import to_column

_MOST_SNAPSHOTS = 200


def check(spec_file: SpecFile, source: Source, prepared: Prepared) -> None:
    """Finds the mistakes in the `graph` and `checks` blocks before the fit."""
    if source.subject is None and source.rows > (most := most_rows_in_a_graph(spec_file, source)):
        for block in ("graph", "checks"):
            if getattr(spec_file.spec, block).model_dump(exclude_defaults=True):
                problem = (
                    f"`{block}` needs all rows at once, but execution.memory_mb holds {most:,}."
                )
                raise spec_file.origin.error((block,), f"{problem} Raise it.")
        return
    _columns(spec_file, source, prepared)
    _known_groups(spec_file, _ids(source, prepared))
    if snapshots := spec_file.spec.graph.snapshots:
        with spec_file.origin.blaming("graph", "snapshots"):
            _periods(snapshots, source, prepared)


def analyse(
    spec_file: SpecFile, source: Source, prepared: Prepared, clustering: Any
) -> GraphFindings:
    spec, ids = spec_file.spec, _ids(source, prepared)
    with spec_file.origin.blaming("graph"):
        findings = examine(clustering, spec.graph, ids, _columns(spec_file, source, prepared))
        if snapshots := spec.graph.snapshots:
            graphs = _snapshots(snapshots, source, prepared, clustering)
            findings.add_alarm(
                change_alarm(graphs, snapshots.k, snapshots.threshold, snapshots.min_size)
            )

    if spec.checks.bridge:
        findings.add_check(checks.bridge(clustering.options))
    if groups := _known_groups(spec_file, ids):
        share = spec.checks.least_share
        findings.add_check(checks.known_groups(clustering.labels, findings.cores, groups, share))
    if spec.checks.stability:
        findings.add_check(checks.stability(clustering))
    return findings


def _columns(spec_file: SpecFile, source: Source, prepared: Prepared) -> dict[str, Any]:
    """Those that the graph block reads, as they were read or computed, for the rows clustered."""
    options, (shown,) = spec_file.spec.graph, prepared.shown
    columns = {}
    with spec_file.origin.blaming("graph"):
        for name in options.node_columns():
            if name in source.frame:
                column = to_column(prepared.of_kept_rows(source.column(name)).only)
            elif (column := shown.columns.get(name)) is None:  # type: ignore[assignment]
                known = [*source.frame, *shown.columns]
                raise InputError(f"There is no column '{name}'. {suggestion(name, known)}")
            if not isinstance(column, Numbers):
                raise InputError(f"Column '{name}' should hold numbers, but holds categories.")
            least = -np.inf if name == options.angle else 0
            _require_values(name, column.values, least, _ids(source, prepared))
            columns[name] = column.values
    return columns


def _require_values(name: str, values: Floats, least: float, ids: pd.Series) -> None:
    if (wrong := np.flatnonzero(~(values >= least))).size:
        value = "blank" if np.isnan(values[wrong[0]]) else f"{values[wrong[0]]:g}"
        raise InputError(
            f"Column '{name}' is {value} for {ids.name} {ids.iloc[wrong[0]]}, but the graph needs "
            f"{'an amount of 0 or more' if least == 0 else 'an angle'} for each. Correct it, or "
            "name a column that a derive step has filled."
        )


def _known_groups(spec_file: SpecFile, ids: pd.Series) -> dict[str, Integers]:
    groups = {}
    for name, members in spec_file.spec.checks.known_groups.items():
        with spec_file.origin.blaming("checks", "known_groups", name):
            groups[name] = checks.rows_named(members, pd.Index(ids.astype(str)))
    return groups


def _periods(options: Snapshots, source: Source, prepared: Prepared) -> dict[Any, Integers]:
    """The rows or edges of each snapshot, in the order of their values."""
    frame = source.frame if source.edges is None else source.edges
    if options.column not in frame:
        raise InputError(
            f"There is no column '{options.column}'. {suggestion(options.column, frame)}"
        )
    values = prepared.of_kept_rows(PerBatch.held([frame[options.column]])).only
    codes, periods = pd.factorize(values.astype(object), sort=True)
    if not 2 <= len(periods) <= _MOST_SNAPSHOTS:
        raise InputError(
            f"Column '{options.column}' has {counted(len(periods), 'value')}, but it should name "
            f"2 to {_MOST_SNAPSHOTS} snapshots."
        )
    return {
        period: np.flatnonzero(
            (codes == code) | (options.cumulative & (codes >= 0) & (codes < code))
        )
        for code, period in enumerate(periods)
    }


def _snapshots(
    options: Snapshots, source: Source, prepared: Prepared, clustering: RoundTripClustering
) -> dict[Any, Graphs]:
    def graphs_of(rows: Integers) -> Graphs:
        if source.edges is not None:
            return edge_graphs(source.edges.iloc[rows], **source.guesses)
        method = clustering.options.with_k(options.k)
        graphs = method.neighborhoods(clustering.cloud.take(clustering.nodes[rows])).graphs
        return graphs.in_row_order(pd.Index(ids.iloc[rows]))

    ids = _ids(source, prepared)
    return {name: graphs_of(rows) for name, rows in _periods(options, source, prepared).items()}


def _ids(source: Source, prepared: Prepared) -> pd.Series:
    return prepared.of_kept_rows(source.ids).only

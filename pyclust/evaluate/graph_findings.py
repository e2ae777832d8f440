"""Everything that a run reads from its graphs, as tables."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyclust.base.wording import counted, quoted
from pyclust.evaluate.checks import Check
from pyclust.evaluate.graph_options import MOST_EDGES_SAVED, GraphAnalysis
from pyclust.methods.graph import flow
from pyclust.methods.graph.components import strong_components
from pyclust.methods.graph.cores import peel, roles
from pyclust.methods.graph.diagnostics import k_diagnostics
from pyclust.methods.graph.graphs import Graph, Graphs, NeighborGraphs, sources_of
from pyclust.methods.graph.hierarchy import Hierarchy, core_hierarchy, scale_hierarchy
from pyclust.methods.graph.quality import modularity
from pyclust.methods.roundtrip.method import RoundTripClustering
from pyclust.table.write import led_by


@dataclass
class GraphFindings:
    k: int | None
    hierarchy: Hierarchy  # by salience
    cores: Hierarchy
    tables: dict[str, pd.DataFrame]
    metrics: dict[str, float]
    warnings: list[str]
    checks: list[Check] = field(default_factory=list)

    def add_check(self, check: Check) -> None:
        self.checks.append(check)
        self.tables[f"check_{check.name}"] = check.table
        self.tables["checks"] = pd.DataFrame(
            [(each.name, each.passed, each.summary) for each in self.checks],
            columns=["check", "passed", "summary"],
        )
        if not check.passed:
            self.warnings.append(
                f"The {check.name.replace('_', ' ')} check failed. {check.summary}"
            )

    def add_alarm(self, table: pd.DataFrame) -> None:
        self.tables["change_alarm"] = table.astype({"snapshot": str})
        if table["alarm"].any():
            self.warnings.append(
                "The count of strong components changed sharply at "
                f"{quoted(table['snapshot'][table['alarm']])}."
            )


def examine(
    clustering: RoundTripClustering, options: GraphAnalysis, ids: pd.Series, columns: dict[str, Any]
) -> GraphFindings:
    """`ids` and `columns` have an entry per row. Identical rows are one node, which takes the id
    of the first and the mean of their amounts."""
    graphs, warnings = clustering.graphs.at(options.k) if options.k else (clustering.graphs, [])
    out, round_trip = graphs.out(), graphs.round_trip()
    labels, cores = graphs.per_node(clustering.labels), peel(round_trip)

    walked = out if options.pagerank.edges == "out" else round_trip
    ranks = flow.pagerank(_with_flows(walked, graphs, options, columns))
    balance = flow.imbalance(
        _with_flows(out, graphs, options, columns), options.imbalance_threshold
    )
    of_nodes = pd.DataFrame(
        {
            "core_number": cores,
            "role": roles(cores, labels, options.roles, clustering.options.core_order),
            "strong_component": strong_components(out),
            "pagerank": ranks,
            **balance,
        }
    )
    hierarchies = {
        "salience": clustering.levels.hierarchy(clustering.labels),
        "cores": core_hierarchy(graphs, min_size=options.min_group_size),
        "scales": scale_hierarchy(
            graphs, core=options.scales_core, min_size=options.min_group_size
        ),
    }
    of_rows = of_nodes.iloc[graphs.nodes].reset_index(drop=True)
    of_rows = of_rows.assign(
        outlier_score=clustering.outlier_scores.round(4),
        **{f"{name}_group": each.leaves for name, each in hierarchies.items()},
        **{f"level_{n}": each for n, each in enumerate(clustering.levels.of(clustering.labels).T)},
    )

    node_ids = pd.Series(graphs.per_node(ids), name=ids.name)

    def named(table: pd.DataFrame) -> pd.DataFrame:
        nodes = table.pop("node")
        return led_by(node_ids[nodes], table.assign(cluster=labels[nodes]))

    metrics = _metrics(clustering, out, labels)
    tables = {
        "nodes": led_by(ids, of_rows),
        "roles": of_rows["role"].value_counts(sort=False).rename("rows").reset_index(),
        "hubs": named(flow.hubs(ranks, options.pagerank.hubs)),
        "k_diagnostics": k_diagnostics(graphs),
        "graph_quality": pd.Series(metrics).rename_axis("measure").reset_index(name="value"),
        **{f"hierarchy_{name}": each.table for name, each in hierarchies.items()},
    }
    if options.bridge_columns:
        profiles = np.column_stack([_means(graphs, columns[it]) for it in options.bridge_columns])
        tables["bridge_candidates"] = named(flow.bridge_candidates(out, profiles))
    if options.save_edges is True or (options.save_edges and out.nnz <= MOST_EDGES_SAVED):
        tables["edges"] = _edges(graphs, out, ranks, node_ids)
    elif options.save_edges:
        clustering.facts.append(
            f"The {counted(out.nnz, 'edge')} are saved only with graph.save_edges."
        )
    return GraphFindings(
        graphs.k, hierarchies["salience"], hierarchies["cores"], tables, metrics, warnings
    )


def _means(graphs: Graphs, values: Any) -> Any:
    return np.bincount(graphs.nodes, values) / np.bincount(graphs.nodes)


def _with_flows(
    graph: Graph, graphs: Graphs, options: GraphAnalysis, columns: dict[str, Any]
) -> Graph:
    flows, angles = (columns.get(name or "") for name in (options.flow, options.angle))
    if flows is None and angles is None:
        return graph
    if angles is not None:
        radians = np.radians(angles)
        angles = np.degrees(
            np.arctan2(_means(graphs, np.sin(radians)), _means(graphs, np.cos(radians)))
        )
    return flow.flow_weights(graph, None if flows is None else _means(graphs, flows), angles)


def _metrics(clustering: RoundTripClustering, out: Graph, labels: Any) -> dict[str, float]:
    metrics = {
        "modularity": modularity(out, labels),
        "mean_cluster_size": float(clustering.sizes.mean()),
        "largest_cluster_share": float(clustering.sizes[0] / len(clustering.labels)),
    }
    if clustering.lists.recall is not None:
        metrics["recall"] = clustering.lists.recall
    return metrics


def _edges(graphs: Graphs, out: Graph, ranks: Any, node_ids: pd.Series) -> pd.DataFrame:
    sources, targets = sources_of(out), out.indices
    names = pd.Categorical(node_ids)
    table = pd.DataFrame({"source": names[sources], "target": names[targets]})
    if isinstance(graphs, NeighborGraphs):
        k = graphs.k or 0
        table["rank"] = np.tile(np.arange(1, k + 1), graphs.size)
        table["distance"] = graphs.distances[:, :k].ravel()
    else:
        table["weight"] = out.data
    table["round_trip"] = out[targets, sources] > 0 if out.nnz else []
    return table.assign(pagerank_weight=flow.pagerank_edge_weights(out, ranks).data)

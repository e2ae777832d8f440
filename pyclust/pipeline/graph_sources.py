"""Reading an edge list or a sparse matrix, and the table that describes its nodes."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from pyclust.base.errors import InputError
from pyclust.base.wording import counted
from pyclust.methods.graph.edges import edge_graphs
from pyclust.pipeline.edge_table import read_edge_table
from pyclust.pipeline.source import Source, fingerprint, request_for
from pyclust.spec.load import SpecFile
from pyclust.table import matrix as matrices
from pyclust.table.options import ReadOptions
from pyclust.table.read import Reading, read
from pyclust.table.request import Request


def read_edges(spec_file: SpecFile) -> Source:
    data = spec_file.spec.data
    nodes, id_column = _named_nodes(spec_file)
    with spec_file.origin.blaming("data", "query" if data.query else "path"):
        edges, columns = read_edge_table(spec_file)
        named = () if nodes is None else nodes.frame[id_column]
        graphs = edge_graphs(edges.frame, **columns, nodes=named, k=data.heaviest)

    frame = pd.DataFrame({id_column: graphs.names})
    if nodes is not None:
        frame = frame.merge(nodes.frame.astype({id_column: "str"}), how="left", on=id_column)
    if loops := int((edges.frame[columns["source"]] == edges.frame[columns["target"]]).sum()):
        edges.notes.append(f"Left out {counted(loops, 'edge')} from a node to itself.")
    reading = Reading(
        frame,
        list(dict.fromkeys([id_column, *(nodes.columns if nodes else ()), *edges.columns])),
        edges.options,
        [*edges.notes, *(nodes.notes if nodes else ())],
        [*edges.warnings, *(nodes.warnings if nodes else ())],
    )
    sha256 = fingerprint(spec_file.source, edges)
    return Source(reading, sha256, id_column, graphs, columns, edges.frame)


def read_matrix(spec_file: SpecFile) -> Source:
    path = Path(str(spec_file.source))
    with spec_file.origin.blaming("data", "path"):
        matrix = matrices.read_matrix(path)
    rows = matrix.shape[0]
    reading = _node_table(spec_file, request_for(spec_file))
    reading = reading or Reading(pd.DataFrame(index=range(rows)), [], ReadOptions(), [], [])
    if len(reading.frame) != rows:
        problem = f"It has {counted(len(reading.frame), 'row')}, but the matrix has {rows:,}."
        raise spec_file.origin.error(("data", "nodes"), problem)
    reading = replace(reading, options=ReadOptions())
    return Source(reading, fingerprint(path, reading), spec_file.spec.data.id, matrix)


def _node_table(spec_file: SpecFile, request: Request) -> Reading | None:
    with spec_file.origin.blaming("data", "nodes"):
        return read(spec_file.node_table, ReadOptions(), request) if spec_file.node_table else None


def _named_nodes(spec_file: SpecFile) -> tuple[Reading | None, str]:
    request, id_column = request_for(spec_file), spec_file.spec.data.id
    if (nodes := _node_table(spec_file, request)) is None:
        return None, id_column or "node"
    if id_column is None:
        id_column = nodes.columns[0]
        nodes = (
            _node_table(spec_file, replace(request, kinds={**request.kinds, id_column: "verbatim"}))
            or nodes
        )
    if id_column not in nodes.frame:
        spec_file.require_columns(nodes.columns)
    names = nodes.frame[id_column]
    with spec_file.origin.blaming("data", "nodes"):
        if (wrong := names.isna() | (names == "") | names.duplicated()).any():
            raise InputError(
                f"Column '{id_column}' must name each node once, but row {wrong.argmax() + 1} is "
                "blank or a repeat."
            )
    return nodes, id_column

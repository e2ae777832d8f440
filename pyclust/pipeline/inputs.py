"""The first two steps of a run: reading the table and preparing its columns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from pyclust.base.errors import InputError
from pyclust.pipeline import graph_analysis
from pyclust.pipeline.graph_sources import read_edges, read_matrix
from pyclust.pipeline.labels import LABEL_COLUMNS
from pyclust.pipeline.source import (
    Source,
    file_hash,
    fingerprint,
    most_rows_in_a_graph,
    reference_classes,
    request_for,
    scale_groups,
    settled_method,
)
from pyclust.prepare.preparation import Prepared, Preparer
from pyclust.spec.load import SpecFile
from pyclust.table import read as tables
from pyclust.table.columns import Kind
from pyclust.table.conform import with_kinds
from pyclust.table.read import Query
from pyclust.table.roles import infer_roles
from pyclust.table.stream import Opened, open_table


def read(spec_file: SpecFile, *, must_fit: bool = False) -> Source:
    """A large table is streamed, unless it `must_fit` in memory."""
    readers: dict[str, Callable[[SpecFile], Source]] = {
        "table": partial(_read_table, must_fit=must_fit),
        "edges": read_edges,
        "matrix": read_matrix,
    }
    with _unchanged(spec_file.source), _unchanged(nodes := spec_file.node_table):
        source = readers[spec_file.spec.data.kind](spec_file)
        source = replace(source, nodes_sha256=file_hash(nodes) if nodes else None)
    spec_file.require_columns(source.reading.columns)
    if source.id_column in LABEL_COLUMNS:
        problem = (
            f"The labels have a column '{source.id_column}' of their own. Rename it in the table."
        )
        raise spec_file.origin.error(("data", "id"), problem)
    return source


@contextmanager
def _unchanged(path: object) -> Iterator[None]:
    """A file is read and hashed one after the other, and the hash must be that of what was read."""

    def state() -> tuple[int, int] | None:
        status = path.stat() if isinstance(path, Path) and path.is_file() else None
        return status and (status.st_mtime_ns, status.st_size)

    before = state()
    yield
    if state() != before:
        raise InputError(f"{path} changed while it was read. Run again once it is written.")


def reads_alike(first: SpecFile, second: SpecFile) -> bool:
    return first.spec.data == second.spec.data and _mentioned(first) == _mentioned(second)


def _mentioned(spec_file: SpecFile) -> list[str]:
    spec, needs = spec_file.spec, spec_file.spec.method().input_needs
    return [*(name for step in spec.steps for name in step.reads()), *needs.columns, *needs.outside]


def _read_table(spec_file: SpecFile, must_fit: bool) -> Source:
    spec, data, origin = spec_file.spec, spec_file.spec.data, spec_file.source
    mentioned = _mentioned(spec_file)
    options, request = data.read_options(), request_for(spec_file, mentioned)
    reads_id = data.id in (*mentioned, *spec.evidence.columns())
    with spec_file.origin.blaming("data", "query" if data.query else "path"):
        if isinstance(origin, Query):
            opened = Opened(tables.read(origin, options, request), None, None)
        else:
            opened = open_table(
                origin, options, request, data.id, reads_id=reads_id, must_fit=must_fit
            )
        if opened.stream:
            opened.stream.require({*request.kinds, *request.names} - {*data.ignore} | {*mentioned})
    source = Source(
        opened.reading,
        opened.sha256 or fingerprint(origin, opened.reading),
        data.id,
        reads_id=reads_id,
        stream=opened.stream,
        too_varied=opened.stream.too_varied if opened.stream else (),
    )
    # A graph needs all of its rows at once.
    has_graph = any(each.spec.has_graph for _, each in [(None, spec_file), *spec_file.variants])
    if has_graph and source.rows <= most_rows_in_a_graph(spec_file, source):
        return replace(source, reading=opened.in_memory(data.id).reading, stream=None)
    return source


def prepare(spec_file: SpecFile, source: Source) -> Prepared:
    spec, data = spec_file.spec, spec_file.spec.data
    table = source.table
    declared, needs = data.declared_kinds(), spec.method().input_needs
    kinds: dict[str, Kind] = {name: declared.get(name, kind) for name, kind in table.kinds.items()}
    others = (source.id_column, *data.ignore)
    described = [name for name in spec.described if name in kinds]
    if source.subject is not None:
        described = [name for name in kinds if name not in others]
    try:
        batches = with_kinds(table, kinds)
        roles = infer_roles(
            batches.select([name for name in kinds if name not in (*others, *described)]),
            [*declared, *needs.columns],
            needed=[name for step in spec.steps for name in step.changes()],
            flags=needs.flags,
            constants=needs.constants,
        )
        roles.set_aside.update(dict.fromkeys(source.too_varied, "id"))
        preparer = Preparer(batches, roles, described).count_days(data.reference_date)
    except InputError as error:
        raise InputError(f"{spec_file.source_name}: {error}") from None

    for step in needs.steps:
        with spec_file.origin.blaming("algorithm"):
            preparer.add(step)
    for index, step in enumerate(spec.preprocess):
        with spec_file.origin.blaming("preprocess", index):
            preparer.add(step)
    prepared = needs.finish(preparer)
    if source.subject is None:
        _check_inputs(spec_file, prepared)
    reference_classes(spec_file, source, prepared)  # a mistake shows before the fit
    if spec.has_graph:
        graph_analysis.check(spec_file, source, prepared)
    return prepared


def _check_inputs(spec_file: SpecFile, prepared: Prepared) -> None:
    method = settled_method(spec_file, prepared)
    with spec_file.origin.blaming("data"):
        prepared.roles.require_inputs()
    with spec_file.origin.blaming(
        "algorithm", *(["distance"] if method.input_needs.columns else [])
    ):
        method.check(prepared.inputs)
    if method.standardises and scale_groups(spec_file) not in ({}, getattr(method, "groups", {})):
        prepared.notes.append(
            "The weights of the scale step's groups have no effect: this method "
            "standardises each column itself."
        )


def column_report(
    spec_file: SpecFile, source: Source, prepared: Prepared, own: dict[str, str]
) -> pd.DataFrame:
    """A line per column that was read or computed. `own` has what the method itself did to each."""
    data, roles, shown = spec_file.spec.data, prepared.roles, prepared.shown.summary
    role_of = {
        **dict.fromkeys(
            [*prepared.treatments, *prepared.preparation.sources], "source of an input"
        ),
        **{name: f"edge {part}" for part, name in source.guesses.items()},
        **dict.fromkeys(data.ignore, "ignored"),
        source.id_column or "": "id",
        **dict.fromkeys([*data.describe, *prepared.described], "described"),
        **dict.fromkeys(roles.inputs, "input"),
        **dict.fromkeys(roles.set_aside, "set aside"),
    }
    kinds = prepared.preparation.sources | prepared.shown.kinds

    def blanks(name: str) -> int | None:
        if source.stream and name in source.table.kinds:
            return int(source.table.summary.blanks(name)[0])
        if source.stream and name in source.stream.blanks:
            return source.stream.blanks[name]
        if name in source.frame:
            return int(source.frame[name].isna().sum())
        return int(shown.blanks(name)[0]) if name in prepared.shown.kinds else None

    lines = [
        (
            name,
            role_of.get(name, ""),
            kinds.get(name, ""),
            blanks(name),
            "; ".join([*prepared.treatments.get(name, []), *filter(None, [own.get(name)])]),
        )
        for name in dict.fromkeys([*source.reading.columns, *prepared.treatments])
    ]
    return pd.DataFrame(lines, columns=["column", "role", "kind", "blanks", "treatment"]).astype(
        {"blanks": "Int64"}
    )

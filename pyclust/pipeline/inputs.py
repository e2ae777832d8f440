"""The first two steps of a run: reading the table and preparing its columns."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pyclust.base.errors import InputError
from pyclust.prepare.preparation import Prepared, Preparer
from pyclust.prepare.scale import Scale
from pyclust.spec.load import SpecFile
from pyclust.table import read as tables
from pyclust.table.batches import Batches
from pyclust.table.cells.survey import Wanted
from pyclust.table.columns import Kind
from pyclust.table.conform import conform
from pyclust.table.convert import from_frame
from pyclust.table.request import Request
from pyclust.table.roles import infer_roles

LABEL_COLUMNS = ("cluster", "cluster_name", "confidence", "outlier")


@dataclass(frozen=True)
class Source:
    reading: tables.Reading
    sha256: str  # of the file, or of a query's rows

    @property
    def frame(self) -> pd.DataFrame:
        return self.reading.frame


def read(spec_file: SpecFile) -> Source:
    data, origin = spec_file.spec.data, spec_file.source
    mentioned = [name for step in spec_file.spec.preprocess for name in step.reads()]
    kinds: dict[str, Wanted] = {
        **data.declared_kinds(),
        **({data.id: "verbatim"} if data.id else {}),
    }
    request = Request(
        kinds,
        names=[*(name for _, name in spec_file.named_columns()), *mentioned],
        skipped=set(data.ignore) - set(mentioned),
    )
    with spec_file.origin.blaming("data", "query" if data.query else "path"):
        reading = tables.read(origin, data.read_options(), request)
    spec_file.require_columns(reading.columns)
    if data.id in LABEL_COLUMNS:
        problem = f"The labels have a column '{data.id}' of their own. Rename it in the table."
        raise spec_file.origin.error(("data", "id"), problem)

    if not isinstance(origin, Path):
        row_hashes = pd.util.hash_pandas_object(reading.frame, index=False)
        return Source(reading, hashlib.sha256(row_hashes.to_numpy().tobytes()).hexdigest())
    with origin.open("rb") as file:
        return Source(reading, hashlib.file_digest(file, "sha256").hexdigest())


def prepare(spec_file: SpecFile, source: Source) -> Prepared:
    spec, data, method = spec_file.spec, spec_file.spec.data, spec_file.spec.method()
    reads_id = any(data.id in step.reads() for step in spec.preprocess)
    table = from_frame(source.frame if reads_id else source.frame.drop(columns=data.id or []))
    declared = data.declared_kinds()
    kinds: dict[str, Kind] = {name: declared.get(name, kind) for name, kind in table.kinds.items()}
    try:
        batches = Batches([conform(table, kinds)[0]])
        candidates = [name for name in kinds if name not in (data.id, *data.describe, *data.ignore)]
        roles = infer_roles(
            batches.select(candidates),
            declared,
            needed=[name for step in spec.preprocess for name in step.changes()],
            flags=method.takes_categories,
        )
        preparer = Preparer(batches, roles, data.describe).count_days(data.reference_date)
    except InputError as error:
        raise InputError(f"{spec_file.source_name}: {error}") from None

    for index, step in enumerate(spec.preprocess):
        with spec_file.origin.blaming("preprocess", index):
            preparer.add(step)
    with spec_file.origin.blaming("data"):
        prepared = preparer.finish()
    with spec_file.origin.blaming("algorithm"):
        method.check(prepared.inputs)
    if method.standardises and any(
        isinstance(step, Scale) and step.groups for step in spec.preprocess
    ):
        prepared.notes.append(
            "The weights of the scale step's groups have no effect: this method "
            "standardises each column itself."
        )
    return prepared


def column_report(
    spec_file: SpecFile, source: Source, prepared: Prepared, own: dict[str, str]
) -> pd.DataFrame:
    """A line per column that was read or computed. `own` has what the method itself did to each."""
    data, roles, shown = spec_file.spec.data, prepared.roles, prepared.shown.summary
    role_of = {
        **dict.fromkeys(
            [*prepared.treatments, *prepared.preparation.sources], "source of an input"
        ),
        **dict.fromkeys(data.ignore, "ignored"),
        data.id or "": "id",
        **dict.fromkeys([*data.describe, *prepared.described], "described"),
        **dict.fromkeys(roles.inputs, "input"),
        **dict.fromkeys(roles.set_aside, "set aside"),
    }
    kinds = prepared.preparation.sources | prepared.shown.kinds

    def blanks(name: str) -> int | None:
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

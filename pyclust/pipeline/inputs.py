"""The first two steps of a run: reading the table and preparing its columns."""

import hashlib
from dataclasses import dataclass

import pandas as pd

from pyclust.base.errors import InputError
from pyclust.prepare.step import FittedStep
from pyclust.spec.load import SpecFile
from pyclust.table.batches import Batches
from pyclust.table.columns import Kind, Table
from pyclust.table.convert import conform, from_frame
from pyclust.table.read import read_table
from pyclust.table.roles import EXPLANATIONS, Roles, infer_roles

LABEL_COLUMNS = ("cluster", "cluster_name", "confidence", "outlier")


@dataclass(frozen=True)
class Source:
    frame: pd.DataFrame
    sha256: str


@dataclass(frozen=True)
class Prepared:
    original: Table  # the inputs and the described columns, before any step
    roles: Roles
    steps: list[FittedStep]
    inputs: Batches  # after the steps


def read(spec_file: SpecFile) -> Source:
    data = spec_file.spec.data
    with spec_file.origin.blaming("data", "path"):
        frame = read_table(spec_file.data_path, text=[data.id] if data.id else [])
    spec_file.require_columns(list(frame.columns))
    if data.id in LABEL_COLUMNS:
        problem = f"The labels have a column '{data.id}' of their own. Rename it in the table."
        raise spec_file.origin.error(("data", "id"), problem)
    with spec_file.data_path.open("rb") as file:
        return Source(frame, hashlib.file_digest(file, "sha256").hexdigest())


def prepare(spec_file: SpecFile, source: Source) -> Prepared:
    spec, data = spec_file.spec, spec_file.spec.data
    declared: dict[str, Kind] = dict.fromkeys(data.numeric, "number")
    declared |= dict.fromkeys(data.categorical, "category")
    table = from_frame(source.frame.drop(columns=[data.id, *data.ignore], errors="ignore"))
    try:
        table = conform(
            table, {name: declared.get(name, kind) for name, kind in table.kinds.items()}
        )
        batches = Batches([table])
        batches.require_finite()
        candidates = batches.select([name for name in table.columns if name not in data.describe])
        roles = infer_roles(candidates, declared, flags=spec.method().takes_categories)
        roles.require_inputs()
    except InputError as error:
        raise InputError(f"{spec_file.data_path}: {error}") from None

    inputs = roles.apply(candidates)
    original = table.select(data.describe).with_columns(next(iter(inputs)).columns)
    steps: list[FittedStep] = []
    for index, step in enumerate(spec.preprocess):
        with spec_file.origin.blaming("preprocess", index):
            steps.append(step.fit(inputs))
        inputs = inputs.map(steps[-1].apply)
    with spec_file.origin.blaming("algorithm"):
        spec.method().check(inputs)
    return Prepared(original, roles, steps, inputs)


def column_report(
    spec_file: SpecFile, source: Source, prepared: Prepared, own: dict[str, str]
) -> pd.DataFrame:
    """A line per column of the file. `own` has what the method itself did to each input."""
    data, roles = spec_file.spec.data, prepared.roles
    role_of: dict[str | None, str] = {data.id: "id"}
    role_of |= dict.fromkeys(data.describe, "described")
    role_of |= dict.fromkeys(roles.inputs, "input")
    role_of |= dict.fromkeys(roles.set_aside, "set aside")
    reasons = {name: EXPLANATIONS[reason] for name, reason in roles.set_aside.items()}
    treatments = [reasons, *(step.treatments() for step in prepared.steps), own]
    kinds = prepared.original.kinds
    return pd.DataFrame(
        {
            "column": name,
            "role": role_of.get(name, "ignored"),
            "kind": kinds.get(name, ""),
            "blanks": int(column.isna().sum()),
            "treatment": "; ".join(each[name] for each in treatments if name in each),
        }
        for name, column in source.frame.items()
    )

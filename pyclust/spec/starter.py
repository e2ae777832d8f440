"""The commented spec that `pyclust init` writes."""

import os
import re
from pathlib import Path

from pyclust.base.errors import InputError
from pyclust.base.wording import counted
from pyclust.spec.model import VERSION
from pyclust.spec.yaml_text import inline
from pyclust.table.batches import Batches
from pyclust.table.convert import from_frame
from pyclust.table.read import read_table
from pyclust.table.roles import EXPLANATIONS, Roles, infer_roles

_TEMPLATE = """\
# Run this with: pyclust run {file}
version: {version}
name: {name}

data:
  path: {path}  # {size}; relative to this file
{id_line}
  describe: []  # outcomes such as churn belong here: profiled, but never clustered on
  ignore:{ignored}
  # All other columns are clustered on. To change how one is taken, list it here:
  # numeric: []
  # categorical: []
  #
{inputs}

# preprocess:  # optional; blanks and scales are handled without it
#   - {{step: impute, columns: [some_column], value: 0}}

algorithm:
  method: twostep
  n_clusters: auto  # or a number

report:
  title: {title}
"""


def write_starter(data: Path, out: Path | None) -> Path:
    """Writes a spec for the table at `data`, and returns its path."""
    name = re.sub(r"\W+", "-", data.stem).strip("-").lower()[:100] or "segments"
    spec = out or Path(f"{name}.yaml")
    if spec.exists():
        raise InputError(f"{spec} exists already. Name another file with --out.")
    text = _starter_text(data, spec, name)
    spec.parent.mkdir(parents=True, exist_ok=True)
    spec.write_text(text, encoding="utf-8")
    return spec


def _starter_text(data: Path, spec: Path, spec_name: str) -> str:
    batches = Batches([from_frame(read_table(data))])
    roles = infer_roles(batches)
    roles.require_inputs()

    set_aside = dict(roles.set_aside)
    row_id = next((name for name, reason in set_aside.items() if reason == "id"), None)
    ignored = [
        f"\n    - {inline(name)}  # {EXPLANATIONS[reason]}"
        for name, reason in set_aside.items()
        if name != row_id
    ]
    rows, columns = batches.summary.total_rows, len(batches.kinds)
    return _TEMPLATE.format(
        file=inline(spec.name),
        version=VERSION,
        name=inline(spec_name),
        path=inline(relative_path(data, spec.parent)),
        size=f"{counted(rows, 'row')}, {counted(columns, 'column')}",
        id_line=f"  id: {inline(row_id)}" if row_id else "  # id: the column that names each row",
        ignored="".join(ignored) or " []",
        inputs="\n".join(_describe_input(batches, roles, name) for name in roles.inputs),
        title=inline(f"Segments of {data.name}"),
    )


def relative_path(target: Path, folder: Path) -> str:
    """Relative, so that a project's folder can be moved."""
    return Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()


def _describe_input(batches: Batches, roles: Roles, name: str) -> str:
    summary = batches.summary
    if name in summary.categories:
        kind = f"category, {counted(summary.categories[name].distinct, 'level')}"
    elif roles.inputs[name] == "category":
        kind = "category, 0 or 1"
    else:
        kind = f"number, {summary.numbers[name].minima[0]:g} to {summary.numbers[name].maxima[0]:g}"
    blanks = summary.blanks(name)[0]
    return f"  #   {inline(name)}: {kind}" + (f", {counted(blanks, 'blank')}" if blanks else "")

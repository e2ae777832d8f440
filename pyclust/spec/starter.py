"""The commented spec that `pyclust init` writes."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pyclust.base.crew import Crew, Execution
from pyclust.base.errors import InputError
from pyclust.base.wording import counted, printable, quoted
from pyclust.spec.load import read_options_from
from pyclust.spec.model import VERSION
from pyclust.spec.yaml_text import inline
from pyclust.table.batches import Batches
from pyclust.table.convert import from_frame
from pyclust.table.files import Files, is_url, locate
from pyclust.table.names import name_key
from pyclust.table.options import ReadOptions
from pyclust.table.read import Reading
from pyclust.table.repeats import NEAR_COPY, STRONG_ASSOCIATION, associated, correlated, families
from pyclust.table.roles import EXPLANATIONS, Roles, infer_roles
from pyclust.table.sample import draw_sample
from pyclust.table.stream import first_rows, require_data

_TEMPLATE = """\
# Run this with: pyclust run {file}
version: {version}
name: {name}

data:
  path: {path}  # {size}; relative to this file
{data}

# preprocess:  # optional; blanks, scales and extreme rows are handled without it
#   - {{step: impute, columns: [some_column], value: 0}}

algorithm:
  method: twostep  # or roundtrip (any shape), mcdc (nested categories), recursive (rules)
  n_clusters: auto  # or a number

report:
  title: {title}
"""
_GRAPH_TEMPLATE = """\
# Run this with: pyclust run {file}
version: {version}
name: {name}

data:
  path: {path}  # relative to this file
  kind: {kind}
  # nodes: a table that describes the nodes

algorithm:
  method: roundtrip
  metric: cosine
"""


def write_starter(location: str | Path, out: Path | None, overrides: Sequence[str] = ()) -> Path:
    """Writes a spec for the table, and returns its path."""
    data = locate(location)
    name = re.sub(r"\W+", "-", data.name.partition(".")[0]).strip("-").lower()[:100] or "segments"
    spec = out or Path(f"{name}.yaml")
    if spec.exists():
        raise InputError(f"{spec} exists already. Name another file with --out.")

    options = read_options_from(overrides)
    is_matrix = bool({".npz", ".mtx"} & set(Path(data.name.lower()).suffixes))
    with Crew(Execution()).at_work():
        reading, is_all = (None, True) if is_matrix else first_rows(data, options)
    header = {
        "file": inline(spec.name),
        "version": VERSION,
        "name": inline(name),
        "path": inline(relative_path(data, spec.parent)),
    }
    if reading and (overrides or [*map(name_key, reading.columns[:2])] != ["source", "target"]):
        text = _TEMPLATE.format(**header, **_table_fields(data, reading, options, is_all=is_all))
    else:
        require_data(data)
        text = _GRAPH_TEMPLATE.format(**header, kind="matrix" if is_matrix else "edges")
    spec.parent.mkdir(parents=True, exist_ok=True)
    spec.write_text(text, encoding="utf-8")
    return spec


def _table_fields(
    data: Path | Files, reading: Reading, options: ReadOptions, *, is_all: bool
) -> dict[str, str]:
    batches = Batches([from_frame(reading.frame)])
    try:
        batches.require_finite()
        roles = infer_roles(batches)
        roles.require_inputs()
    except InputError as error:
        raise InputError(f"{data}: {error}") from None

    given = options.model_dump(exclude_unset=True)
    lines = [
        *_role_lines(roles, is_all=is_all),
        *_input_lines(batches, roles, reading),
        *_reading_lines(reading, given),
    ]
    return {
        "size": f"{'' if is_all else 'judged by its first '}{counted(len(reading.frame), 'row')}, "
        f"{counted(len(reading.columns), 'column')}",
        "data": "\n".join(f"  {printable(line)}".rstrip() for line in lines),
        "title": inline(f"Segments of {data.name}"),
    }


def relative_path(target: Path | Files, folder: Path) -> str:
    """Relative, so that a project's folder can be moved."""
    if is_url(str(target)):
        return str(target)
    return Path(os.path.relpath(Path(str(target)).resolve(), folder.resolve())).as_posix()


def _role_lines(roles: Roles, *, is_all: bool) -> Iterator[str]:
    row_id = next((name for name, reason in roles.set_aside.items() if reason == "id"), None)
    ignored = {name: reason for name, reason in roles.ignorable().items() if name != row_id}
    if not is_all:  # a column that is constant so far may vary later, so the run decides
        ignored = {}
    yield f"id: {inline(row_id)}" if row_id else "# id: the column that names each row"
    yield "describe: []  # outcomes such as churn belong here: profiled, but never clustered on"
    yield "ignore:" if ignored else "ignore: []"
    yield from (f"  - {inline(name)}  # {EXPLANATIONS[reason]}" for name, reason in ignored.items())


def _input_lines(batches: Batches, roles: Roles, reading: Reading) -> Iterator[str]:
    yield from ("", "# All other columns are clustered on:")
    summary = batches.summary
    for name, kind in roles.inputs.items():
        if name in summary.categories:
            found = f"category, {counted(summary.categories[name].distinct, 'level')}"
        elif kind == "category":
            found = "category, 0 or 1"
        else:
            spelling = "{:%Y-%m-%d}" if kind == "date" else "{:g}"
            least, greatest = map(spelling.format, reading.frame[name].agg(["min", "max"]))
            found = f"{kind}, {least} to {greatest}"
        blanks = summary.blanks(name)[0]
        yield f"#   {inline(name)}: {found}" + (f", {counted(blanks, 'blank')}" if blanks else "")
    yield from ("# To change how one is taken, list it here:", "# numeric: []", "# categorical: []")

    sample = draw_sample(roles.retype(batches).select(list(roles.inputs)))
    for family in families(
        [*correlated(sample, NEAR_COPY), *associated(sample, STRONG_ASSOCIATION)]
    ):
        yield f"# {quoted(family, most=8)} repeat each other. Consider ignoring all but one."


def _reading_lines(reading: Reading, given: dict[str, Any]) -> Iterator[str]:
    """Guesses stay comments, so that the spec still fits next month's file."""
    yield from ("", "# How the table was read. To overrule a guess, take away its # and change it.")
    for name, guess in reading.options.model_dump(exclude_defaults=True).items():
        if name not in given:
            yield f"# {name}: {inline(guess)}"
    yield from (f"{name}: {inline(value)}" for name, value in given.items())
    yield from (f"# {note}" for note in (*reading.notes, *reading.warnings))

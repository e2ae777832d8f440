"""Reading an edge list, which often has comments for a header and spaces for delimiters."""

import re
from pathlib import Path

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted
from pyclust.spec.load import SpecFile
from pyclust.table.cells.survey import Wanted
from pyclust.table.files import Files
from pyclust.table.options import ReadOptions
from pyclust.table.read import Reading, format_of, read, require_file
from pyclust.table.request import Request
from pyclust.table.sources.rows import is_number
from pyclust.table.sources.text import read_utf8

_BYTES_SEEN = 2**16


def read_edge_table(spec_file: SpecFile) -> tuple[Reading, dict[str, str]]:
    """The edges, and the names of their source, target and weight columns."""
    data, snapshots, origin = spec_file.spec.data, spec_file.spec.graph.snapshots, spec_file.source
    assert not isinstance(origin, Files)  # the spec refuses that
    options = data.read_options()
    if isinstance(origin, Path) and format_of(origin, options) == "csv":
        options = _with_layout(origin, options)

    def reading_with(columns: dict[str, str]) -> Reading:
        kinds: dict[str, Wanted] = {
            name: "number" if part == "weight" else "verbatim" for part, name in columns.items()
        }
        return read(origin, options, Request(kinds, names=[snapshots.column] if snapshots else []))

    columns = {part: getattr(data, part) or part for part in ("source", "target", "weight")}
    reading = reading_with(columns)
    if not data.weight and "weight" not in reading.columns:
        del columns["weight"]
    if not (data.source or data.target or {"source", "target"} & set(reading.columns)):
        if len(reading.columns) < 2:
            raise InputError("It has one column, but an edge needs two. Set data.delimiter.")
        columns["source"], columns["target"] = reading.columns[:2]
        reading = reading_with(columns)
        reading.notes.append("Edges lead from '{source}' to '{target}'.".format_map(columns))

    used = [*columns.values(), snapshots and snapshots.column, *data.ignore]
    spare = [name for name in reading.frame.select_dtypes("number") if name not in used]
    if spare and "weight" not in columns:
        reading.notes.append(
            f"Each edge counts as 1. To weigh them by {quoted(spare)}, set data.weight."
        )
    return reading, columns


def _with_layout(path: Path, options: ReadOptions) -> ReadOptions:
    """Settles what the rules for other tables would get wrong, unless the spec has."""
    require_file(path)
    try:
        start = bytes(read_utf8(path, options.encoding, None)[0][:_BYTES_SEEN])
    except InputError, OSError, EOFError:
        return options  # the reader will say why
    lines = start.decode(errors="ignore").splitlines()
    comments = next((n for n, line in enumerate(lines) if not re.match(r"\s*([#%]|$)", line)), None)
    if comments is None:
        return options

    guesses: dict[str, object] = {}
    rows = [re.split(r'[\s,;|"]+', line.strip(' "')) for line in lines[comments:]]
    if all(re.fullmatch(r"[^,;|\t]+ [^,;|\t]+", line) for line in lines[comments:-1] if line):
        guesses["delimiter"] = " "
    first, later = rows[0], {name for row in rows[1:] for name in row[:2]}
    is_edge = len(first) > 1 and (all(map(is_number, first[:2])) or set(first[:2]) <= later)
    if options.header_row is None and options.first_row is None:
        if is_edge or (len(first) == 3 and is_number(first[2])):
            guesses |= {"header_row": 0, "first_row": comments + 1}
            guesses.setdefault("delimiter", "\t" if "\t" in lines[comments] else None)
        elif any(line.strip() for line in lines[:comments]):
            guesses["header_row"] = comments + 1
    unset = {name: value for name, value in guesses.items() if getattr(options, name) is None}
    return options.model_copy(update=unset)

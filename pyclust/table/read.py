"""From a file or a query to a typed DataFrame, with a record of every guess."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pyclust.base.errors import InputError
from pyclust.table.cells.interpret import Doubts, interpret
from pyclust.table.cells.levels import DOUBTFUL_BLANKS
from pyclust.table.names import find_levels, respellings
from pyclust.table.options import Format, ReadOptions, for_column
from pyclust.table.request import Request
from pyclust.table.sources.cells import Cells, NoRowsError, flattened, tidied
from pyclust.table.sources.delimited import read_delimited
from pyclust.table.sources.excel import read_excel
from pyclust.table.sources.footer import ends_in_sums, subtotal_warnings
from pyclust.table.sources.text import UNPACKERS, Text, read_utf8
from pyclust.table.sources.typed import read_json_lines, read_parquet, read_spss

_FORMATS: dict[str, Format] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".sav", ".zsav"], "spss"),
}


@dataclass(frozen=True)
class Query:
    text: str
    connection_env: str


@dataclass(frozen=True)
class Reading:
    frame: pd.DataFrame  # without the skipped columns
    columns: list[str]  # with them
    options: ReadOptions  # with every guess filled in
    notes: list[str]
    warnings: list[str]
    query_sha256: str | None = None  # of a query's rows as they came
    doubts: Doubts = field(default_factory=Doubts)

    def options_for_scoring(self) -> ReadOptions:
        """New rows must not depend on a guess from their file, so `NA` and `-` are settled here:
        they are blank in each column that does not have them as a level."""
        missing = {}
        for name, cells in self.frame.items():
            codes = [*(for_column(self.options.missing, name) or [])]
            if isinstance(cells.dtype, pd.CategoricalDtype):
                places = find_levels(DOUBTFUL_BLANKS, [str(each) for each in cells.cat.categories])
                codes += [
                    each
                    for each, place in zip(DOUBTFUL_BLANKS, places, strict=True)
                    if place is None
                ]
            if codes:
                missing[name] = list(dict.fromkeys(codes))
        return self.options.model_copy(update={"missing": missing})


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")


def read(
    source: Path | Query,
    options: ReadOptions,
    request: Request,
    constants: Mapping[str, str | None] | None = None,
    *,
    name: str | None = None,
) -> Reading:
    """All at once. `constants` are further columns, and `name` stands for the file in messages."""
    if isinstance(source, Query):
        from pyclust.table.sources.sql import read_query  # SQLAlchemy is slow to load

        cells = read_query(source.text, source.connection_env)
        return replace(typed(cells, options, request), query_sha256=_hash_of(cells))
    require_file(source)
    with naming(name or str(source)):
        return without_sums(
            lambda own: typed(_read_file(source, own, request), own, request, constants),
            options,
            request,
        )


def without_sums(
    reading_with: Callable[[ReadOptions], Reading],
    options: ReadOptions,
    request: Request,
    earlier_sums: Mapping[str, float] | None = None,
) -> Reading:
    """A last row of sums shows only once the columns are typed."""
    reading = reading_with(options)
    footer = reading.options.footer_rows
    if footer is None or options.footer_rows is not None or not request.expects_footer:
        return reading
    if not ends_in_sums(reading.frame, earlier_sums or {}):
        return reading
    return reading_with(options.model_copy(update={"footer_rows": footer + 1}))


@contextmanager
def naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from None


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # each library and decompressor has its own errors for a bad file
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"It cannot be read as {kind}: {cause}.") from None


def read_text(
    data: Text, encoding: str, kind: Format, options: ReadOptions, request: Request
) -> Cells:
    """`data` is UTF-8 by now."""
    cells = read_delimited(data, options, request) if kind == "csv" else read_json_lines(data)
    cells.guesses |= {"format": kind, "encoding": encoding}
    if options.encoding is None and not encoding.startswith("utf"):
        cells.notes.append(
            f"Read the text as {encoding}. If letters look wrong, set data.encoding."
        )
    return cells


def _hash_of(cells: Cells) -> str:
    table = flattened(cells.table)
    row_hashes = pd.util.hash_pandas_object(table.to_pandas(integer_object_nulls=True), index=False)
    columns = [(field.name, str(field.type)) for field in table.schema]
    return hashlib.sha256(repr(columns).encode() + row_hashes.to_numpy().tobytes()).hexdigest()


def format_of(path: Path, options: ReadOptions) -> Format:
    inner = path.with_suffix("") if path.suffix.lower() in UNPACKERS else path
    return options.format or _FORMATS.get(inner.suffix.lower(), "csv")


def _read_file(path: Path, options: ReadOptions, request: Request) -> Cells:
    kind = format_of(path, options)
    with reading_as(kind):
        if kind in ("csv", "jsonl"):
            data, encoding = read_utf8(path, options.encoding, request.earlier.encoding)
            cells = read_text(data, encoding, kind, options, request)
        elif kind == "excel":
            cells = read_excel(path, options, request)
        else:
            cells = (
                read_parquet(path) if kind == "parquet" else read_spss(path, options, request.kinds)
            )
    cells.guesses["format"] = kind
    return cells


def _formats_to_fall_back_on(
    stored: ReadOptions | None, delimiter: str | None
) -> ReadOptions | None:
    """A file with another delimiter may be from another locale, where 1.200 is another number."""
    if stored is None or delimiter == stored.delimiter:
        return stored
    is_unlikely = (delimiter, stored.decimal) in ((",", ","), (";", "."))
    return stored.model_copy(update={"decimal": None}) if is_unlikely else stored


def typed(
    cells: Cells,
    options: ReadOptions,
    request: Request,
    constants: Mapping[str, str | None] | None = None,
) -> Reading:
    if not cells.table.num_rows:
        raise NoRowsError
    table = tidied(flattened(cells.table))
    for name, value in (constants or {}).items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
    spelling = respellings(
        table.column_names, [*request.kinds, *request.names, *(request.skipped or ())]
    )
    names = [spelling.get(name, name) for name in table.column_names]
    skipped = set(names) - set(request.kinds) if request.skipped is None else set(request.skipped)
    found = interpret(
        table.rename_columns(names).select([name for name in names if name not in skipped]),
        options,
        request.kinds,
        stored=request.elsewhere or _formats_to_fall_back_on(request.stored, cells.clues.delimiter),
        clues=cells.clues,
    )
    # A frame without columns would lose its length.
    frame = found.table.to_pandas(date_as_object=False, split_blocks=True).reindex(
        pd.RangeIndex(table.num_rows)
    )
    resolved = ReadOptions(**cells.guesses, **dict(found.options))
    warnings = [*found.warnings, *subtotal_warnings(frame)]
    return Reading(frame, names, resolved, cells.notes, warnings, doubts=found.doubts)

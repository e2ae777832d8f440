"""From a file or a query to a typed DataFrame, with a record of every guess."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from pyclust.base.errors import InputError, warn
from pyclust.base.options import refusal
from pyclust.base.wording import suggestion
from pyclust.table.cells.interpret import interpret
from pyclust.table.cells.levels import DOUBTFUL_BLANKS
from pyclust.table.cells.survey import Wanted
from pyclust.table.names import find_levels, respellings
from pyclust.table.options import Format, ReadOptions, for_column
from pyclust.table.request import Request
from pyclust.table.sources.cells import Cells, flattened, tidied
from pyclust.table.sources.delimited import read_delimited
from pyclust.table.sources.excel import read_excel
from pyclust.table.sources.footer import ends_in_sums, subtotal_warnings
from pyclust.table.sources.text import DECOMPRESSORS, read_utf8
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


def read_table(
    path: str | PathLike[str],
    *,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """A CSV, Excel, Parquet, JSON Lines or SPSS file as a typed DataFrame.

    The keywords are the settings of a spec's `data` block that concern reading, such as `sheet`,
    `decimal`, `date_formats` and `missing`. What they leave open is inferred from the file.
    """
    try:
        settings = ReadOptions(**options)
    except ValidationError as failure:
        raise refusal(failure, ReadOptions) from None
    kinds: dict[str, Wanted] = {
        **dict.fromkeys(numeric, "number"),
        **dict.fromkeys(categorical, "category"),
    }
    named = [name for names in settings.columns_named().values() for name in names]
    reading = read(Path(path), settings, Request(kinds))
    for name in (*kinds, *named):
        if name not in {*reading.columns, *respellings(reading.columns, [name]).values()}:
            raise InputError(f"{path} has no column '{name}'. {suggestion(name, reading.columns)}")
    warn([*reading.notes, *reading.warnings])
    return reading.frame.astype(dict.fromkeys(categorical, "category"))


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")


def read(source: Path | Query, options: ReadOptions, request: Request) -> Reading:
    if isinstance(source, Query):
        from pyclust.table.sources.sql import read_query  # SQLAlchemy is slow to load

        cells = read_query(source.text, source.connection_env)
        return replace(_typed(cells, options, request), query_sha256=_hash_of(cells))
    require_file(source)
    try:
        reading = _typed(_read_file(source, options, request), options, request)
        footer = reading.options.footer_rows
        if (
            footer is not None
            and options.footer_rows is None
            and request.expects_footer
            and ends_in_sums(reading.frame)
        ):
            options = options.model_copy(update={"footer_rows": footer + 1})
            reading = _typed(_read_file(source, options, request), options, request)
        return reading
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _hash_of(cells: Cells) -> str:
    table = flattened(cells.table)
    row_hashes = pd.util.hash_pandas_object(table.to_pandas(integer_object_nulls=True), index=False)
    columns = [(field.name, str(field.type)) for field in table.schema]
    return hashlib.sha256(repr(columns).encode() + row_hashes.to_numpy().tobytes()).hexdigest()


def format_of(path: Path, options: ReadOptions) -> Format:
    inner = path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path
    return options.format or _FORMATS.get(inner.suffix.lower(), "csv")


def _read_file(path: Path, options: ReadOptions, request: Request) -> Cells:
    kind = format_of(path, options)
    try:
        if kind in ("csv", "jsonl"):
            data, encoding = read_utf8(path, options.encoding, request.earlier.encoding)
            cells = (
                read_delimited(data, options, request) if kind == "csv" else read_json_lines(data)
            )
            cells.guesses["encoding"] = encoding
            if options.encoding is None and not encoding.startswith("utf"):
                cells.notes.append(
                    f"Read the text as {encoding}. If letters look wrong, set data.encoding."
                )
        elif kind == "excel":
            cells = read_excel(path, options, request)
        else:
            cells = (
                read_parquet(path) if kind == "parquet" else read_spss(path, options, request.kinds)
            )
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library and decompressor has its own errors for a bad file
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"It cannot be read as {kind}: {cause}.") from None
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


def _typed(cells: Cells, options: ReadOptions, request: Request) -> Reading:
    if not cells.table.num_rows:
        raise InputError("It has no rows.")
    table = tidied(flattened(cells.table))
    spelling = respellings(
        table.column_names, [*request.kinds, *request.names, *(request.skipped or ())]
    )
    names = [spelling.get(name, name) for name in table.column_names]
    skipped = set(names) - set(request.kinds) if request.skipped is None else set(request.skipped)
    typed = interpret(
        table.rename_columns(names).select([name for name in names if name not in skipped]),
        options,
        request.kinds,
        stored=_formats_to_fall_back_on(request.stored, cells.clues.delimiter),
        clues=cells.clues,
    )
    # A frame without columns would lose its length.
    frame = typed.table.to_pandas(date_as_object=False, split_blocks=True).reindex(
        pd.RangeIndex(table.num_rows)
    )
    resolved = ReadOptions(**cells.guesses, **dict(typed.options))
    return Reading(
        frame, names, resolved, cells.notes, [*typed.warnings, *subtotal_warnings(frame)]
    )

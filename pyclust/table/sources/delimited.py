"""CSV and its kin. Cells are read as text unless they are numbers beyond doubt."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, islice
from typing import Any, Self

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pyclust.base.errors import InputError
from pyclust.base.wording import counted
from pyclust.table.cells.interpret import Clues
from pyclust.table.cells.numbers import PlainNumbers
from pyclust.table.names import name_key
from pyclust.table.options import Decimal, ReadOptions, for_column
from pyclust.table.request import Request
from pyclust.table.sources.cells import Cells, NoRowsError, without_empty_rows
from pyclust.table.sources.layout import EDGE_ROWS, Layout, find_layout
from pyclust.table.sources.rows import is_number
from pyclust.table.sources.text import Text, blocks_of

_DELIMITERS = [",", ";", "\t", "|"]
_FRACTION = re.compile(r"\s*-?[\d.]+(,\d+)?\s*")
_SNIFFED_CHARACTERS = 32 * 1024
_TAIL_BYTES = 2**20
_BLOCK_BYTES = 2**22  # also the longest row
_OTHER_FILES = {
    rb"(?i)\s*<(!doctype|\?xml|html|head|body|table)": "HTML or XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON; for JSON Lines, set data.format to jsonl",
    rb"%PDF": "a PDF",
    rb"[^\n]{0,200}\x00\x00": "binary data",
}


@dataclass
class _Fractions:
    """The columns whose first cells are plain numbers with a clear decimal sign. Arrow parses those
    as it reads, which takes half the time of reading text and casting it."""

    places: set[int] = field(default_factory=set)
    decimal: Decimal | None = None
    blanks: set[str] = field(default_factory=set)

    @classmethod
    def among(
        cls, rows: list[list[str]], names: list[str], options: ReadOptions, request: Request
    ) -> Self:
        texts = [
            *options.date_formats,
            *(name for name, kind in request.kinds.items() if kind != "number"),
        ]
        found, text_keys = cls(), set(map(name_key, texts))
        for place, cells in enumerate(
            zip(*(row for row in rows if len(row) == len(names)), strict=True)
        ):
            plain = PlainNumbers.of(
                pa.chunked_array([cells]), [], for_column(options.decimal, names[place])
            )
            if (
                plain
                and plain.decimal
                and found.decimal in (None, plain.decimal)
                and name_key(names[place]) not in text_keys
            ):
                found.places.add(place)
                found.decimal = plain.decimal
                found.blanks.update(compress(cells, plain.values.is_null().to_pylist()))
        return found


def read_delimited(data: Text, options: ReadOptions, request: Request) -> Cells:
    """`data` is UTF-8."""
    for pattern, kind in _OTHER_FILES.items():
        if options.format is None and re.match(pattern, data):
            raise InputError(f"It is not a table: it looks like {kind}.")
    delimiter = options.delimiter or _find_delimiter(
        data, options.header_row or 0, request.earlier.delimiter
    )
    has_quotes = data.find(b'"') >= 0
    if has_quotes and f'{delimiter} "'.encode() in data[:_SNIFFED_CHARACTERS]:
        # Arrow takes a quote after a space for part of the cell.
        quoted_cell = rb'(?:(?<=%b) +)?("[^"]*(?:""[^"]*)*")' % re.escape(delimiter.encode())
        data = re.sub(quoted_cell, rb"\1", data)

    wanted_rows = EDGE_ROWS + max(options.header_row or 0, options.first_row or 0)
    head = list(islice(_rows(data, delimiter), wanted_rows))
    tail = _last_lines(data)
    layout = find_layout(
        [row for _, _, row in head], [_split(line, delimiter) for line in tail], options, request
    )
    start = head[min(layout.first_row - 1, len(head)) - 1][1] if layout.first_row > 1 else 0
    end = len(data) - sum(map(len, tail[len(tail) - layout.cut_rows :]))
    if start >= end:
        raise NoRowsError

    parse = partial(_parse, pa.py_buffer(data)[start:end], len(layout.names), delimiter)
    numbers = _Fractions.among(
        [row for _, _, row in head[layout.first_row - 1 :]], layout.names, options, request
    )
    # The quick way takes each line for a row, and each column to go on as it began.
    table = None
    with suppress(pa.ArrowInvalid):
        table = parse(numbers, cells_span_lines=False)
    lines = _line_count(data) - layout.first_row + 1 - layout.cut_rows if has_quotes else 0
    if table is None or table.num_rows < lines:
        try:
            table = parse(numbers := _Fractions(), cells_span_lines=has_quotes)
        except pa.ArrowInvalid as error:
            _blame_a_row(data[:end], delimiter, layout)
            raise InputError(str(error)) from None
        if table.num_rows < lines and any(map(_spans_lines, table.columns)):
            _blame_a_row(data[:end], delimiter, layout)  # a quote may have been left open
    table = without_empty_rows(table).rename_columns(layout.names)
    return Cells(
        table,
        {"delimiter": delimiter, **layout.guesses()},
        layout.notes,
        Clues(numbers.decimal, "NA" in numbers.blanks, delimiter),
    )


def _find_delimiter(data: Text, header_row: int, earlier: str | None) -> str:
    if named := re.match(rb'"?sep=([ -~\t])"?[\r\n]', data):  # Excel's way to say it
        return named[1].decode()
    text = data[: 8 * _SNIFFED_CHARACTERS].decode(errors="ignore").replace("\0", "")
    lines = [line for line in text.splitlines()[max(header_row - 1, 0) :] if line.strip()][
        :EDGE_ROWS
    ]
    # Commas also stand in names and numbers, so any other sign that is in every line goes first.
    for rare in (*_DELIMITERS[1:], *{earlier or ","} - {","}):
        if len(counts := {line.count(rare) for line in lines}) == 1 and counts != {0}:
            return rare
    if (
        len(lines) > 1
        and "," not in lines[0]
        and not is_number(lines[0])
        and all(map(_FRACTION.fullmatch, lines[1:]))
    ):
        return ";" if "," in text else ","  # one column, perhaps with decimal commas
    sample = "\n".join(lines)[:_SNIFFED_CHARACTERS]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or max(_DELIMITERS, key=sample.count)


def _rows(data: Text, delimiter: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each row's first line number, the offset of its end, and its cells."""
    offset = 0

    def lines() -> Iterator[str]:
        nonlocal offset
        for line in io.TextIOWrapper(pa.BufferReader(pa.py_buffer(data)), "utf-8", newline=""):
            offset += len(line.encode())
            yield line

    reader, line_number = csv.reader(lines(), delimiter=delimiter), 1
    try:
        for row in reader:
            yield line_number, offset, row
            line_number = reader.line_num + 1
    except csv.Error:
        raise _open_quote(line_number) from None
    except UnicodeError:
        raise InputError(
            f"It starts as UTF-8, but is not soon after line {line_number}. "
            "Save it again in one encoding."
        ) from None


def _last_lines(data: Text) -> list[bytes]:
    """As far back as each is a row of its own."""
    lines = data[-_TAIL_BYTES:].splitlines(keepends=True)[len(data) > _TAIL_BYTES :][-EDGE_ROWS:]
    inside_cells = [place for place, line in enumerate(lines) if line.count(b'"') % 2]
    return lines[max(inside_cells, default=-1) + 1 :]


def _line_count(data: Text) -> int:
    line_end = ord("\n" if data.find(b"\n") >= 0 else "\r")
    return sum(int(np.count_nonzero(block == line_end)) for block in blocks_of(data)) + (
        data[-1] != line_end
    )


def _split(line: bytes, delimiter: str) -> list[str]:
    return next(csv.reader([line.decode()], delimiter=delimiter), [])


def _parse(
    text: pa.Buffer, width: int, delimiter: str, numbers: _Fractions, *, cells_span_lines: bool
) -> pa.Table:
    def skip_if_empty(row: Any) -> str:
        return "error" if row.text.replace(delimiter, "").strip() else "skip"

    names = [str(place) for place in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=cells_span_lines,
            invalid_row_handler=skip_if_empty,
        ),
        pyarrow.csv.ConvertOptions(
            column_types={
                name: pa.float64() if int(name) in numbers.places else pa.string() for name in names
            },
            decimal_point=numbers.decimal or ".",
            null_values=["", *numbers.blanks],
        ),
    )


def _spans_lines(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, r"[\r\n]")).as_py())


def _blame_a_row(data: Text, delimiter: str, layout: Layout) -> None:
    """Slow, but it knows line numbers, which Arrow's threads do not."""
    width = len(layout.names)
    never_closed = data[:].count(b'"') % 2
    for line, end, row in islice(_rows(data, delimiter), layout.first_row - 1, None):
        long_cells = [cell for cell in row if len(cell.splitlines()) > 1]
        runs_to_the_end = long_cells and never_closed and end == len(data)
        if runs_to_the_end or any(_holds_rows(cell, delimiter, width) for cell in long_cells):
            raise _open_quote(line)
        if len(row) != width and "".join(row).strip():
            advice = (
                "Put quotes around a cell that holds the delimiter"
                if len(row) > width
                else "Complete the row"
            )
            raise InputError(
                f"Line {line} has {counted(len(row), 'cell')}, but the header has {width}. "
                f"{advice}, or correct data.delimiter, data.header_row or data.footer_rows."
            )


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    later_lines = cell.splitlines()[1:]
    whole_rows = sum(line.count(delimiter) == width - 1 for line in later_lines)
    return width > 2 and whole_rows > len(later_lines) / 2


def _open_quote(line: int) -> InputError:
    return InputError(
        f"A quote that opens on line {line} is not closed, and swallows the next rows."
    )

"""The report as an Excel workbook: a summary sheet, and a sheet per table."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
_MOST_WHOLE = 10**15  # Excel rounds the digits of a longer number away
_MOST_SHEET_NAME = 31
_WIDEST = 60
_ROWS_MEASURED = 500
_SUMMARY_WIDTHS = (30, 90)

_TITLE = {"bold": True, "font_size": 16}
_HEADER = {"bold": True, "font_color": "white", "bg_color": "#243c66"}
_LABEL = {"bold": True, "valign": "top"}
_PROSE = {"text_wrap": True, "valign": "top", "align": "left"}

Style = Mapping[str, Any]


def write_workbook(
    path: Path,
    title: str,
    verdict: str,
    summary: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
) -> list[str]:
    """`summary` is the run's. Returns a note for each table that Excel cannot hold."""
    fitting = {name: table for name, table in tables.items() if _fits(table)}
    notes = [
        f"The table {name} is too large for Excel. It is in tables/{name}.csv."
        for name in tables
        if name not in fitting
    ]
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    try:
        with (
            TemporaryDirectory(dir=path.parent) as sheets,  # which a failed write would leave
            Workbook(path, options | {"tmpdir": sheets}) as book,
        ):
            _write_summary(_Sheet(book, "Summary"), title, verdict, summary, notes)
            for name, table in fitting.items():
                _write_table(_Sheet(book, name), table)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk
    return notes


def _fits(table: pd.DataFrame) -> bool:
    if len(table) >= MOST_ROWS or table.shape[1] > MOST_COLUMNS:
        return False
    texts = table.select_dtypes(exclude=["number", "bool"])
    return not any(
        (cells.astype("string").str.len() > MOST_CHARACTERS).any() for _, cells in texts.items()
    )


class _Sheet:
    """Takes lines from the top down, and never guesses a cell's type from its text."""

    def __init__(self, book: Workbook, name: str) -> None:
        self._book, self._formats = book, dict[Any, Any]()
        self.page = book.add_worksheet(name[:_MOST_SHEET_NAME])
        self.page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.row = 0

    def add(self, values: Sequence[Any] = (), styles: Sequence[Style] = ()) -> None:
        for column, (value, style) in enumerate(zip(values, styles, strict=True)):
            if value is None or value is pd.NA or value != value:
                continue
            if isinstance(value, bool | np.bool_):
                self.page.write_boolean(self.row, column, value, self._format(style))
            elif _is_excel_number(value):
                self.page.write_number(self.row, column, value, self._format(style))
            elif isinstance(value, date) and value.year >= 1900:  # when Excel's calendar starts
                shown = self._format({"num_format": "yyyy-mm-dd", **style})
                self.page.write_datetime(self.row, column, value, shown)
            else:
                self._add_text(column, str(value), style)
        self.row += 1

    def _add_text(self, column: int, text: str, style: Style) -> None:
        # With the quote prefix, the cell is still text after someone has edited it.
        shown = self._format({**style, "quote_prefix": True})
        if text.startswith("<r>"):  # XlsxWriter would take it for its own XML, unless in pieces
            self.page.write_rich_string(self.row, column, text[0], text[1], text[2:], shown)
        else:
            self.page.write_string(self.row, column, text, shown)

    def _format(self, style: Style) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self._book.add_format(dict(style))
        return self._formats[key]


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, int | np.integer):
        return abs(int(value)) < _MOST_WHOLE
    return isinstance(value, float | np.floating) and math.isfinite(value)


def _write_summary(
    sheet: _Sheet, title: str, verdict: str, summary: Mapping[str, Any], notes: list[str]
) -> None:
    total = summary["rows"]
    segments = zip(summary["ids"], summary["names"], summary["sizes"], strict=True)
    blocks: dict[str, list[tuple[str, Any]]] = {
        "Result": [
            ("Verdict", verdict),
            ("Segments", summary["n_clusters"]),
            ("Rows", total),
            ("Not assigned", summary["unassigned"]),
            ("Method", summary["method"]),
            *([("Comparison", summary["comparison"])] if "comparison" in summary else []),
        ],
        "Segments": [
            (f"Segment {number}", f"{name} ({rows / total:.1%} of rows)")
            for number, name, rows in segments
        ],
        "Warnings and notes": [
            *(("Warning", each) for each in summary["warnings"]),
            *(("Note", each) for each in (*summary["notes"], *notes)),
        ],
        "Metrics": list(summary["metrics"].items()),
    }
    sheet.page.hide_gridlines(2)
    for column, width in enumerate(_SUMMARY_WIDTHS):
        sheet.page.set_column(column, column, width)
    sheet.add([title], [_TITLE])
    for heading, lines in blocks.items():
        if lines:
            sheet.add()
            sheet.add([heading, ""], [_HEADER, _HEADER])
        for label, value in lines:
            sheet.add([label, value], [_LABEL, _PROSE | _number_style(pd.Series([value]))])


def _write_table(sheet: _Sheet, table: pd.DataFrame) -> None:
    styles = []
    for column, (name, cells) in enumerate(table.items()):
        styles.append(_number_style(cells))
        sheet.page.set_column(column, column, _width(str(name), cells))
    sheet.page.freeze_panes(1, 0)
    sheet.page.autofilter(0, 0, len(table), table.shape[1] - 1)
    sheet.add(list(map(str, table.columns)), [_HEADER] * table.shape[1])
    for values in table.itertuples(index=False, name=None):  # XlsxWriter takes a cell at a time
        sheet.add(values, styles)


def _number_style(cells: pd.Series) -> dict[str, str]:
    if cells.dtype.kind not in "iuf":
        return {}
    values = cells.to_numpy(float, na_value=np.nan)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if str(cells.name).endswith("share") and np.all(sizes <= 1):
        return {"num_format": "0.0%"}
    if not np.any(sizes % 1):
        # A whole number may be an id or a year, which takes no separators.
        return {"num_format": "#,##0" if cells.name in ("rows", "blanks", None) else "0"}
    # The small values of a column need the most decimals to show three digits.
    decimals = max(2 - math.floor(math.log10(np.quantile(sizes, 0.1))), 1)
    return {"num_format": "General" if decimals > 6 else f"#,##0.{'0' * decimals}"}


def _width(name: str, cells: pd.Series) -> float:
    if cells.dtype.kind == "f":
        longest = len(f"{cells.abs().fillna(0).max():,.6f}"[:24])
    else:
        longest = max(map(cell_len, map(str, cells.iloc[:_ROWS_MEASURED])), default=0)
    return min(max(longest, cell_len(name) + 3, 8) + 2, _WIDEST)  # the filter's button takes 3

"""Excel and OpenDocument workbooks."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted, suggestion
from pyclust.table.convert import level_name
from pyclust.table.options import ReadOptions
from pyclust.table.request import Request
from pyclust.table.sources.cells import Cells, NoRowsError, column_of, without_empty_rows
from pyclust.table.sources.layout import EDGE_ROWS, find_layout

_COVER_ROWS = 10


def read_excel(path: Path, options: ReadOptions, request: Request) -> Cells:
    with path.open("rb") as file:  # by its content, whatever its extension
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = workbook.sheet_names
    name = options.sheet or (request.earlier.sheet if request.earlier.sheet in sheets else None)
    if name is not None and name not in sheets:
        raise InputError(f"It has no sheet '{name}'. {suggestion(name, sheets)}")
    visible = [
        each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    candidates = (
        workbook.get_sheet_by_name(each, load_merged_cells=False)
        for each in ([name] if name else visible)
    )
    sheet = _first_table(candidates)

    rows = sheet.to_python(skip_empty_area=False)  # so that rows keep the sheet's numbers
    edges = (
        rows[: EDGE_ROWS + max(options.header_row or 0, options.first_row or 0)],
        rows[-EDGE_ROWS:],
    )
    head, tail = ([[level_name(cell) for cell in row] for row in edge] for edge in edges)
    layout = find_layout(head, tail, options, request)
    body = rows[layout.first_row - 1 : len(rows) - layout.cut_rows]
    if not body:
        raise NoRowsError

    columns = [
        column_of([None if cell == "" else cell for cell in cells])
        for cells in zip(*body, strict=True)
    ]
    notes = layout.notes
    if name is None and len(visible) > 1:
        notes.append(
            f"Read the sheet '{sheet.name}'. Set data.sheet for another of {quoted(visible)}."
        )
    table = without_empty_rows(pa.table(columns, names=layout.names))
    return Cells(table, {"sheet": sheet.name, **layout.guesses()}, notes)


def _first_table(sheets: Iterable[CalamineSheet]) -> CalamineSheet:
    """The first sheet that is too large for a cover page, or else the largest."""
    small = []
    for sheet in sheets:
        if sheet.height > _COVER_ROWS and sheet.width > 1:
            return sheet
        small.append(sheet)
    if not any(sheet.height for sheet in small):
        raise InputError("It is empty.")
    return max(small, key=lambda sheet: sheet.height * sheet.width)

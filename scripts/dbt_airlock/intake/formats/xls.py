"""Workbooks of Excel 97 to 2003."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import xlrd

from dbt_airlock.intake.formats import shown
from dbt_airlock.intake.formats.sheet import Range, Sheet, Value
from dbt_airlock.intake.looks import BrokenCell


def xls_sheets(path: Path, only: str | None) -> Iterator[Sheet]:
    book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    known = {key: each.format_str or "" for key, each in book.format_map.items()}
    formats = [code if shown.matters(code := known.get(style.format_key, "")) else "" for style in book.xf_list]
    for stored in book.sheets():
        if only not in (None, stored.name):
            continue
        sheet = Sheet(stored.name, partial(_rows, stored, formats, book.datemode == 1), stored.nrows, stored.ncols)
        for row, cells in enumerate(stored.get_rows()):
            sheet.formats[row] = {column: code for column, cell in enumerate(cells) if (code := formats[cell.xf_index])}
        sheet.merged = [Range(top, left, bottom - 1, right - 1) for top, bottom, left, right in stored.merged_cells]
        sheet.hidden_rows = [range(row, row + 1) for row, info in stored.rowinfo_map.items() if info.hidden]
        sheet.hidden_columns = [range(column, column + 1) for column, info in stored.colinfo_map.items() if info.hidden]
        yield sheet


def _rows(stored: Any, formats: list[str], is_1904: bool) -> Iterator[list[Value]]:
    for cells in stored.get_rows():
        yield [_value(cell, formats[cell.xf_index], is_1904) for cell in cells]


def _value(cell: Any, code: str, is_1904: bool) -> Value:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return BrokenCell(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return shown.from_serial(cell.value, code or ("yyyy-mm-dd" if cell.ctype == xlrd.XL_CELL_DATE else ""), is_1904)
    return str(cell.value)

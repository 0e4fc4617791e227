"""Workbooks of Excel 97 to 2003."""

import io
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import xlrd

from dbt_airlock.read.formats import shown
from dbt_airlock.read.formats.sheet import Range, Sheet, Value
from dbt_airlock.read.looks import BrokenCell

# Records of the file format, and parts of a formula's record ([MS-XLS] 2.4.127).
FORMULA, BEGIN, END = 0x0006, 0x0809, 0x000A
EMPTY_TEXT, NOT_A_NUMBER, WANTS_CALCULATING = 3, b"\xff\xff", 0b11


def xls_sheets(path: Path, only: str | None) -> Iterator[Sheet]:
    book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    uncalculated = _uncalculated(path)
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
        sheet.uncalculated = uncalculated[stored.number]
        yield sheet


def _uncalculated(path: Path) -> list[tuple[int, int] | None]:
    """For each sheet, its first formula, if all its formulas hold what a program stores when it cannot calculate."""
    found = []
    # xlrd does not say which cells are formulas, and keeps the records only if it reads on demand.
    with xlrd.open_workbook(file_contents=path.read_bytes(), on_demand=True, logfile=io.StringIO()) as book:
        for start in book._sh_abs_posn:
            formulas = list(_formulas(book.mem, start))
            is_uncalculated = formulas and all(map(_has_no_result, formulas))
            found.append(struct.unpack_from("<HH", formulas[0]) if is_uncalculated else None)
    return found


def _formulas(records: bytes, place: int) -> Iterator[bytes]:
    """Those of the sheet that begins at `place`. A chart within it has a beginning and an end of its own."""
    depth = 0
    while place + 4 <= len(records):
        kind, length = struct.unpack_from("<HH", records, place)
        if kind == FORMULA:
            yield records[place + 4 : place + 4 + length]
        depth += (kind == BEGIN) - (kind == END)
        if depth <= 0:
            return
        place += 4 + length


def _has_no_result(formula: bytes) -> bool:
    result, flags = formula[6:14], formula[14]
    if result.endswith(NOT_A_NUMBER):
        return result[0] == EMPTY_TEXT
    return not any(result) and bool(flags & WANTS_CALCULATING)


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

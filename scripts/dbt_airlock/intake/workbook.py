"""Excel workbooks."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.exceptions import InvalidFileException

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.header import HEAD_ROWS, VALUE_LIKE, Row, filled, find_header, known_names, reach
from dbt_airlock.intake.table import StoredNumber, Table, transcribe
from dbt_airlock.settings.schema import Layout

ZERO_PADDED = re.compile(r"00+")


def open_workbook(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as values,
            closing(openpyxl.load_workbook(path, read_only=True)) as formulas,
        ):
            heads = {
                sheet.title: list(itertools.islice(_rows(sheet, formulas[sheet.title]), HEAD_ROWS))
                for sheet in values.worksheets
                if layout.sheet in (None, sheet.title)
            }
            title = _choose_sheet(heads, layout, columns)
            header = find_header(heads[title], columns, layout.header_line)
            header = replace(header, names=header.names[: reach(header.names)])
            rows = (_padded(row, len(header.names)) for row in _rows(values[title], formulas[title]))
            unread = [f"sheet {name!r} was not read" for name, head in heads.items() if head and name != title]
            return Table(header, transcribe(header, rows, scratch), tuple(unread))
    except (zipfile.BadZipFile, InvalidFileException, KeyError, ValueError, SyntaxError) as error:
        cause = f"the file is not a readable .xlsx workbook ({error})"
        raise UnreadableFile(cause, "Ask the sender for it again, with no password.") from None


def _choose_sheet(heads: dict[str, list[Row]], layout: Layout, columns: Sequence[Column]) -> str:
    if not heads:
        raise UnreadableFile(f"the workbook has no sheet {layout.sheet!r}", "Correct the `sheet` setting.")
    tables = [title for title, head in heads.items() if head]
    wide = [title for title in tables if sum(filled(row.cells) > 1 for row in heads[title]) > 1]
    fitting = [title for title in tables if max(known_names(heads[title], columns)) > len(columns) / 2]
    # A sheet as wide as the table may be its continuation.
    widths = {title: max(reach(row.cells) for row in heads[title]) for title in tables}
    fitting += [
        t
        for t in tables
        if t not in fitting and widths[t] > 1 and widths[t] in map(widths.get, fitting[:1]) and not _has_names(heads[t])
    ]
    candidates = fitting or wide or tables or list(heads)[:1]
    if len(candidates) > 1:
        raise UnreadableFile(
            f"several sheets hold a table: {', '.join(map(repr, candidates))}",
            f"Name one: `sheet: {candidates[0]}` in the contract, `--sheet` on the command line.",
        )
    return candidates[0]


def _has_names(head: list[Row]) -> bool:
    return not any(VALUE_LIKE.fullmatch(cell) for cell in head[0].cells)


def _rows(values: Any, formulas: Any) -> Iterator[Row]:
    # Some programs write a wrong size into the sheet, and rows past it would be lost.
    values.reset_dimensions()
    formulas.reset_dimensions()
    for line, (row, formula_row) in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
        cells = tuple(map(_text, row, formula_row))
        if filled(cells):
            yield Row(line, cells, ",".join(cells))


def _padded(row: Row, width: int) -> Row:
    """A sheet's rows end where their last formatted cell does."""
    cells = row.cells[: max(width, reach(row.cells))]
    return row._replace(cells=(*cells, *[""] * (width - len(cells))))


def _text(cell: Any, formula: Any) -> str:
    value = cell.value
    if value is None:
        if formula.data_type == "f" and cell.data_type == "n":
            raise UnreadableFile(
                f"cell {formula.coordinate} holds a formula that was never calculated",
                "Open the workbook in a spreadsheet program and save it.",
                formula.row,
            )
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        if value != int(value) or abs(value) >= 1e18:
            return StoredNumber(value)
        shown_digits = len(cell.number_format) if ZERO_PADDED.fullmatch(cell.number_format) else 0
        return StoredNumber(str(int(value)).zfill(shown_digits))
    if isinstance(value, datetime.datetime) and "h" not in cell.number_format.lower():
        return str(value).removesuffix(" 00:00:00")
    return str(value)

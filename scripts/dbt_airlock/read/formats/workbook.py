"""The table in a workbook, as its sheet shows it."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read import times
from dbt_airlock.read.body import Body
from dbt_airlock.read.contract import Column
from dbt_airlock.read.edges import with_edges
from dbt_airlock.read.formats.ods import ods_sheets
from dbt_airlock.read.formats.sheet import Range, Sheet, Value, cell_name, column_name
from dbt_airlock.read.formats.shown import ANY_TEXT, as_text
from dbt_airlock.read.formats.xls import xls_sheets
from dbt_airlock.read.formats.xlsx import xlsx_sheets
from dbt_airlock.read.header import HEAD_ROWS, LONG_HEAD_ROWS, find_header, first_rows, known_names, shows_a_table
from dbt_airlock.read.looks import Row, StoredText, StoredTime, filled, is_names, reach
from dbt_airlock.read.names import match_columns
from dbt_airlock.read.remarks import Remark, remark
from dbt_airlock.read.table import Table
from dbt_airlock.read.transcript import transcribe
from dbt_airlock.settings.schema import Layout

SHOWS_ITS_ORDER = re.compile(f"{times.DAY_FIRST}|{times.MONTH_FIRST}")
READERS = {".xlsx": xlsx_sheets, ".xlsm": xlsx_sheets, ".xls": xls_sheets, ".ods": ods_sheets}


def open_workbook(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    sheets = {sheet.title: sheet for sheet in READERS[path.suffix.lower()](path, layout.sheet)}
    heads = {title: _head(sheet, layout, columns) for title, sheet in sheets.items()}
    sheet = sheets[_choose_sheet(heads, layout, columns)]
    if sheet.uncalculated:
        raise UnreadableFile(
            f"cell {cell_name(*sheet.uncalculated)} holds a formula that was never calculated",
            "Open the workbook in a spreadsheet program, have it calculate everything, and save it as .xlsx.",
            sheet.uncalculated[0] + 1,
        )
    header = find_header(heads[sheet.title], columns, layout)
    width = reach(header.names)
    header = replace(header, names=header.names[:width], rows=tuple(_padded(row, width) for row in header.rows))
    positions = match_columns(header.labels, columns)
    loaded = {positions[column.name]: column for column in columns if column.name in positions}

    body = Body(header, layout)
    merged = [area for area in sheet.merged if area.top >= header.line]
    rows = _rows(sheet, loaded, merged if layout.merged_cells else [], fills=layout.merged_cells == "fill")
    table = transcribe(header, body.take(_padded(row, width) for row in rows), scratch, with_marks=True)
    table = with_edges(table, body, ".")
    findings = [*table.findings, *_hidden(sheet, body), *_half_read_dates(body, list(loaded or table.positions))]
    findings += [
        remark("skipped", f"sheet {name!r} was not read") for name in heads if heads[name] and name != sheet.title
    ]
    if not layout.merged_cells:
        findings += _merged(merged, table, body, list(loaded or table.positions))
    return replace(table, findings=findings)


def _head(sheet: Sheet, layout: Layout, columns: Sequence[Column]) -> list[Row]:
    rows = iter(first_rows(_rows(sheet, {}, [], fills=False), layout, LONG_HEAD_ROWS))
    head = list(itertools.islice(rows, HEAD_ROWS + max(layout.header_line, default=0)))
    if shows_a_table(head, columns):
        return head
    longer = [*head, *rows]
    return longer if shows_a_table(longer, columns) else head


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
        if t not in fitting
        and widths[t] > 1
        and widths[t] in map(widths.get, fitting[:1])
        and not is_names(heads[t][0])
    ]
    candidates = fitting or wide or tables or list(heads)[:1]
    if len(candidates) > 1:
        offers = [(f"To read {title!r} alone", {"sheet": title}) for title in candidates[:3]]
        raise UnreadableFile(f"several sheets hold a table: {', '.join(map(repr, candidates))}", "", offers=offers)
    return candidates[0]


def _rows(sheet: Sheet, loaded: Mapping[int, Column], merged: Sequence[Range], fills: bool) -> Iterator[Row]:
    """Up to the last that holds something."""
    waiting = sorted(merged, reverse=True)
    open_areas: dict[Range, tuple[Value, str]] = {}
    last_filled = 0
    for index, values in enumerate(sheet.values()):
        formats = dict(sheet.formats.get(index, {}))
        while waiting and waiting[-1].top <= index:
            area = waiting.pop()
            open_areas[area] = (values[area.left] if area.left < len(values) else ""), formats.get(area.left, "")
        open_areas = {area: first for area, first in open_areas.items() if area.bottom >= index}
        for area, (value, code) in open_areas.items():
            values += [""] * (min(area.right + 1, sheet.width) - len(values))
            for position in range(area.left + (index == area.top), min(area.right + 1, len(values))):
                values[position], formats[position] = value if fills else "", code
        if values.count("") < len(values):
            yield from (Row(line, (), "") for line in range(last_filled + 1, index + 1))
            cells = [as_text(value, formats.get(at, ""), loaded.get(at, ANY_TEXT)) for at, value in enumerate(values)]
            yield Row(index + 1, cells, ",".join(cells[: reach(cells)]))
            last_filled = index + 1


def _padded(row: Row, width: int) -> Row:
    """A sheet's rows end where its last cell does."""
    if len(row.cells) == width:
        return row
    cells = row.cells[: max(width, reach(row.cells))]
    return row._replace(cells=(*cells, *[""] * (width - len(cells))))


def _last_line(body: Body) -> int:
    return max((row.line for row in body.sample), default=0)


def _merged(merged: Sequence[Range], table: Table, body: Body, loaded: Sequence[int]) -> list[Remark]:
    """Only the user knows whether a merged value holds for each of its cells."""
    not_data = {*table.mends, *table.questioned, *(row.line for row in body.comments)}
    last_line = _last_line(body)
    areas = [
        area
        for area in merged
        if area.top < last_line and area.top + 1 not in not_data
        if any(area.left + (area.top == area.bottom) <= position <= area.right for position in loaded)
    ]
    if not areas:
        return []
    offers = [
        ("If the value holds for each of the cells", {"merged_cells": "fill"}),
        ("If it holds for the first alone", {"merged_cells": "missing"}),
    ]
    others = f", and so are {len(areas) - 1} more ranges" if len(areas) > 1 else ""
    return [remark("merged", f"the cells {min(areas)} are merged{others}", min(areas).top + 1, offers=offers)]


def _half_read_dates(body: Body, loaded: Sequence[int]) -> Iterator[Remark]:
    """A spreadsheet that opens day-first text as month-first turns round what it can, and leaves the rest as text."""
    for position in loaded:
        cells = [row.cells[position] for row in body.sample]
        days = [cell[:10].split("-")[1:] for cell in cells if isinstance(cell, StoredTime) and cell[4:5] == "-"]
        texts = [cell for cell in cells if isinstance(cell, StoredText) and SHOWS_ITS_ORDER.fullmatch(cell)]
        if texts and all(int(day) <= 12 for _, day in days) and any(month != day for month, day in days):
            message = (
                f"column {body.header.labels[position]} holds {texts[0][:30]!r} as text, and as dates only days up to "
                "the 12th, whose day and month a spreadsheet may have swapped"
            )
            yield remark("swapped_dates", message, remedy="Ask the sender for the file from before it was opened.")


def _hidden(sheet: Sheet, body: Body) -> Iterator[Remark]:
    first, last, width = body.header.line, _last_line(body), len(body.header.names)
    rows = sorted(
        row for hidden in sheet.hidden_rows for row in range(max(hidden.start, first), min(hidden.stop, last))
    )
    if rows:
        count = "1 row is" if len(rows) == 1 else f"{len(rows)} rows are"
        yield remark("hidden", f"{count} hidden in the sheet, and read like the others (first: line {rows[0] + 1})")
    for column in sorted(
        column for hidden in sheet.hidden_columns for column in range(hidden.start, min(hidden.stop, width))
    ):
        yield remark("hidden", f"column {column_name(column)} is hidden in the sheet, and read like the others")

"""What calamine does not tell of an .ods workbook: what its cells show, and which are merged or hidden."""

import datetime
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.formats.sheet import MOST_CELLS, Range, Sheet, Value, calamine_reader, checked_archive

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
HIDDEN = ("collapse", "filter")


def ods_sheets(path: Path, only: str | None) -> Iterator[Sheet]:
    sheets: list[Sheet] = []
    row = column = 0
    with checked_archive(path) as archive, archive.open("content.xml") as xml:
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            if event == "start" and element.tag == f"{TABLE}table":
                title = element.get(f"{TABLE}name", "")
                sheets.append(Sheet(title, partial(calamine_reader(path), title)))
                row = column = 0
            elif event == "end" and element.tag == f"{TABLE}table-column":
                columns = _repeated(element, column, "columns")
                sheets[-1].hidden_columns += [columns] if element.get(f"{TABLE}visibility") in HIDDEN else []
                column = columns.stop
            elif event == "end" and element.tag == f"{TABLE}table-row":
                rows = _repeated(element, row, "rows")
                sheets[-1].hidden_rows += [rows] if element.get(f"{TABLE}visibility") in HIDDEN else []
                _scan_row(element, rows, sheets[-1])
                row = rows.stop
                element.clear()
    # calamine holds all the sheets of this format at once.
    if sum(sheet.height * sheet.width for sheet in sheets) > MOST_CELLS:
        raise UnreadableFile(f"the workbook is over the limit of {MOST_CELLS:,} cells", "Ask the sender for CSV.")
    return (sheet for sheet in sheets if only in (None, sheet.title))


def _repeated(element: Element, start: int, what: str) -> range:
    return range(start, start + int(element.get(f"{TABLE}number-{what}-repeated", 1)))


def _scan_row(element: Element, rows: range, sheet: Sheet) -> None:
    formats: dict[int, str] = {}
    corrections: dict[int, Value] = {}
    columns = range(0)
    for cell in element:
        columns = _repeated(cell, columns.stop, "columns")
        down, across = (int(cell.get(f"{TABLE}number-{what}-spanned", 1)) - 1 for what in ("rows", "columns"))
        if down or across:
            sheet.merged.append(Range(rows.start, columns.start, rows.start + down, columns.start + across))
        kind = cell.get(f"{OFFICE}value-type")
        text = "\n".join("".join(paragraph.itertext()) for paragraph in cell.iterfind(PARAGRAPH))
        if not (kind or text):
            if cell.get(f"{TABLE}formula") and not len(cell):
                sheet.uncalculated = sheet.uncalculated or (rows.start, columns.start)
            continue
        sheet.reaches(rows[-1], columns[-1])
        if not kind:
            corrections |= dict.fromkeys(columns, text)
        elif kind == "time":
            corrections |= dict.fromkeys(columns, _duration(cell.get(f"{OFFICE}time-value", "")))
        if code := _format_shown(kind, text):
            formats |= dict.fromkeys(columns, code)
    sheet.formats |= dict.fromkeys(rows if formats else (), formats)
    sheet.corrections |= dict.fromkeys(rows if corrections else (), corrections)


def _format_shown(kind: str | None, text: str) -> str | None:
    """The number format that a cell's text betrays."""
    if kind == "float" and re.fullmatch(r"0\d+|\d+(-\d+)+", text):
        return re.sub(r"\d", "0", text)
    if kind == "date" and ":" in text:
        return "yyyy-mm-dd hh:mm"
    if kind == "time" and (clock := re.fullmatch(r"-?(\d+):\d\d(:\d\d)?", text)):
        return ("[h]" if len(clock[1]) == 1 else "[hh]") + ":mm" + (":ss" if clock[2] else "")
    return None


def _duration(written: str) -> datetime.timedelta:
    found = DURATION.fullmatch(written)
    if not found:
        raise ValueError(f"{written!r} is no time")
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    return datetime.timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if found[1] else 1)

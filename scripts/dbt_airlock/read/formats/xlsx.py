"""What calamine does not tell of an .xlsx workbook: number formats, hidden cells, and formulas with no result."""

import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dbt_airlock.read.formats import shown
from dbt_airlock.read.formats.sheet import Range, Sheet, calamine_reader, checked_archive

BUILT_IN_FORMATS = {
    **dict.fromkeys([14, 15, 16, 17], "yyyy-mm-dd"),
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm"},
    **{45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
}
YES = ("1", "true")
BLOCK_BYTES = 1_000_000
MOST_SHAPES = 1000
ROW_START = re.compile(rb'\s*<row r="(\d+)"')
VALUE = re.compile(rb"<v>([^<&]*)</v>")
ORDINARY_ROW = re.compile(rb'\s*<row r=""[^<>]*>(?:\s*<c r="[A-Z]+"[^<>]*>(?:<v/></c>)?)+\s*</row>')


@dataclass(frozen=True)
class Book:
    formats: Sequence[str]
    """By style."""
    spaced_texts: Mapping[str, str]
    """By their number, the shared texts that start or end in a space."""
    is_1904: bool
    wants_calculating: bool


def xlsx_sheets(path: Path, only: str | None) -> Iterator[Sheet]:
    rows_of = calamine_reader(path)
    with checked_archive(path) as archive:
        workbook = _part(archive, "xl/workbook.xml")
        targets = {link.get("Id"): link.get("Target", "") for link in _part(archive, "xl/_rels/workbook.xml.rels")}
        book = Book(
            _formats(archive),
            _spaced_texts(archive),
            is_1904=any(each.get("date1904") in YES for each in workbook.iterfind("{*}workbookPr")),
            wants_calculating=any(each.get("fullCalcOnLoad") in YES for each in workbook.iterfind("{*}calcPr")),
        )
        for listed in workbook.iterfind("{*}sheets/{*}sheet"):
            link = next(value for key, value in listed.items() if key.endswith("}id"))
            title, part = listed.get("name", ""), posixpath.normpath(posixpath.join("/xl", targets[link]))
            if only in (None, title) and "chartsheets/" not in part:
                sheet = Sheet(title, partial(rows_of, title))
                with archive.open(_named(archive, part[1:])) as xml:
                    _scan(_elements(xml, sheet, book), sheet, book)
                yield sheet


def _named(archive: zipfile.ZipFile, name: str) -> str:
    """Some programs write a part's name in another case, or with backslashes."""
    return next((own for own in archive.namelist() if own.replace("\\", "/").lower() == name.lower()), name)


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    return ElementTree.fromstring(archive.read(_named(archive, name)))


def _formats(archive: zipfile.ZipFile) -> list[str]:
    if _named(archive, "xl/styles.xml") not in archive.namelist():
        return []
    styles = _part(archive, "xl/styles.xml")
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()} | own
    formats = [codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return [code if shown.matters(code) else "" for code in formats]


def _spaced_texts(archive: zipfile.ZipFile) -> dict[str, str]:
    part = _named(archive, "xl/sharedStrings.xml")
    if part not in archive.namelist():
        return {}
    spaced = {}
    with archive.open(part) as xml:
        items = (element for _, element in ElementTree.iterparse(xml) if _local(element.tag) == "si")
        for number, item in enumerate(items):
            if (text := _if_spaced(item)) is not None:
                spaced[str(number)] = text
            item.clear()
    return spaced


def _if_spaced(item: Element) -> str | None:
    """A text's runs, if calamine may trim one: it keeps spaces only where the writer has marked them."""
    holders = [item, *(run for run in item if _local(run.tag) == "r")]
    runs = [part.text or "" for holder in holders for part in holder if _local(part.tag) == "t"]
    if all(run == run.strip() for run in runs):
        return None
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda escape: chr(int(escape[1], 16)), "".join(runs))


def _elements(xml: IO[bytes], sheet: Sheet, book: Book) -> Iterator[Element]:
    """Without the rows that differ from an earlier one only in ordinary values. They get that one's formats."""
    parser: Any = ElementTree.XMLPullParser()
    rows_by_shape: dict[bytes, int] = {}
    for text in _after_each_row(xml):
        row, shape = _shape_of(text, book)
        like = rows_by_shape.get(shape)
        if like is None or (like in sheet.formats and b"<v>-" in text):
            parser.feed(text)
            yield from (element for _, element in parser.read_events())
            if shape and sheet.height == row + 1 and len(rows_by_shape) < MOST_SHAPES:
                rows_by_shape[shape] = row
        else:
            sheet.reaches(row, 0)
            if like in sheet.formats:
                sheet.formats[row] = sheet.formats[like]
    parser.close()
    yield from (element for _, element in parser.read_events())


def _after_each_row(xml: IO[bytes]) -> Iterator[bytes]:
    """The XML in pieces, most of which are one row."""
    while block := xml.read(BLOCK_BYTES):
        *rows, rest = block.split(b"</row>")
        yield from (row + b"</row>" for row in rows)
        yield rest


def _shape_of(text: bytes, book: Book) -> tuple[int, bytes]:
    """A whole row's place, and its XML without that and its values. Nothing, for a row that needs a closer look."""
    found = ROW_START.match(text)
    # A higher number cannot be taken for that of a style.
    if not found or int(found[1]) < len(book.formats) or not text.endswith(b"</row>"):
        return 0, b""
    parts = VALUE.split(text)
    has_spaces = book.spaced_texts and any(value.decode() in book.spaced_texts for value in parts[1::2])
    shape = b"<v/>".join(parts[::2]).replace(found[1] + b'"', b'"')
    return int(found[1]) - 1, b"" if has_spaces or not _is_ordinary(shape) else shape


@lru_cache(maxsize=MOST_SHAPES)
def _is_ordinary(shape: bytes) -> bool:
    return ORDINARY_ROW.fullmatch(shape) is not None and b"hidden" not in shape


def _scan(elements: Iterator[Element], sheet: Sheet, book: Book) -> None:
    row = -1
    results: dict[int, tuple[int, bool]] = {}
    for element in elements:
        tag = _local(element.tag)
        if tag == "row":
            row = int(float(element.get("r", max(row + 1, sheet.height) + 1))) - 1
            if element.get("hidden") in YES:
                sheet.hidden_rows.append(range(row, row + 1))
            _scan_row(element, row, sheet, book, results)
            element.clear()
        elif tag == "col" and element.get("hidden") in YES:
            sheet.hidden_columns.append(range(int(element.get("min", 1)) - 1, int(element.get("max", 0))))
        elif tag == "mergeCell":
            first, _, last = element.get("ref", "").partition(":")
            sheet.merged.append(Range(*_place(first), *_place(last or first)))
    # A program that cannot calculate stores zeros, and asks the next one to.
    only_zeros = [(first, column) for column, (first, is_zero) in results.items() if is_zero]
    if book.wants_calculating and only_zeros:
        sheet.uncalculated = sheet.uncalculated or min(only_zeros)


def _scan_row(element: Element, row: int, sheet: Sheet, book: Book, results: dict[int, tuple[int, bool]]) -> None:
    """`results` gets, for each column with formulas, the row of the first and whether all gave 0."""
    column, last = -1, None
    formats = {}
    for cell in element:
        reference = cell.get("r")
        row, column = _place(reference) if reference else (row, column + 1)
        if not len(cell):
            continue
        last = max(column, last or 0)
        parts = {_local(part.tag): part.text for part in cell}
        stored, kind, style = parts.get("v") or "", cell.get("t", "n"), int(cell.get("s") or 0)
        if kind == "s" and stored in book.spaced_texts:
            sheet.corrections.setdefault(row, {})[column] = book.spaced_texts[stored]
        elif kind == "inlineStr" and (spaced := _if_spaced(cell[-1])):
            sheet.corrections.setdefault(row, {})[column] = spaced
        if "f" in parts:
            if not stored and kind == "n":
                sheet.uncalculated = sheet.uncalculated or (row, column)
            first, all_zero = results.get(column, (row, True))
            results[column] = first, all_zero and stored == "0" and kind == "n"
        if style < len(book.formats) and book.formats[style]:
            formats[column] = book.formats[style]
            # calamine gives midnight for any day before 1900.
            if kind == "n" and stored.startswith("-"):
                value = shown.from_serial(float(stored), formats[column], book.is_1904)
                sheet.corrections.setdefault(row, {})[column] = value
    if last is not None:
        sheet.reaches(row, last)
    if formats:
        sheet.formats[row] = sheet.formats[row - 1] if sheet.formats.get(row - 1) == formats else formats


@cache
def _local(tag: str) -> str:
    """The usual and the strict form of the format differ in their namespaces."""
    return tag.rpartition("}")[2]


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]) - 1, _column(letters)


@cache
def _column(letters: str) -> int:
    number = 0
    for letter in re.sub(r"\$", "", letters).upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1

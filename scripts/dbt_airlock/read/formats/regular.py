"""The quick way with a text file: where it is plain enough, DuckDB reads it where it lies."""

import codecs
import csv
import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.read.body import SAMPLE_ROWS, Body
from dbt_airlock.read.header import Header
from dbt_airlock.read.looks import Row, reach
from dbt_airlock.read.table import Table, read_csv
from dbt_airlock.settings.schema import Layout

DELIMITERS = ",;\t|"
BLOCK_BYTES = 1_000_000


def open_if_regular(path: Path, delimiter: str, body: Body, rows: Iterable[Row]) -> Table | None:
    """`body` gets a sample of the rows."""
    header = body.header
    lines = (
        _count_lines(path, delimiter, len(header.names)) if _may_be_regular(body.layout, delimiter, header) else None
    )
    if lines is None:
        return None
    first = list(itertools.islice(rows, 1, SAMPLE_ROWS + 1))
    last = [row for row in _last_rows(path, delimiter, lines + 1) if row.line > len(first) + 1]
    for row in [*first, *last]:
        body.final = row
        if any(map(str.strip, row.cells)):
            body.keep(row)
    body.count += lines - len(first) - len(last)

    cells = [f"c{position}" for position in range(len(header.names))]
    # DuckDB sets aside sixteen times the longest line, which would take longer than reading a small file.
    size = path.stat().st_size
    options = f"header = true, delim = {sql.literal(delimiter)}, max_line_size = {min(size, 2 * BLOCK_BYTES) + 2}"
    query = f"select cast(null as varchar) as misfit, '' as marks, * from {read_csv([path], cells, options)}"
    numbered = f"select row_number() over () + 1 as line, * from ({query})"
    return Table(header, numbered, unnumbered=query, lines=lines, size=size)


def is_usual_dialect(layout: Layout, delimiter: str, header: Header) -> bool:
    """Whether DuckDB would split a row as Python does."""
    is_special = layout.quote != '"' or layout.escape or layout.comment or len(layout.delimiter or "") > 1
    return not is_special and delimiter in DELIMITERS and len(header.names) == reach(header.names) > 1


def row_pattern(delimiter: str, width: int, never_quoted: str = "") -> str:
    """So many cells, without the line's end. The first way to match a cell is only a quick form of the third."""
    mark, quoted = re.escape(delimiter), f'[^"{never_quoted}]'
    cell = rf'''(?>"{quoted}*+"(?!")|[^"\r\n\0{mark}]++|"(?:{quoted}++|"")*+"|)'''
    return f"{cell}(?:{mark}{cell}){{{width - 1}}}+"


def _may_be_regular(layout: Layout, delimiter: str, header: Header) -> bool:
    is_whole = codecs.lookup(layout.encoding).name == "utf-8" and header.line == 1 and not layout.footer_lines
    return is_whole and is_usual_dialect(layout, delimiter, header)


def _count_lines(path: Path, delimiter: str, width: int) -> int | None:
    """Those below the header, if this is UTF-8 with one header and a whole row on every line."""
    mark = delimiter.encode()
    not_structure = bytes(set(range(256)) - set(mark + b'"\r\n\0'))
    with path.open("rb") as file:
        first = file.readline(BLOCK_BYTES)
        end = b"\r\n" if first.endswith(b"\r\n") else b"\n"
        row = row_pattern(delimiter, width, never_quoted=r"\r\n\0")
        quoted_rows = re.compile(b"(?:%b%b)*+" % (row.encode(), end))
        bare_row = mark * (width - 1) + end
        block = first.removeprefix(codecs.BOM_UTF8)
        header_text, lines = block.rstrip(b"\r\n"), 0
        while block:
            if lines and header_text in block:
                return None
            if not block.endswith(b"\n"):
                if file.read(1):
                    return None
                block += end
            if not block.isascii() and not _is_utf8(block):
                return None
            structure = block.translate(None, not_structure)
            if b'"' in structure or (end == b"\r\n" and block.count(end) != structure.count(end)):
                if not quoted_rows.fullmatch(block):
                    return None
                lines += structure.count(b"\n")
            else:
                count = len(structure) // len(bare_row)
                if structure != bare_row * count:
                    return None
                lines += count
            block = file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)
    return lines - 1


def _is_utf8(block: bytes) -> bool:
    try:
        block.decode("utf-8")
    except UnicodeError:
        return False
    return True


def _last_rows(path: Path, delimiter: str, last_line: int) -> list[Row]:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 4 * BLOCK_BYTES))
        # The first is the header, or may be the end of a line.
        lines = [line.decode("utf-8") for line in file.readlines()[1:][-SAMPLE_ROWS:]]
    numbers = range(last_line - len(lines) + 1, last_line + 1)
    return list(map(Row, numbers, csv.reader(lines, delimiter=delimiter), lines))

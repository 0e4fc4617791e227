"""Comma-, semicolon-, tab- and pipe-separated text, plain or gzipped."""

import codecs
import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.errors import UnreadableFile
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.header import HEAD_ROWS, Header, Row, filled, find_header, known_names, reach
from dbt_airlock.intake.table import MAX_RECORD_CHARACTERS, Table, read_csv, transcribe
from dbt_airlock.settings.schema import Layout

DELIMITERS = ",;\t|"
BLOCK_BYTES = 1_000_000
ENCODING_REMEDY = (
    "Ask the sender for UTF-8, or state the encoding: `encoding: cp1252` (or utf-16) in the contract, "
    "`--encoding` on the command line."
)


def open_delimited(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    try:
        heads = {mark: _head(path, layout, mark) for mark in layout.delimiter or DELIMITERS}
        delimiter = max(heads, key=lambda mark: _fit(heads[mark][0], columns))
        head, fault = heads[delimiter]
        if fault:
            raise fault
        header = find_header(head, columns, layout.header_line)
        if _is_regular(path, layout, delimiter, header):
            rows = _direct_query(path, delimiter, header)
            return Table(header, f"select row_number() over () + 1 as line, * from ({rows})", unnumbered=rows)
        return Table(header, transcribe(header, _rows(path, layout, delimiter), scratch))
    except UnicodeError:
        raise UnreadableFile(f"the text is not valid {layout.encoding}", ENCODING_REMEDY) from None


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _rows(path: Path, layout: Layout, delimiter: str) -> Iterator[Row]:
    record: list[str] = []
    start, size = 1, 0

    def lines() -> Iterator[str]:
        nonlocal size
        with (gzip.open if _is_gzip(path) else open)(path, "rt", encoding=layout.encoding, newline="") as file:
            while line := file.readline(MAX_RECORD_CHARACTERS + 1):
                size += len(line)
                if size > MAX_RECORD_CHARACTERS:
                    raise UnreadableFile(
                        f"the row on line {start} is over the limit of {MAX_RECORD_CHARACTERS:,} characters",
                        "Look for an unclosed quote there.",
                        start,
                    )
                if "\0" in line:
                    cause = f"line {start} holds a NUL character, so this is not {layout.encoding} text"
                    raise UnreadableFile(cause, ENCODING_REMEDY, start)
                record.append(line if record else line.removeprefix("\ufeff"))
                yield record[-1]

    reader = csv.reader(
        lines(),
        delimiter=delimiter,
        quotechar=layout.quote or None,
        quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        for cells in reader:
            yield Row(start, cells, "".join(record))
            start, size = start + len(record), 0
            record.clear()
    except csv.Error:
        raise UnreadableFile(
            f"unclosed quote on line {start}, or text after its closing quote: {record[0].rstrip()[:80]!r}",
            "Ask the sender to mend that row. If quotes mean nothing in these files, set `quote: ''`.",
            start,
        ) from None


def _head(path: Path, layout: Layout, delimiter: str) -> tuple[list[Row], UnreadableFile | None]:
    """The first rows that hold something. A fault may only mean that this is the wrong delimiter."""
    rows = []
    try:
        for row in _rows(path, layout, delimiter):
            if filled(row.cells):
                rows.append(row)
            if len(rows) >= HEAD_ROWS + (layout.header_line or 0):
                break
    except UnreadableFile as fault:
        return rows, fault
    return rows, None


def _fit(head: Sequence[Row], columns: Sequence[Column]) -> tuple[int, int, int]:
    """Ranks delimiters: by the known names they reveal, then by the rows they split alike."""
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    width, alike = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    is_table = 2 * alike >= len(head) or (alike > 1 and len(head[-1].cells) == width)
    return max(known_names(head, columns), default=0), alike * is_table, width * is_table


def _is_regular(path: Path, layout: Layout, delimiter: str, header: Header) -> bool:
    """Whether this is UTF-8 with one header and a whole row on every line, which DuckDB reads alike, and faster."""
    width = len(header.names)
    if _is_gzip(path) or codecs.lookup(layout.encoding).name != "utf-8" or layout.quote != '"':
        return False
    if header.line != 1 or width != reach(header.names) or width == 1 or delimiter not in DELIMITERS:
        return False
    mark = delimiter.encode()
    not_structure = bytes(set(range(256)) - set(mark + b'"\r\n\0'))
    with path.open("rb") as file:
        first = file.readline(BLOCK_BYTES)
        end = b"\r\n" if first.endswith(b"\r\n") else b"\n"
        cell = rb'(?:"(?:[^"\r\n\0]++|"")*+"|[^"\r\n\0%b]*+)' % re.escape(mark)
        quoted_rows = re.compile(rb"(?:%b(?:%b%b){%d}%b)*+" % (cell, re.escape(mark), cell, width - 1, end))
        bare_row = mark * (width - 1) + end
        block = first.removeprefix(codecs.BOM_UTF8)
        header_text, allowed = block.rstrip(b"\r\n"), 1
        while block:
            if block.count(header_text) > allowed:
                return False
            allowed = 0
            if not block.endswith(b"\n"):
                if file.read(1):
                    return False
                block += end
            if not block.isascii():
                block.decode("utf-8")
            structure = block.translate(None, not_structure)
            if b'"' in structure or (end == b"\r\n" and block.count(end) != structure.count(end)):
                if not quoted_rows.fullmatch(block):
                    return False
            elif structure != bare_row * (len(structure) // len(bare_row)):
                return False
            block = file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)
    return True


def _direct_query(path: Path, delimiter: str, header: Header) -> str:
    cells = [f"c{position}" for position in range(len(header.names))]
    options = f"header = true, delim = {sql.literal(delimiter)}, max_line_size = {2 * BLOCK_BYTES + 2}"
    return f"select cast(null as varchar) as misfit, '' as stored_numbers, * from {read_csv(path, cells, options)}"

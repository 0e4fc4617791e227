"""Comma-, semicolon-, tab- and pipe-separated text."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.body import SAMPLE_ROWS, Body
from dbt_airlock.read.contract import Column
from dbt_airlock.read.cuts import with_ending
from dbt_airlock.read.edges import with_edges
from dbt_airlock.read.formats import text
from dbt_airlock.read.formats.regular import DELIMITERS, is_usual_dialect, open_if_regular
from dbt_airlock.read.formats.runs import lines_and_runs
from dbt_airlock.read.header import (
    HEAD_ROWS,
    LONG_HEAD_ROWS,
    find_header,
    first_rows,
    is_comment,
    known_names,
    shows_a_table,
)
from dbt_airlock.read.looks import Row, Run
from dbt_airlock.read.names import match_columns
from dbt_airlock.read.remarks import Remark, remark
from dbt_airlock.read.table import MAX_RECORD_CHARACTERS, Table
from dbt_airlock.read.transcript import transcribe
from dbt_airlock.settings.schema import Layout


class Head(NamedTuple):
    delimiter: str
    rows: list[Row]
    fault: UnreadableFile | None
    """It may only mean that this is the wrong delimiter."""


def open_delimited(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    text.refuse_if_it_would_garble(path, layout.encoding)
    head = _best_head(path, layout, columns, HEAD_ROWS)
    if len(head.rows) >= HEAD_ROWS and not shows_a_table(head.rows, columns):
        longer = _best_head(path, layout, columns, LONG_HEAD_ROWS)
        head = longer if shows_a_table(longer.rows, columns) else head
    if head.fault:
        raise head.fault

    body = Body(find_header(head.rows, columns, layout), layout)
    table = open_if_regular(path, head.delimiter, body, _rows(path, layout, head.delimiter))
    table = table or _transcribed(path, head.delimiter, body, scratch)
    positions = match_columns(body.header.labels, columns)
    loaded = {positions[column.name]: column for column in columns if column.name in positions}
    table = replace(table, findings=list(_padding(head, body, list(loaded.values()))))
    point = "," if any(column.spelling.point == "," for column in columns) else "."
    table = with_edges(table, body, point)
    return with_ending(table, body, loaded.get(len(body.header.names) - 1))


def _transcribed(path: Path, delimiter: str, body: Body, scratch: Path) -> Table:
    if not is_usual_dialect(body.layout, delimiter, body.header):
        return transcribe(body.header, body.take(_rows(path, body.layout, delimiter)), scratch, with_marks=False)
    pieces = lines_and_runs(text.lines_of(path, body.layout.encoding), delimiter, body)
    rows = _parsed(pieces, path, body.layout, delimiter, may_skip=lambda: len(body.first) == SAMPLE_ROWS)
    return transcribe(body.header, body.take(rows), scratch, with_marks=False, delimiter=delimiter)


def _rows(path: Path, layout: Layout, delimiter: str) -> Iterator[Row]:
    rows = _parsed(text.lines_of(path, layout.encoding), path, layout, delimiter, may_skip=lambda: False)
    return cast(Iterator[Row], rows)


def _parsed(
    pieces: Iterable[str | Run], path: Path, layout: Layout, delimiter: str, may_skip: Callable[[], bool]
) -> Iterator[Row | Run]:
    record: list[str] = []
    runs: list[Run] = []
    start, size = 1, 0

    def lines_between_runs() -> Iterator[str]:
        nonlocal start
        for piece in pieces:
            if isinstance(piece, str):
                yield piece
            elif record or not may_skip():
                yield from piece.lines()
            else:
                runs.append(piece._replace(line=start))
                start = max(runs[-1].starts())

    def lines() -> Iterator[str]:
        nonlocal size
        for line in lines_between_runs():
            size += len(line)
            if size > MAX_RECORD_CHARACTERS:
                raise text.too_long(start)
            # Files that were joined bring their byte-order marks along.
            line = line if record else line.removeprefix("\ufeff")
            record.append(line)
            if layout.comment and len(record) == 1 and is_comment(Row(start, (), line), layout):
                # A quote in a comment opens nothing.
                yield re.sub(f"[{re.escape(layout.quote + (layout.escape or '')) or 'x'}]", "x", line)
            else:
                yield _with_lone_escapes_doubled(line, layout, delimiter) if layout.escape else line

    reader = csv.reader(
        lines(),
        delimiter=delimiter,
        quotechar=layout.quote or None,
        quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
        escapechar=layout.escape,
        skipinitialspace=len(layout.delimiter or "") > 1,
        strict=True,
    )
    try:
        for cells in reader:
            if runs:
                yield runs.pop()
            yield Row(start, cells, "".join(record))
            start, size = start + len(record), 0
            record.clear()
    except csv.Error:
        raise _quote_fault(path, layout, delimiter, start, "".join(record)) from None


def _with_lone_escapes_doubled(line: str, layout: Layout, delimiter: str) -> str:
    """The csv module drops an escape before any character, which would turn C:\\temp into C:temp."""
    escape = layout.escape or ""
    escapable = (layout.quote, delimiter, escape)
    return re.sub(
        f"(?s){re.escape(escape)}(.?)",
        lambda found: found[0] if found[1] and found[1] in escapable else escape + found[0],
        line,
    )


def _quote_fault(path: Path, layout: Layout, delimiter: str, line: int, record: str) -> UnreadableFile:
    cause = f"unclosed quote on line {line}, or text after its closing quote: {record.splitlines()[0][:80]!r}"
    remedy, otherwise = "Ask the sender to mend that row.", "If not, ask the sender to mend that row."
    if not layout.escape and "\\" + layout.quote in record:
        return UnreadableFile(cause, otherwise, line, [("If a backslash escapes a quote there", {"escape": "\\"})])
    if not layout.delimiter and re.match(r'"[^"]*" "', record):
        return UnreadableFile(cause, otherwise, line, [("If spaces separate the values", {"delimiter": " "})])
    quote, mark = re.escape(layout.quote), re.escape(delimiter)
    quoted_cell = re.compile(rf"(^|{mark}) *{quote}([^{quote}]|{quote}{quote})*{quote}({mark}|\r?$)")
    is_last = not record.endswith(("\n", "\r")) and "\n" not in record
    # Not the whole file: each delimiter that is tried in vain comes here.
    nearby = islice(text.lines_of(path, layout.encoding), line + LONG_HEAD_ROWS)
    if is_last or any(map(quoted_cell.search, nearby)):
        return UnreadableFile(
            cause, "The file may be cut off. Ask the sender for it again." if is_last else remedy, line
        )
    return UnreadableFile(cause, otherwise, line, [("If quotes are only text in this file", {"quote": ""})])


def _best_head(path: Path, layout: Layout, columns: Sequence[Column], count: int) -> Head:
    marks = layout.mark or DELIMITERS.replace(layout.escape or "\n", "").replace(layout.quote or "\n", "")
    return max((_head(path, layout, mark, count) for mark in marks), key=lambda head: _fit(head, columns, layout))


def _head(path: Path, layout: Layout, delimiter: str, count: int) -> Head:
    rows: list[Row] = []
    try:
        rows.extend(first_rows(_rows(path, layout, delimiter), layout, count))
    except UnreadableFile as fault:
        return Head(delimiter, rows, fault)
    return Head(delimiter, rows, None)


def _fit(head: Head, columns: Sequence[Column], layout: Layout) -> tuple[int, ...]:
    """Ranks delimiters: by the known names they reveal, then by the rows they split alike.

    If two split as many, the comma loses: values hold commas far more often than any of the others."""
    rows = head.rows
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    width, alike = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    is_table = 2 * alike >= len(rows) or (alike > 1 and len(rows[-1].cells) == width)
    known = max(width, 1) == len(columns) if layout.has_no_header else max(known_names(rows, columns), default=0)
    return known, alike * is_table, is_table and alike > 1 and head.delimiter != ",", width * is_table


def _padding(head: Head, body: Body, loaded: Sequence[Column]) -> Iterator[Remark]:
    """As in a file that was typed. Whether the space is part of the text, only the user can say."""
    quote = body.layout.quote
    later_cells = [
        cell
        for row in head.rows
        for cell in row.cells[1:]
        if row.line >= body.header.line and cell and not (quote and f"{head.delimiter}{quote}{cell[0]}" in row.text)
    ]
    if not later_cells or not all(cell.startswith(" ") for cell in later_cells):
        return
    hides_quotes = quote and any(cell.lstrip().startswith(quote) for cell in later_cells)
    keeps_spaces = any(column.kind == "text" and not column.spelling.trim for column in loaded)
    if hides_quotes or keeps_spaces or not loaded:
        offer = ("To drop the space", {"delimiter": f"{head.delimiter} "})
        remedy = "If the space is part of the text, give `matches_header` `on_padded: pass`."
        yield remark("padded", "a space follows every delimiter", remedy=remedy, offers=[offer])

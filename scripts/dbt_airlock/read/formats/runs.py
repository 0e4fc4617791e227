"""Long runs of ordinary rows in a text file that is not regular as a whole. Python need not look at their cells."""

import re
from collections.abc import Iterator
from itertools import groupby

from dbt_airlock.read.body import SAMPLE_ROWS, Body
from dbt_airlock.read.formats.regular import row_pattern
from dbt_airlock.read.looks import Run
from dbt_airlock.read.table import MAX_RECORD_CHARACTERS

CHUNK_CHARACTERS = 1_000_000


def lines_and_runs(lines: Iterator[str], delimiter: str, body: Body) -> Iterator[str | Run]:
    """A run is only what it seems if a row ends just before it. The last rows of each stay lines, since they may be
    the last of the table, or its footer."""
    pattern, held_back = _row_or_line(delimiter, body), SAMPLE_ROWS + body.layout.footer_lines
    while chunk := _some_of(lines):
        text = "".join(chunk)
        if len(text) > MAX_RECORD_CHARACTERS or text.count("\r") > text.count("\r\n"):
            yield from chunk
            continue
        for is_ordinary, found in groupby(pattern.findall(text), key=lambda texts: not texts[1]):
            pieces = [row or line for row, line in found]
            if is_ordinary and len(pieces) > held_back:
                yield Run(pieces[:-held_back])
            yield from Run(pieces[-held_back:]).lines() if is_ordinary else pieces


def _some_of(lines: Iterator[str]) -> list[str]:
    chunk, size = [], 0
    for line in lines:
        chunk.append(line)
        size += len(line)
        if size > CHUNK_CHARACTERS:
            break
    return chunk


def _row_or_line(delimiter: str, body: Body) -> re.Pattern[str]:
    """An ordinary row has as many cells as the header, is not blank, and does not start like a row of the header."""
    mark = re.escape(delimiter)
    names = {name.strip().replace('"', '""') for row in body.header.rows for name in row.cells if name.strip()}
    header_start = rf'\ufeff|"?\s*(?:{"|".join(map(re.escape, names)) or "(?!)"})\s*"?{mark}'
    blank = rf'(?:[^\S\n]|["{mark}])*+\n'
    row = rf"(?!{header_start}|{blank}){row_pattern(delimiter, len(body.header.names))}\r?\n"
    return re.compile(rf"({row})|(.*\n|.+)")

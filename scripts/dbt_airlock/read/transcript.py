"""Rows that Python has read, copied to plain CSV files that DuckDB can read."""

import csv
import tempfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from dbt_airlock.read.header import Header
from dbt_airlock.read.looks import Row, Run, filled, reach
from dbt_airlock.read.table import MARKS, MAX_RECORD_CHARACTERS, Table, read_csv
from dbt_airlock.sql import literal

PIECE_CHARACTERS = 16_000_000
"""Where cells may hold line breaks, DuckDB can be sure of its place only by giving each thread a file of its own."""


def fits(row: Row, header: Header) -> bool:
    return len(row.cells) == len(header.names) and not filled(row.cells[reach(header.names) :])


def transcribe(
    header: Header, rows: Iterable[Row | Run], scratch: Path, with_marks: bool, delimiter: str = ","
) -> Table:
    """`delimiter` is that of any runs, which are copied as they are."""
    named, seen, folder = reach(header.names), set[str](), Path(tempfile.mkdtemp(dir=scratch))
    remaining, paths = iter(rows), []
    for number in count():
        paths.append(folder / f"{number}.csv")
        with paths[-1].open("w", encoding="utf-8", newline="") as file:
            writer, size = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL), 0
            for row in remaining:
                if isinstance(row, Run):
                    size += file.write(_numbered(row, delimiter))
                elif fits(row, header):
                    marks = "".join([MARKS[type(cell)] for cell in row.cells]) if with_marks else ""
                    seen.update(marks)
                    size += writer.writerow([row.line, "", marks, *row.cells[:named]])
                else:
                    size += writer.writerow([row.line, row.text.rstrip("\r\n"), "", *[""] * named])
                if size > PIECE_CHARACTERS:
                    break
            else:
                break
    columns = ["line", "misfit", "marks", *(f"c{position}" for position in range(named))]
    options = rf"header = false, delim = {literal(delimiter)}, new_line = '\n', parallel = false"
    source = read_csv(paths, columns, f"{options}, max_line_size = {5 * MAX_RECORD_CHARACTERS}")
    return Table(header, f"select * replace (cast(line as bigint) as line) from {source}", frozenset(seen))


def _numbered(run: Run, delimiter: str) -> str:
    start, ends = delimiter * 3, "\r\n"
    return "".join([f"{line}{start}{row.rstrip(ends)}\n" for line, row in zip(run.starts(), run.rows, strict=False)])

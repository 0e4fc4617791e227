"""Rows that Python has read, copied to a plain CSV file that DuckDB can read."""

import csv
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dbt_airlock.read.header import Header
from dbt_airlock.read.looks import Row, filled, reach
from dbt_airlock.read.table import MARKS, MAX_RECORD_CHARACTERS, Table, read_csv


def fits(row: Row, header: Header) -> bool:
    return len(row.cells) == len(header.names) and not filled(row.cells[reach(header.names) :])


def transcribe(header: Header, rows: Iterable[Row], scratch: Path, with_marks: bool) -> Table:
    named, seen = reach(header.names), set[str]()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=scratch, delete=False) as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for row in rows:
            if not fits(row, header):
                writer.writerow([row.line, row.text.rstrip("\r\n"), "", *[""] * named])
                continue
            marks = "".join([MARKS[type(cell)] for cell in row.cells]) if with_marks else ""
            seen.update(marks)
            writer.writerow([row.line, "", marks, *row.cells[:named]])
    columns = ["line", "misfit", "marks", *(f"c{position}" for position in range(named))]
    options = (
        rf"header = false, delim = ',', new_line = '\n', parallel = false, max_line_size = {5 * MAX_RECORD_CHARACTERS}"
    )
    query = f"select * replace (cast(line as bigint) as line) from {read_csv(Path(file.name), columns, options)}"
    return Table(header, query, frozenset(seen))

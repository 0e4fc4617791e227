"""A file of any format, as a query over its cells as text."""

import csv
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.intake.header import Header, Row, filled, reach

MAX_RECORD_CHARACTERS = 4_000_000


class StoredNumber(str):
    """A cell that its file holds as a number, so no decimal mark of the contract applies to it."""


@dataclass(frozen=True)
class Table:
    header: Header
    query: str
    """Gives `line`, `misfit` (the text of a row that does not fit the header), `stored_numbers`
    (a 0 or 1 for each cell) and the cells `c0`, `c1`, ..., empty ones as NULL."""
    notes: tuple[str, ...] = ()
    unnumbered: str | None = None
    """The query without `line`, where its rows are exactly the lines from the second on, none of them a header."""

    @property
    def positions(self) -> range:
        return range(reach(self.header.names))

    def count_rows(self) -> tuple[int, int, int | None]:
        """The rows that fit the header, those that do not, and the line of the first that does not."""
        with sql.connect() as connection:
            has_value = " or ".join(f"c{position} is not null" for position in self.positions)
            counts = f"count(*) filter ({has_value}), count(misfit), min(line) filter (misfit is not null)"
            return sql.first_row(connection, f"select {counts} from ({self.query})")

    def cell(self, position: int, point: str) -> str:
        """The cell at `position`, as it would be written with `point` for a decimal mark."""
        if point == ".":
            return f"c{position}"
        is_number = f"substr(stored_numbers, {position + 1}, 1) = '1'"
        return f"case when {is_number} then replace(c{position}, '.', ',') else c{position} end"


def read_csv(path: Path, columns: Iterable[str], options: str) -> str:
    """A `read_csv` call that leaves nothing to DuckDB's sniffer."""
    types = ", ".join(f"'{name}': 'varchar'" for name in columns)
    return (
        f"read_csv({sql.path_literal(path)}, columns = {{{types}}}, auto_detect = false, strict_mode = true, "
        f"""quote = '"', escape = '"', hive_partitioning = false, compression = 'none', {options})"""
    )


def transcribe(header: Header, rows: Iterable[Row], scratch: Path) -> str:
    """Write the rows below the header to a plain CSV file, and return a `Table.query` over it."""
    named, width = reach(header.names), len(header.names)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=scratch, delete=False) as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for line, cells, text in rows:
            if line <= header.line or not any(map(str.strip, cells)):
                continue
            if len(cells) != width or filled(cells[named:]):
                writer.writerow([line, text.rstrip("\r\n"), "", *[""] * named])
                continue
            stored = "".join("01"[type(cell) is StoredNumber] for cell in cells) if type(cells) is tuple else ""
            writer.writerow([line, "", stored, *cells[:named]])
    columns = ["line", "misfit", "stored_numbers", *(f"c{position}" for position in range(named))]
    options = (
        rf"header = false, delim = ',', new_line = '\n', parallel = false, max_line_size = {5 * MAX_RECORD_CHARACTERS}"
    )
    return f"select * replace (cast(line as bigint) as line) from {read_csv(Path(file.name), columns, options)}"

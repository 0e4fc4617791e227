"""A file of any format, as a query over its cells as text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.errors import Offer
from dbt_airlock.read.header import Header
from dbt_airlock.read.looks import BrokenCell, StoredNumber, StoredText, StoredTime, reach
from dbt_airlock.read.remarks import Remark

MAX_RECORD_CHARACTERS = 4_000_000


MARKS = {str: "-", StoredNumber: "n", StoredText: "t", StoredTime: "d", BrokenCell: "e"}


class Ending(StrEnum):
    """How a file of delimited text ends."""

    LINE_END = "line end"
    WHOLE_VALUE = "whole value"
    """With no line end, but in a value that cannot have been cut."""
    OPEN = "open"


@dataclass(frozen=True)
class Table:
    header: Header
    query: str
    """Gives `line`, `misfit` (the text of a row that does not fit the header), `marks` (one of MARKS for each cell)
    and the cells `c0`, `c1`, ..., empty ones as NULL."""
    marks: frozenset[str] = frozenset()
    """Those that occur."""
    findings: Sequence[Remark] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many lines the query leaves out, by reason."""
    misfit_cause: str = "misfit"
    questioned: Mapping[int, str] = field(default_factory=dict)
    """The lines that do not look like data, each with its cause."""
    mends: Mapping[int, Offer] = field(default_factory=dict)
    """For a line that may be part of the header or of a footer, the setting that would leave it out."""
    ending: Ending | None = None
    declared: Mapping[int, str] = field(default_factory=dict)
    """The type that the file gives a column."""
    unreadable: Mapping[int, str] = field(default_factory=dict)
    """Why a column cannot be read."""
    has_empty_text: bool = False
    spellings: Mapping[int, Mapping[str, int]] = field(default_factory=dict)
    """For a column that records name in several ways: each name, and its first line."""
    typed: Mapping[int, str] = field(default_factory=dict)
    """The columns whose every value the file holds just as its text would be read. The query gives them in the
    contract's type, as `t0`, `t1`, ... Each has here the sign of its zone, if it has one."""
    unnumbered: str | None = None
    """The query without `line`, where its rows are exactly the lines below the header, none of them a header."""
    size: int = 0
    """About how many bytes those have as text."""
    lines: int | None = None
    """How many they are, if blank ones may be among them."""

    @property
    def positions(self) -> range:
        return range(reach(self.header.names))

    def spelt(self, position: int) -> str:
        return " and ".join(f"{name!r} on line {line}" for name, line in self.spellings[position].items())

    def count_rows(self) -> tuple[int, int, int | None]:
        """The rows that fit the header, those that do not, and the line of the first that does not."""
        with sql.connect() as connection:
            has_value = " or ".join(f"c{position} is not null" for position in self.positions)
            fits = "misfit is null" if self.lines is None else has_value
            counts = f"count(*) filter ({fits}), count(misfit), min(line) filter (misfit is not null)"
            return sql.first_row(connection, f"select {counts} from ({self.query}) where not {self.is_questioned}")

    @property
    def is_questioned(self) -> str:
        return f"(line in ({', '.join(map(str, self.questioned))}))" if self.questioned else "false"

    def holds(self, position: int, kind: type[str]) -> str | None:
        """SQL for whether the cell at `position` is of this kind; None if no cell of the file is."""
        return f"substr(marks, {position + 1}, 1) = '{MARKS[kind]}'" if MARKS[kind] in self.marks else None

    def cell(self, position: int, point: str) -> str:
        """The cell at `position`, as it would be written with `point` for a decimal mark."""
        is_number = self.holds(position, StoredNumber)
        if point == "." or not is_number:
            return f"c{position}"
        return f"case when {is_number} then replace(c{position}, '.', ',') else c{position} end"


def read_csv(paths: Sequence[Path], columns: Iterable[str], options: str, quote: str = '"') -> str:
    """A `read_csv` call that leaves nothing to DuckDB's sniffer."""
    files, types = ", ".join(map(sql.path_literal, paths)), ", ".join(f"'{name}': 'varchar'" for name in columns)
    return (
        f"read_csv([{files}], columns = {{{types}}}, auto_detect = false, strict_mode = true, "
        f"quote = '{quote}', escape = '{quote}', hive_partitioning = false, compression = 'none', {options})"
    )

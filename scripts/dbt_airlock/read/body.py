"""The rows of a text file or a sheet that are data, and an account of all its other lines."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from dbt_airlock.read.header import Header, is_comment
from dbt_airlock.read.looks import Row, Run, filled
from dbt_airlock.read.remarks import Remark, remark
from dbt_airlock.settings.schema import Layout

SAMPLE_ROWS = 200
"""So many rows from each end of a table show what its rows are like."""
LINES_QUOTED = 3


@dataclass
class Body:
    header: Header
    layout: Layout
    count: int = 0
    first: list[Row] = field(default_factory=list)
    last: deque[Row] = field(default_factory=lambda: deque(maxlen=SAMPLE_ROWS))
    comments: list[Row] = field(default_factory=list)
    """The first of those below the header."""
    footer: deque[Row] = field(default_factory=deque)
    skipped: Counter[str] = field(default_factory=Counter)
    headers_again: list[int] = field(default_factory=list)
    """The lines that repeat a row of the header, in any order."""
    final: Row | None = None
    """The file's very last row, whatever it is."""

    @property
    def sample(self) -> list[Row]:
        return [*self.first, *self.last]

    @property
    def is_all_sampled(self) -> bool:
        return self.count == len(self.first) + len(self.last)

    def take(self, rows: Iterable[Row | Run]) -> Iterator[Row | Run]:
        """Those of a file's rows that are data. More of them follow a run than a sample and a footer need."""
        for row in rows:
            if isinstance(row, Run):
                while self.footer:
                    yield self.keep(self.footer.popleft())
                self.count += len(row.rows)
                yield row
                continue
            self.final = row
            if is_comment(row, self.layout):
                self.skipped["comment"] += 1
                if row.line > self.header.line and len(self.comments) < SAMPLE_ROWS:
                    self.comments.append(row)
            elif self._is_blank(row):
                self.skipped["blank"] += 1
            elif row.line > self.header.line:
                self.footer.append(row)
                if len(self.footer) > self.layout.footer_lines:
                    yield self.keep(self.footer.popleft())
        self.skipped.update(above_header=len(self.header.above), footer=len(self.footer))

    def keep(self, row: Row) -> Row:
        (self.first if len(self.first) < SAMPLE_ROWS else self.last).append(row)
        self.count += 1
        names = self._header_rows.get(row.cells[0].strip())
        if names and sorted(map(str.strip, row.cells)) in names:
            self.headers_again.append(row.line)
        return row

    @cached_property
    def _header_rows(self) -> dict[str, list[list[str]]]:
        """By each name in them."""
        rows = [sorted(map(str.strip, row.cells)) for row in self.header.rows if filled(row.cells) > 1]
        return {name: rows for names in rows for name in names}

    def _is_blank(self, row: Row) -> bool:
        """In a table of one column, `""` is how a row with no value is written."""
        if any(map(str.strip, row.cells)):
            return False
        return not (len(self.header.names) == len(row.cells) == 1 and row.text.strip() and row.line > self.header.line)

    def findings(self) -> Iterator[Remark]:
        for place, rows in (("above the header", self.header.above), ("in the footer", list(self.footer))):
            for row in rows[:LINES_QUOTED]:
                yield remark("skipped", f"line {row.line} is {place} and was skipped: {row.excerpt}", row.line)
            if more := rows[LINES_QUOTED:]:
                yield remark("skipped", f"lines {more[0].line} to {more[-1].line} were skipped too", more[0].line)
        if comments := self.skipped["comment"]:
            yield remark("skipped", f"{comments} comment {'line was' if comments == 1 else 'lines were'} skipped")

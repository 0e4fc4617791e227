"""Whether a row belongs to the table above it, or is a total, a count or a note."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial

from dbt_airlock import sql
from dbt_airlock.read import sums
from dbt_airlock.read.body import Body
from dbt_airlock.read.likeness import Usual
from dbt_airlock.read.looks import WORD, Row, amount, is_blank, look
from dbt_airlock.read.table import Table
from dbt_airlock.read.transcript import fits

MOST_FOOTER_ROWS = 12
MANY_ROWS = 10
"""After so many rows that are alike, less is needed to stand out."""


@dataclass(frozen=True)
class Footers:
    table: Table
    body: Body
    rows: Sequence[Row]
    """The sample, without rows that are known not to be data."""
    point: str

    def columns(self, rows: Sequence[Row]) -> list[Usual]:
        fitting = [row for row in rows if len(row.cells) == len(self.table.header.names)]
        return [Usual(fitting, position, self.point) for position in self.table.positions]

    def find(self) -> dict[int, str]:
        """The causes by line, from the highest row that is a total or a note, if those below it are no fuller."""
        rows, causes = self.rows, dict[int, str]()
        # Notes further up would hide what the rows are like.
        earlier = self.columns(rows[: max(len(rows) - MOST_FOOTER_ROWS, 2)])
        for start in range(len(rows) - 1, max(len(rows) - 1 - MOST_FOOTER_ROWS, 1), -1):
            row = rows[start]
            cause = self.cause_of(row, start)
            if not cause and start > 2 and is_sparse(rows[start - 1], earlier) and _is_note(row, earlier):
                cause = "note"
            if cause:
                causes = {later.line: causes.get(later.line, "note") for later in rows[start:]} | {row.line: cause}
            elif fits(row, self.table.header) and not is_sparse(row, earlier):
                break
        return causes

    def cause_of(self, row: Row, start: int) -> str | None:
        """Why a row that follows the first `start` of the sample is not one of them."""
        columns = self.columns(self.rows[:start])
        sum_of = None if self.body.is_all_sampled else partial(self._sum_above, start)
        count = self.body.count - (len(self.rows) - start)
        is_numbered = any(usual.is_counted_on_by(row.cell(usual.position)) for usual in columns)
        if not is_numbered and (sums.is_total(row, columns, sum_of) or _is_count(row, columns, count)):
            return "total"
        return "note" if _is_note(row, columns) else None

    def _sum_above(self, start: int, position: int) -> Decimal:
        below = (
            amount(row.cell(position), self.point) or 0 for row in self.rows[start:] if fits(row, self.table.header)
        )
        return self._sums.get(position, Decimal()) - sum(below)

    @cached_property
    def _sums(self) -> dict[int, Decimal]:
        """Of each column of numbers over the whole file, in one pass."""
        numeric = [usual for usual in self.columns(self.rows[:-1]) if usual.is_numeric]
        totals = ", ".join(f"coalesce(sum({_as_amount(usual)}), 0)" for usual in numeric) or "0"
        with sql.connect() as connection:
            found = sql.first_row(connection, f"select {totals} from ({self.table.query})")
        return dict(zip((usual.position for usual in numeric), found, strict=False))


def _as_amount(usual: Usual) -> str:
    """SQL for the rough reading that `amount` makes."""
    cell, point = f"c{usual.position}", "," if usual.has_decimal_commas else "."
    digits = f"replace(regexp_replace({cell}, '[^0-9{point}]', '', 'g'), ',', '.')"
    sign = f"case when regexp_matches({cell}, '[-(\u2212]') then -1 else 1 end"
    cleaned = f"{sign} * try_cast({digits} as decimal(28, 8))"
    return f"coalesce(try_cast({cell} as decimal(28, 8)), {cleaned})" if point == "." else cleaned


def is_sparse(row: Row, columns: Sequence[Usual]) -> bool:
    return any(usual.is_filled and is_blank(row.cell(usual.position)) for usual in columns)


def _is_count(row: Row, columns: Sequence[Usual], count: int) -> bool:
    """As in `TRAILER,25,`. Its first cell cannot be the count: that would be a row's own number."""
    cells = [(usual, cell) for usual in columns if not is_blank(cell := row.cell(usual.position))]
    labels = [(usual, cell) for usual, cell in cells if cell.lstrip("0") != str(count)]
    if len(cells) - len(labels) != 1 or len(labels) > 1 or row.cell(0).isdigit() or not is_sparse(row, columns):
        return False
    if any(usual.is_familiar(cell) or look(cell) != WORD for usual, cell in labels):
        return False
    return count >= MANY_ROWS or (count > 2 and any(usual.strangeness(cell) for usual, cell in labels))


def _is_note(row: Row, columns: Sequence[Usual]) -> bool:
    """It lacks values, and starts with something that its column never holds."""
    usual_places = [usual for usual in columns if usual.is_filled]
    gaps = sum(is_blank(row.cell(usual.position)) for usual in usual_places)
    first = next((usual for usual in columns if not is_blank(row.cell(usual.position))), None)
    if not first or len(first.rows) < 2:
        return False
    cell = row.cell(first.position)
    if len(columns) == 1:
        return first.is_foreign(cell) and first.strangeness(cell) > 1 and len(first.rows) > 2
    if not gaps:
        return False
    if 2 * gaps < len(usual_places):
        return first.position == 0 and len(first.rows) >= MANY_ROWS and first.strangeness(cell) >= sums.CONVINCING
    if first.is_typed:
        return first.is_foreign(cell)
    stands_apart = row.line - first.rows[-1].line > 1 and first.rows[-1].line - first.rows[-2].line == 1
    strangeness = first.strangeness(cell) + (stands_apart and not first.is_familiar(cell))
    return strangeness > 0 and strangeness + min(gaps, 2) >= sums.CONVINCING

"""Rows that fit a table's columns and are not its data, such as totals and notes; and data that a setting skips."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

from dbt_airlock import sql
from dbt_airlock.intake import sums
from dbt_airlock.intake.body import Body
from dbt_airlock.intake.finding import Finding, remark
from dbt_airlock.intake.likeness import Usual
from dbt_airlock.intake.looks import Row, amount, is_blank, look
from dbt_airlock.intake.table import Table
from dbt_airlock.intake.transcript import fits

MOST_FOOTER_ROWS = 12


def with_edges(table: Table, body: Body, point: str) -> Table:
    """The table with its skipped lines counted, and with the rows that are to be questioned."""
    subtotals = _subtotals(table, body, point)
    rows = [row for row in body.sample if row.line not in subtotals]
    footer = _footer(table, body, rows, point)
    fitting = {row.line for row in rows if fits(row, table.header)}
    return replace(
        table,
        skipped={reason: count for reason, count in body.skipped.items() if count},
        findings=[*table.findings, *body.findings(), *_skipped_data(table, body, rows, point)],
        questioned=dict.fromkeys(subtotals, "total") | {line: footer[line] for line in footer if line in fitting},
        footer=[] if subtotals else list(footer),
    )


def _columns(table: Table, rows: Sequence[Row], point: str) -> list[Usual]:
    fitting = [row for row in rows if len(row.cells) == len(table.header.names)]
    return [Usual(fitting, position, point) for position in table.positions]


def _footer(table: Table, body: Body, rows: Sequence[Row], point: str) -> dict[int, str]:
    """The last rows from the highest that is a total or a note, if those below it are no fuller than it."""
    causes: dict[int, str] = {}
    for start in range(len(rows) - 1, max(len(rows) - 1 - MOST_FOOTER_ROWS, 1), -1):
        row, columns = rows[start], _columns(table, rows[:start], point)
        # Notes further up would hide what the rows are like.
        earlier = _columns(table, rows[: max(start - MOST_FOOTER_ROWS, min(start, 2))], point)
        sum_of = None if body.is_all_sampled else partial(_sum_above, table, row.line, point)
        if sums.is_total(row, columns, sum_of):
            cause = "total"
        elif _is_note(row, columns) or (start > 2 and _is_sparse(rows[start - 1], earlier) and _is_note(row, earlier)):
            cause = "note"
        elif _is_sparse(row, earlier) or not fits(row, table.header):
            continue
        else:
            break
        causes = {later.line: causes.get(later.line, "note") for later in rows[start:]} | {row.line: cause}
    return causes


def _is_sparse(row: Row, columns: Sequence[Usual]) -> bool:
    return any(usual.is_filled and is_blank(row.cell(usual.position)) for usual in columns)


def _is_note(row: Row, columns: Sequence[Usual]) -> bool:
    """Mostly empty, and it starts with something that its column never holds."""
    usual_places = [usual for usual in columns if usual.is_filled]
    gaps = sum(is_blank(row.cell(usual.position)) for usual in usual_places)
    first = next((usual for usual in columns if not is_blank(row.cell(usual.position))), None)
    if not first or not gaps or 2 * gaps < len(usual_places) or len(first.rows) < 2:
        return False
    cell = row.cell(first.position)
    if first.is_typed:
        return first.is_foreign(cell)
    stands_apart = row.line - first.rows[-1].line > 1 and first.rows[-1].line - first.rows[-2].line == 1
    strangeness = first.strangeness(cell) + (stands_apart and not first.is_familiar(cell))
    return strangeness > 0 and strangeness + min(gaps, 2) >= sums.CONVINCING


def _sum_above(table: Table, line: int, point: str, position: int) -> Decimal:
    query = f"select c{position}, count(*) from ({table.query}) where line < {line} and c{position} <> '' group by 1"
    total = Decimal()
    with sql.connect() as connection:
        counted = connection.execute(query)
        while some := counted.fetchmany(10_000):
            total += sum(times * (amount(cell.strip(), point) or 0) for cell, times in some)
    return total


def _subtotals(table: Table, body: Body, point: str) -> dict[int, None]:
    width = len(table.positions)
    rows = [row for row in (body.sample if body.is_all_sampled else body.first) if fits(row, table.header)]
    pattern = sums.subtotal_pattern(rows, width, point)
    if pattern is None:
        return {}
    alike = " and ".join(f"coalesce(trim(c{position}) <> '', false) = {own}" for position, own in enumerate(pattern))
    with sql.connect() as connection:
        lines = connection.execute(f"select line from ({table.query}) where {alike} order by 1").fetchall()
    return dict.fromkeys(line for (line,) in lines)


def _skipped_data(table: Table, body: Body, rows: Sequence[Row], point: str) -> Iterator[Finding]:
    """A file may come without its usual footer, and a value may start as a comment does."""
    if not rows or not (body.footer or body.comments):
        return
    columns = _columns(table, rows, point)
    for row in list(body.footer)[:1]:
        sum_of = None if body.is_all_sampled else partial(_sum_above, table, row.line, point)
        if fits(row, table.header) and _is_like_data(row, columns) and not sums.is_total(row, columns, sum_of):
            message = f"line {row.line} is skipped by footer_lines, but looks like data: {row.excerpt}"
            offer = ("If it is data", {"footer_lines": len(body.footer) - 1})
            yield remark(
                "skipped_data",
                message,
                row.line,
                "If it is not, give `matches_header` `on_skipped_data: pass`.",
                [offer],
            )
    for row in body.comments:
        if fits(row, table.header) and _is_like_data(row, columns[1:]):
            message = f"line {row.line} is skipped as a comment, but looks like data: {row.excerpt}"
            remedy = "If it is data, have its first value quoted, or use `header_line` in place of `comment`. "
            yield remark(
                "skipped_data",
                message,
                row.line,
                remedy + "If it is not, give `matches_header` `on_skipped_data: pass`.",
            )
            return


def _is_like_data(row: Row, columns: Sequence[Usual]) -> bool:
    cells = [(usual, cell) for usual in columns if not is_blank(cell := row.cell(usual.position))]
    typed = [look(cell) in usual.looks for usual, cell in cells if usual.is_typed]
    words = [(usual, cell) for usual, cell in cells if not usual.is_typed]
    if _is_sparse(row, columns) or not all(typed):
        return False
    if len(typed) > 1 and cells[0][0].is_typed:
        return True
    is_plain = all(usual.strangeness(cell) < 2 and not re.match("(?i)total", cell) for usual, cell in words)
    return is_plain and (bool(typed) or any(usual.is_familiar(cell) for usual, cell in words))

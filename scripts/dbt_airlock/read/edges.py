"""Rows that fit a table's columns and are not its data, and the settings that would leave them out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dbt_airlock import sql
from dbt_airlock.errors import Offer
from dbt_airlock.read import sums
from dbt_airlock.read.body import Body
from dbt_airlock.read.footers import Footers
from dbt_airlock.read.looks import RULE, Row, filled, is_names
from dbt_airlock.read.skipped_data import skipped_data
from dbt_airlock.read.table import Table
from dbt_airlock.read.transcript import fits


def with_edges(table: Table, body: Body, point: str) -> Table:
    """The table with its skipped lines counted, and with the rows that are to be questioned."""
    subtotals = _subtotals(table, body, point)
    questioned = dict.fromkeys(body.headers_again, "misfit") | dict.fromkeys(subtotals, "total")
    rows = [row for row in body.sample if row.line not in questioned]
    footers = Footers(table, body, rows, point)
    footer = footers.find()
    questioned |= {row.line: footer[row.line] for row in rows if row.line in footer and fits(row, table.header)}

    mends: dict[int, Offer] = {}
    if footer and not subtotals:
        last_rows = "the last row is" if len(footer) == 1 else f"the last {len(footer)} rows are"
        count = body.layout.footer_lines + len(footer)
        mends = dict.fromkeys(footer, (f"If {last_rows} not data", {"footer_lines": count}))
    data = [row for row in rows if row.line not in footer]
    if len(data) > 1 and fits(data[0], table.header):
        first = data[0]
        may_not_be_data = body.is_all_sampled or _is_under_the_header(first, body)
        columns = footers.columns(data[1:]) if may_not_be_data else []
        if _is_under_the_header(first, body) and (_is_rule(first) or any(usual.is_numeric for usual in columns)):
            lines = [*(row.line for row in table.header.rows), first.line]
            mends[first.line] = f"If line {first.line} is part of the header", {"header_line": lines}
            questioned |= {first.line: "rule"} if _is_rule(first) else {}
        elif body.is_all_sampled and sums.is_total_on_top(first, columns):
            questioned[first.line] = "total"
    return replace(
        table,
        skipped={reason: count for reason, count in body.skipped.items() if count},
        findings=[*table.findings, *body.findings(), *skipped_data(footers)],
        questioned=questioned,
        mends=mends,
    )


def _is_under_the_header(row: Row, body: Body) -> bool:
    return body.header.line > 0 and row.line == body.header.line + 1 and is_names(row)


def _is_rule(row: Row) -> bool:
    """The dashes that a database's shell draws under the names."""
    return filled(row.cells) == len(row.cells) and all(re.fullmatch(RULE, cell.strip()) for cell in row.cells)


def _subtotals(table: Table, body: Body, point: str) -> Sequence[int]:
    rows = [row for row in (body.sample if body.is_all_sampled else body.first) if fits(row, table.header)]
    pattern = sums.subtotal_pattern(rows, len(table.positions), point)
    if pattern is None:
        return []
    alike = " and ".join(f"coalesce(trim(c{position}) <> '', false) = {own}" for position, own in enumerate(pattern))
    with sql.connect() as connection:
        lines = connection.execute(f"select line from ({table.query}) where {alike} order by 1").fetchall()
    return [line for (line,) in lines]

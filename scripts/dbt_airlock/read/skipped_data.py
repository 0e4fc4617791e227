"""Data that a setting skips. A file may come without its usual footer, and a value may start as a comment does."""

import re
from collections.abc import Iterator, Sequence

from dbt_airlock.read.footers import Footers, is_sparse
from dbt_airlock.read.likeness import Usual
from dbt_airlock.read.looks import Row, filled, is_blank, look
from dbt_airlock.read.remarks import Remark, remark
from dbt_airlock.read.transcript import fits

IF_IT_IS_NOT = "If it is not, give `matches_header` `on_skipped_data: pass`."


def skipped_data(footers: Footers) -> Iterator[Remark]:
    body, rows = footers.body, footers.rows
    if not body.footer and not body.comments:
        return
    columns = footers.columns(rows)
    for row in list(body.footer)[:1]:
        is_data = _starts_like_data(row, columns) or (fits(row, body.header) and _is_like_data(row, columns))
        if is_data and not footers.cause_of(row, len(rows)):
            message = f"line {row.line} is skipped by footer_lines, but looks like data: {row.excerpt}"
            offer = ("If it is data", {"footer_lines": len(body.footer) - 1})
            yield remark("skipped_data", message, row.line, IF_IT_IS_NOT, [offer])
    for row in body.comments:
        is_a_code = re.fullmatch(r"\S*\d", row.cell(0)[:100]) is not None
        if fits(row, body.header) and (is_a_code or _is_like_data(row, columns[1:])):
            message = f"line {row.line} is skipped as a comment, but looks like data: {row.excerpt}"
            remedy = "If it is data, have its first value quoted, or use `header_line` in place of `comment`."
            yield remark("skipped_data", message, row.line, f"{remedy} {IF_IT_IS_NOT}")
            return


def _starts_like_data(row: Row, columns: Sequence[Usual]) -> bool:
    """With an id or a date, and then more; or with only that, in a file that may have been cut there."""
    is_cut = len(row.cells) < len(columns) and not row.text.endswith(("\n", "\r"))
    return columns[0].is_typed and look(row.cell(0)) in columns[0].looks and (filled(row.cells) > 1 or is_cut)


def _is_like_data(row: Row, columns: Sequence[Usual]) -> bool:
    cells = [(usual, cell) for usual in columns if not is_blank(cell := row.cell(usual.position))]
    typed = [look(cell) in usual.looks for usual, cell in cells if usual.is_typed]
    words = [(usual, cell) for usual, cell in cells if not usual.is_typed]
    if not all(typed) or any(usual.strangeness(cell) > 1 or re.match("(?i)total", cell) for usual, cell in words):
        return False
    has_a_usual_word = any(usual.is_familiar(cell) for usual, cell in words)
    return has_a_usual_word or (bool(typed) and (not words or not is_sparse(row, columns)))

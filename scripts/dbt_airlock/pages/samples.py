"""Failing rows as the page quotes them: the bad cell and the reason, and then the rest of the row."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from dbt_airlock.explain.report import RuleResult
from dbt_airlock.pages.data import FailingRow
from dbt_airlock.pages.wording import NUMBER, cut, fault, place_of

MOST_CELLS = 30
MOST_BAD_CELLS = 6
RAGGED_LINE = "_raw_text"

Cell = tuple[str, str | None]


@dataclass(frozen=True)
class QuotedRow:
    bad: list[Cell]
    reason: str
    place: str
    cells: tuple[Cell, ...] = ()
    hidden: int = 0


def quoted_row(rule: RuleResult, failure: FailingRow) -> QuotedRow:
    row = json.loads(failure.row_json, parse_float=str)
    reason, place = fault(rule, failure), place_of(failure) or cut(failure.row_key or "")
    if rule.is_measured:
        # Its reason has the figure and its limits.
        return QuotedRow([], reason, place)
    # JSON drops a decimal's last zeros, which the reason quotes.
    if _are_one_number(str(row.get(failure.column_name)), str(failure.value)):
        row[failure.column_name] = failure.value
    cells = [("the whole line" if name == RAGGED_LINE else name, _text(value)) for name, value in row.items()]
    blamed = _blamed_columns(rule, failure, row)
    bad = [cell for name, cell in zip(row, cells, strict=True) if name.lower() in blamed]
    return QuotedRow(
        bad[:MOST_BAD_CELLS], reason, place, cells=tuple(cells[:MOST_CELLS]), hidden=max(len(cells) - MOST_CELLS, 0)
    )


def _blamed_columns(rule: RuleResult, failure: FailingRow, row: dict[str, Any]) -> set[str]:
    """Those that the failure names, or else those that the rule reads."""
    if RAGGED_LINE in row:
        return {RAGGED_LINE}
    names = [failure.column_name, *failure.column_name.split(", ")] if failure.column_name else rule.columns
    return {name.lower() for name in names}


def _are_one_number(first: str, second: str) -> bool:
    return bool(NUMBER.fullmatch(first) and NUMBER.fullmatch(second)) and Decimal(first) == Decimal(second)


def _text(value: Any) -> str | None:
    return None if value is None else cut(value if isinstance(value, str) else json.dumps(value))

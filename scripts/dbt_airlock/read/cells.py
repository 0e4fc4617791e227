"""SQL that turns a text cell into a value of its column's type: the one reader that every command uses."""

import re

from dbt_airlock.read import numbers, times
from dbt_airlock.read.contract import Column
from dbt_airlock.sql import let, literals, matches

NUMERIC = ("integer", "decimal", "double")
TEMPORAL = ("date", "timestamp")
ALWAYS = "true"
"""As `is_common`, for a column whose cells are all known to be."""


def trimmed(cell: str) -> str:
    return f"trim({cell}, ' ' || chr(9) || chr(10) || chr(13) || chr(160) || chr(8239))"


def is_present(cell: str, column: Column) -> str:
    """Whether a cell of a typed column holds something that ought to be read."""
    is_written = f"{trimmed(cell)} not in ({literals(['', *column.spelling.missing])})"
    sentinels = [word for word in column.spelling.missing if re.fullmatch(numbers.NUMBER, word, re.ASCII)]
    if not sentinels or column.kind not in NUMERIC:
        return is_written
    # -999 also stands for -999.0.
    number = f"try_cast({numbers.respelled(trimmed(cell), column.spelling)} as decimal(38, 15))"
    return f"({is_written} and ({number} in ({', '.join(sentinels)})) is not true)"


def is_common(cell: str, column: Column) -> str:
    """Whether a typed column's cell is empty, or so written that a plain cast reads it exactly."""
    if column.kind in NUMERIC:
        return f"coalesce({numbers.is_common(cell, column)}, true)"
    form = "true|false" if column.kind == "boolean" else times.common_form(column)
    return f"coalesce({matches(cell, form)}, true)" if form else f"{cell} is null"


def read_cell(cell: str, column: Column, common: str | None = None) -> str:
    """The cell's value; NULL if it is missing or does not parse. `common` is `is_common`, if already known."""
    if column.kind == "text":
        return _read_text(cell, column)
    missing = f"when not {is_present(cell, column)} then null" if column.spelling.missing else ""
    plain = f"when {common or is_common(cell, column)} then try_cast({cell} as {column.sql_type})"
    return f"case {missing} {plain} else {'null' if common == ALWAYS else _read_carefully(cell, column)} end"


def _read_carefully(cell: str, column: Column) -> str:
    if column.kind in NUMERIC:
        return numbers.read_number(trimmed(cell), column)
    if column.kind in TEMPORAL:
        return let("written", trimmed(cell), times.read_time("written", column))
    if column.kind == "time":
        return let("written", trimmed(cell), times.read_clock("written", column))
    return let(
        "word",
        f"lower({trimmed(cell)})",
        "case when word in ('true', 't', 'yes', 'y', '1') then true "
        "when word in ('false', 'f', 'no', 'n', '0') then false end",
    )


def _read_text(cell: str, column: Column) -> str:
    value = f"nullif({trimmed(cell)}, '')" if column.spelling.trim else cell
    if column.spelling.missing:
        return f"case when {trimmed(cell)} not in ({literals(column.spelling.missing)}) then {value} end"
    return value

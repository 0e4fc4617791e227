"""Trying a term on its column, so that no rule is written that could not run."""

import math
import re
from dataclasses import replace
from typing import Any

from dbt_airlock import sql
from dbt_airlock.contracts.standard import patterns
from dbt_airlock.contracts.standard.terms import Term
from dbt_airlock.read.cells import NUMERIC, read_cell
from dbt_airlock.read.contract import Column
from dbt_airlock.read.numbers import NUMBER


def fitted(term: Term, column: Column) -> Term | None:
    """The term with its value as a rule on this column takes it. None if the value means nothing there."""
    value, is_text = term.value, column.kind == "text"
    if term.name in ("required", "unique"):
        return term
    if term.name == "pattern":
        value = patterns.from_standard(value) if is_text and isinstance(value, str) else None
    elif term.name in ("minLength", "maxLength"):
        value = value if is_text and type(value) is int else None
    elif term.name == "values":
        # A missing value breaks no rule but `required`, so it need not be listed.
        listed = [each for each in value if each not in (None, "")] if isinstance(value, list) else []
        values = _read(listed, column)
        value = values if values and None not in values else None
    else:
        value = None if is_text or column.kind == "boolean" else _read([value], column)[0]
    return None if value is None else replace(term, value=value)


def _read(values: list[Any], column: Column) -> list[Any]:
    """As the column holds them, with None for one that it could not."""
    if column.kind == "text":
        # YAML has lost how a fraction or a boolean was spelt.
        return [str(value) if type(value) in (str, int) and "\0" not in str(value) else None for value in values]
    if column.kind in NUMERIC:
        return [_number(str(value)) for value in values]
    cells = "select unnest(cast(? as varchar[])) as cell"
    with sql.connect() as connection:
        rows = connection.execute(f"select {read_cell('cell', column)} from ({cells})", [list(map(str, values))])
        return [value if isinstance(value, bool | None) else _moment(value) for (value,) in rows.fetchall()]


def _number(text: str) -> float | None:
    """Of any precision: 0.5 is a fair limit for whole numbers."""
    if not re.fullmatch(NUMBER, text, re.ASCII) or not math.isfinite(float(text)):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _moment(value: object) -> str | None:
    """DuckDB gives text for one that is after the year 9999 in UTC."""
    return None if isinstance(value, str) else str(value)

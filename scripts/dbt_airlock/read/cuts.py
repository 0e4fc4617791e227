"""Whether a text file that lacks its last line end was cut off."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dbt_airlock.read.body import Body
from dbt_airlock.read.contract import Column
from dbt_airlock.read.looks import LONGEST_VALUE, Row, amount, is_blank
from dbt_airlock.read.remarks import remark
from dbt_airlock.read.table import Ending, Table
from dbt_airlock.read.transcript import fits

FEWEST_FOR_A_PATTERN = 3
FEWEST_FOR_A_LENGTH = 30
REMEDY = "Ask the sender for it again. If it is whole, add a line end to it."


def with_ending(table: Table, body: Body, last_column: Column | None) -> Table:
    """`last_column` is the contract's for the file's last, if that is loaded."""
    final, rows = body.final, body.sample
    if final is None or final.text.endswith(("\n", "\r")):
        return replace(table, ending=Ending.LINE_END)
    if not rows or rows[-1] is not final or final.line in table.mends:
        return replace(table, ending=Ending.OPEN)
    others = [row for row in rows[:-1] if fits(row, table.header)]
    is_quoted = bool(body.layout.quote) and final.text.endswith(body.layout.quote)
    if fits(final, table.header):
        cells = [row.cells[-1].strip() for row in others]
        sign = None if is_quoted else _sign_of_a_cut(final.cells[-1].strip(), cells, last_column or Column(""))
    else:
        is_short = len(final.cells) < len(table.header.names) and len(others) == len(rows) - 1
        sign = "has too few fields" if is_short else None
    if sign:
        message = f"the file seems cut off: it has no last line end, and line {final.line} {sign}: {final.excerpt}"
        cut = remark("cut_off", message, final.line, REMEDY)
        return replace(table, ending=Ending.WHOLE_VALUE, findings=[*table.findings, cut])
    is_whole = fits(final, table.header) and _is_whole(final, others, last_column, is_quoted)
    return replace(table, ending=Ending.WHOLE_VALUE if is_whole else Ending.OPEN)


def _sign_of_a_cut(last: str, cells: Sequence[str], column: Column) -> str | None:
    """In words, if the last cell is only the start of what all others are like."""
    missing, point = column.spelling.missing, column.spelling.point
    others = [cell for cell in cells if not is_blank(cell) and cell not in missing]
    if last in missing or last in cells or len(others) < 2 or len(last) > LONGEST_VALUE:
        return None
    if not last and len(others) < max(len(cells), FEWEST_FOR_A_PATTERN):
        return None
    is_numbers = all(amount(cell, point) is not None for cell in others)
    if is_numbers and any(_places(cell, point) for cell in others):
        places = _fixed_places(others, point)
        is_short = _places(last, point) < places and re.fullmatch(r"\W*[\d.,' ]*", last)
        return f"ends in a number with fewer than the {places} places of all others" if is_short else None
    if _is_shorter(last, others):
        return "ends in a value that is shorter than all others"
    is_category = len(others) > FEWEST_FOR_A_PATTERN and 2 * len(set(others)) <= len(others)
    if is_category and last[-1:].isalpha() and any(cell.startswith(last) and cell[len(last)] != " " for cell in others):
        return "ends in the start of a value that other rows have"
    return None


def _fixed_places(numbers: Sequence[str], point: str) -> int:
    """0 unless all have as many, and that is no chance: money has two, and a last zero shows a fixed format."""
    places = {_places(number, point) for number in numbers}
    is_format = places == {2} or len(numbers) >= FEWEST_FOR_A_LENGTH or any(number[-1] == "0" for number in numbers)
    return places.pop() if len(places) == 1 and is_format else 0


def _is_shorter(last: str, others: Sequence[str]) -> bool:
    shape, *other_shapes = set(map(_shape, others))
    is_pattern = shape.startswith("9") and len(set(shape)) > 1
    is_telling = len(others) >= (FEWEST_FOR_A_PATTERN if is_pattern else FEWEST_FOR_A_LENGTH)
    return not other_shapes and is_telling and len(shape) > max(2, len(last)) and shape.startswith(_shape(last))


def _places(cell: str, point: str) -> int:
    found = re.search(rf"[{point}](\d+)\D*$", cell)
    return len(found[1]) if found else 0


def _shape(cell: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", cell))


def _is_whole(final: Row, others: Sequence[Row], column: Column | None, is_quoted: bool) -> bool:
    """Whether no longer cell that starts like the last one could be another value of its column."""
    if column is None:
        return True
    if is_quoted:
        # Text may go on after a quote that is doubled.
        return column.kind != "text"
    last, spelling = final.cells[-1].strip(), column.spelling
    if column.kind == "decimal" and column.scale and not (spelling.negative or spelling.thousands_mark):
        full = re.compile(rf"-?\d+[{spelling.point}]\d{{{column.scale}}}")
        numbers = [cell for row in others if (cell := row.cells[-1].strip())]
        return bool(numbers) and all(map(full.fullmatch, [*numbers, last]))
    whole_forms = {"date": r"\d{4}-\d\d-\d\d", "boolean": "(?i)true|false|yes|no"}
    return column.kind in whole_forms and re.fullmatch(whole_forms[column.kind], last) is not None

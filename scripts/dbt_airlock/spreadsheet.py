"""CSV that a spreadsheet opens as it is meant, and in which it runs nothing."""

import csv
import io
import re
from collections.abc import Iterable

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d[\d.,]*([eE][+-]?\d+)?")


def as_sheet(rows: Iterable[Iterable[object]]) -> str:
    """The byte-order mark tells Excel that this is UTF-8. Quotes keep a semicolon from starting a new cell."""
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in rows)
    return "\ufeff" + out.getvalue()


def _inert(value: object) -> str:
    text = "" if value is None else str(value)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text

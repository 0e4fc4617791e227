"""Rows of text, and what their cells look like before any type is known."""

import io
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

MISSING_WORD = r"(?i)n/?a|n\.a\.|#n/a|nan|nat|null|none|nil|missing|unknown|\\N|-+|\?|\."
_MISSING = re.compile(MISSING_WORD)
VALUE_LIKE = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+%-]*")
AMOUNT = re.compile(r"(\(|[-\u2212+])?[$€£¥₹]?\s?(-)?(\d[\d.,'\s]*?)\s?[%$€£]?([-)])?", re.ASCII)
RULE = r"[-=]{2,}"
LONGEST_VALUE = 100
"""A longer cell is free text."""
CELLS_REMEMBERED = 10_000
BLANK, WORD, NUMBER = "", "word", "number"


class StoredNumber(str):
    """A cell that its file holds as a number, so no decimal mark of the contract applies to it."""


class StoredText(str):
    """A cell that its file holds as text, where it could have held a number or a null."""


class StoredTime(str):
    """A cell that its file holds as a date or time, so no format of the contract applies to it."""


class BrokenCell(str):
    """A cell that is no value of any type: a spreadsheet's error, or a number that it has rounded."""


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    text: str

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""

    @property
    def excerpt(self) -> str:
        return repr(self.text.rstrip()[:200])


class Run(NamedTuple):
    """Rows of delimited text that fit their header, each as it is written."""

    rows: Sequence[str]
    line: int = 0

    def starts(self) -> Iterator[int]:
        """The line of each row, and then the one after."""
        return accumulate((row.count("\n") for row in self.rows), initial=self.line)

    def lines(self) -> Iterator[str]:
        return io.StringIO("".join(self.rows), newline="")


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def reach(cells: Sequence[str]) -> int:
    """The width of a row without its empty trailing cells."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def is_value(cell: str) -> bool:
    return VALUE_LIKE.fullmatch(cell.strip()) is not None


def is_names(row: Row) -> bool:
    return not any(map(is_value, row.cells))


@lru_cache(maxsize=CELLS_REMEMBERED)
def is_blank(cell: str) -> bool:
    return not cell or _MISSING.fullmatch(cell) is not None


@lru_cache(maxsize=CELLS_REMEMBERED)
def amount(cell: str, point: str = ".") -> Decimal | None:
    """A rough reading, good enough to notice a sum. No value is ever loaded this way."""
    if cell.isascii() and cell.isdigit() and len(cell) <= LONGEST_VALUE:
        return Decimal(cell)
    found = len(cell) <= LONGEST_VALUE and AMOUNT.fullmatch(cell.replace("\u00a0", " ").replace("\u202f", " "))
    if not found:
        return None
    digits = re.sub(r"['\s]", "", found[3])
    for own_point, thousands in [(",", "."), (".", ",")] if point == "," else [(".", ","), (",", ".")]:
        if re.fullmatch(rf"(\d+|\d{{1,3}}([{thousands}]\d{{3}})+)([{own_point}]\d+)?", digits):
            size = Decimal(digits.replace(thousands, "").replace(own_point, "."))
            return -size if found[1] not in (None, "+") or found[2] or found[4] else size
    return None


@lru_cache(maxsize=CELLS_REMEMBERED)
def look(cell: str) -> str:
    """BLANK, NUMBER, WORD, or for a date, a code or an address its pattern, such as `9-9-9`."""
    if is_blank(cell):
        return BLANK
    if len(cell) > LONGEST_VALUE:
        return WORD
    if amount(cell) is not None or re.fullmatch(r"[-+]?[\d.]+[eE][-+]?\d+", cell):
        return NUMBER
    if cell.lower() in ("true", "false"):
        return "flag"
    if re.fullmatch(r"\S+@\S+", cell):
        return "a@a"
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell)) if re.search(r"\d", cell) else WORD

"""What a column's cells are like, and so whether another cell belongs among them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from dbt_airlock.read.looks import WORD, Row, amount, is_blank, look

ROWS_COMPARED = 50
NEARLY_ALL = 0.9


class Usual:
    """One column of some rows."""

    def __init__(self, rows: Sequence[Row], position: int, point: str) -> None:
        self.rows, self.position, self.point = rows, position, point
        cells = [row.cell(position) for row in rows[-ROWS_COMPARED:]]
        self.cells = [cell for cell in cells if not is_blank(cell)]
        self.is_filled = len(self.cells) >= NEARLY_ALL * len(cells)

    @cached_property
    def looks(self) -> set[str]:
        return set(map(look, set(self.cells)))

    @cached_property
    def is_numeric(self) -> bool:
        numbers = len(self.cells)
        for cell in self.cells:
            numbers -= amount(cell) is None
            if numbers < NEARLY_ALL * len(self.cells):
                return False
        return numbers > 0

    @property
    def is_typed(self) -> bool:
        """Numbers, dates or codes, and not free text."""
        return self.is_numeric or (0 < len(self.looks) <= min(2, len(self.cells) / 2) and WORD not in self.looks)

    @property
    def has_decimal_commas(self) -> bool:
        return self.point == "," or any(re.search(r",\d\d?\D*$", cell[-20:]) for cell in self.cells)

    @cached_property
    def amounts(self) -> list[Decimal]:
        """Of all the rows."""
        read = (amount(row.cell(self.position), self.point) for row in self.rows)
        return [number for number in read if number is not None]

    def is_familiar(self, cell: str) -> bool:
        if cell in self.cells or (look(cell) != WORD and look(cell) in self.looks):
            return True
        is_short_code = len(cell) <= 2 or cell.isupper()
        return is_short_code and {(len(seen), _case(seen)) for seen in self.cells} == {(len(cell), _case(cell))}

    def is_counted_on_by(self, cell: str) -> bool:
        """Whether the column numbers its rows, and this is the next number."""
        numbers = [int(own) for own in [*self.cells, cell] if re.fullmatch("[0-9]{1,18}", own)]
        is_all = len(numbers) == len(self.cells) + 1 > 3
        return is_all and numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    def is_foreign(self, cell: str) -> bool:
        """Words among numbers, dates or codes."""
        return self.is_typed and look(cell) not in self.looks and bool(re.search(r"[^\W\d]", cell))

    def strangeness(self, cell: str) -> int:
        """In how many ways a cell differs from all others."""
        if not self.cells or self.is_familiar(cell):
            return 0
        ways = [not any(map(trait, self.cells)) and trait(cell) for trait in (_has_digit, _has_punctuation)]
        ways.append(len(cell.split()) > max(len(seen.split()) for seen in self.cells))
        ways.append(len(cell) > 2 * max(map(len, self.cells)))
        ways.append(_case(cell) not in map(_case, self.cells))
        ways.append(2 * len(set(self.cells)) <= len(self.cells))
        return sum(ways)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _has_punctuation(cell: str) -> bool:
    return re.search(r"[:*©=<\[(]|^-", cell) is not None


def _case(cell: str) -> str:
    return "upper" if cell.isupper() else "capital" if cell[:1].isupper() else "lower"

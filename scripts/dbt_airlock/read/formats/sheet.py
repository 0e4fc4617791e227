"""One sheet of a workbook in any format: its values, and all else that decides what it shows."""

import datetime
import itertools
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.formats.packed import refuse_if_too_large
from dbt_airlock.read.looks import BrokenCell

MOST_UNPACKED_BYTES = 4_000_000_000
MOST_CELLS = 50_000_000

Value = str | float | bool | datetime.date | datetime.time | datetime.timedelta


class Range(NamedTuple):
    """Counted from 0, with both ends inside."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{cell_name(self.top, self.left)}:{cell_name(self.bottom, self.right)}"


@dataclass
class Sheet:
    title: str
    stored: Callable[[], Iterable[Sequence[Value]]] = tuple
    """Its rows from the first, as the library reads them."""
    height: int = 0
    width: int = 0
    formats: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and column, the number formats that change what a cell means."""
    corrections: dict[int, dict[int, Value]] = field(default_factory=dict)
    """By row and column, the values that the library does not give."""
    merged: list[Range] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    uncalculated: tuple[int, int] | None = None

    def reaches(self, row: int, column: int) -> None:
        """Note a cell with a value. The library sets memory aside for every cell above it and to its left."""
        self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
        if self.height * self.width > MOST_CELLS:
            raise UnreadableFile(
                f"sheet {self.title!r} reaches to {cell_name(self.height - 1, self.width - 1)}, "
                f"which is over the limit of {MOST_CELLS:,} cells",
                "Clear the stray cells, or ask the sender for CSV.",
            )

    def values(self) -> Iterator[list[Value]]:
        for row, stored in itertools.zip_longest(range(self.height), self.stored()):
            values = list(stored or ())
            for column, value in self.corrections.get(row, {}).items():
                values += [""] * (column + 1 - len(values))
                values[column] = value
            yield values


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def cell_name(row: int, column: int) -> str:
    return f"{column_name(column)}{row + 1}"


def checked_archive(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    refuse_if_too_large(sum(part.file_size for part in archive.infolist()), path, MOST_UNPACKED_BYTES)
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(f"{damaged} is damaged")
    return archive


def calamine_reader(path: Path) -> Callable[[str], Iterator[list[Value]]]:
    """For the rows of a sheet, by its title. The last sheet stays loaded, since its head is read before the rest."""

    @lru_cache(maxsize=1)
    def load(title: str) -> CalamineSheet:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return book.get_sheet_by_name(title, load_merged_cells=False)

    return lambda title: _rows_of(load(title))


def _rows_of(sheet: CalamineSheet) -> Iterator[list[Value]]:
    if sheet.start is None:
        return
    # It starts at the first row, but at the first column that holds something.
    margin: list[Value] = [""] * sheet.start[1]
    for row in sheet.iter_rows(preserve_errors=True):
        yield margin + [BrokenCell(value.value) if isinstance(value, CellError) else value for value in row]

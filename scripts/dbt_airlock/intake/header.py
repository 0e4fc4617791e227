"""Finding the header among a file's first rows, and matching it to a contract by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.intake.contract import Column

MAX_COLUMNS = 2000
HEAD_ROWS = 100
VALUE_LIKE = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+%-]*")


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    text: str


@dataclass(frozen=True)
class Header:
    line: int
    names: tuple[str, ...]
    """One for each cell of a whole row; '' where the column has no name."""
    above: tuple[Row, ...]
    is_padded: bool
    """A space follows every delimiter of the first rows, as in a file that was typed."""

    def label(self, position: int) -> str:
        return self.names[position] or f"(column {position + 1})"


def folded(name: str) -> str:
    """A name apart from its case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def squeezed(name: str) -> str:
    return re.sub(r"[ _]", "", folded(name))


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def reach(cells: Sequence[str]) -> int:
    """The width of a row without its empty trailing cells."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def known_names(rows: Sequence[Row], columns: Sequence[Column]) -> list[int]:
    """For each row, how many of the contract's column names it holds."""
    known = {squeezed(name) for column in columns for name in (column.name, *column.headers)}
    return [len(known.intersection(map(squeezed, row.cells))) for row in rows]


def find_header(head: Sequence[Row], columns: Sequence[Column], stated_line: int | None) -> Header:
    rows = [row for row in head if filled(row.cells)]
    if not rows:
        raise UnreadableFile("the file is empty", "Ask the sender for it again.")
    if stated_line is not None:
        index = _index_of_line(rows, stated_line)
    else:
        scores = known_names(rows, columns)
        index = scores.index(max(scores)) if max(scores) else _index_by_shape(rows)
        _refuse_data_above(rows[:index], rows[index], rows[index + 1 :])
    header = rows[index]
    names = [cell.strip() for cell in header.cells]
    if reach(names) > MAX_COLUMNS:
        raise UnreadableFile(
            f"the header has {reach(names)} columns, and the limit is {MAX_COLUMNS}",
            "Split the file, or check its delimiter.",
            header.line,
        )
    _refuse_repeats(names, header.line)
    later_cells = [cell for row in rows[index:] for cell in row.cells[1:] if cell]
    is_padded = bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)
    width = _row_width(names, rows[index + 1 :])
    return Header(header.line, tuple((names + [""] * width)[:width]), tuple(rows[:index]), is_padded)


def _index_of_line(rows: Sequence[Row], line: int) -> int:
    for index, row in enumerate(rows):
        if row.line == line:
            return index
    raise UnreadableFile(f"header_line is {line}, but no header starts there", "Correct that setting.")


def _index_by_shape(rows: Sequence[Row]) -> int:
    """With no names to go by: the first row as wide as the table, unless it reads as values."""
    usual = Counter(reach(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    wide = [i for i, row in enumerate(rows) if reach(row.cells) >= usual and 2 * filled(row.cells) > usual]
    if not wide:
        return 0
    first = wide[0]
    if not _is_names(rows[first]) and first and _is_names(rows[first - 1]):
        too_short_header = rows[first - 1]
        if filled(too_short_header.cells) > 1 and too_short_header.line + 1 == rows[first].line:
            return first - 1
    if usual <= 2:
        # A title or "Exported,2026-01-05" is as wide as such a table; only a blank line tells them apart.
        for index in wide[1:6]:
            after_blank = rows[index].line > rows[index - 1].line + 1
            rest_is_tight = rows[-1].line - rows[index].line == len(rows) - 1 - index
            values_follow = not all(map(_is_names, rows[index + 1 :]))
            is_unlike_others = not any(
                set(rows[index].cells) & set(row.cells) - {""} for row in rows if row is not rows[index]
            )
            if after_blank and rest_is_tight and values_follow and is_unlike_others and _is_names(rows[index]):
                return index
    return first


def _is_names(row: Row) -> bool:
    return not any(VALUE_LIKE.fullmatch(cell.strip()) for cell in row.cells)


def _refuse_data_above(above: Sequence[Row], header: Row, below: Sequence[Row]) -> None:
    def look(row: Row) -> list[bool]:
        return [bool(VALUE_LIKE.fullmatch(cell.strip())) for cell in row.cells]

    for row in above:
        # Export details are as wide as a narrow table, so there a row must also read like those below.
        is_like_the_rest = row.line + 1 == header.line and any(look(row)) and look(row) in map(look, below[:1])
        if is_like_the_rest or filled(row.cells) >= max(3, filled(header.cells) - 1):
            raise UnreadableFile(
                f"line {row.line} looks like data, but stands above the header on line {header.line}",
                f"If all above the header can be skipped, set `header_line: {header.line}`.",
                row.line,
            )


def _refuse_repeats(names: Sequence[str], line: int) -> None:
    counts = Counter(folded(name) for name in names if name)
    for name in names:
        if counts[folded(name)] > 1:
            raise UnreadableFile(
                f"the column name {name!r} is repeated in the header",
                "Ask the sender to give each column a name of its own.",
                line,
            )


def _row_width(names: Sequence[str], rows: Sequence[Row]) -> int:
    """Rows may end in more or fewer empty cells than the header, but only all alike: on a
    single row, an extra cell is the mark of an unquoted delimiter that shifted its values."""
    widths = {len(row.cells) for row in rows}
    named = reach(names)
    if len(widths) == 1 and min(widths) >= named and all(reach(row.cells) <= named for row in rows):
        return min(widths)
    return len(names)


def match_columns(header: Header, columns: Sequence[Column]) -> dict[str, int]:
    """The position in the file of each contract column that it has."""
    positions: dict[str, int] = {}
    for simplify in (folded, squeezed):
        taken = set(positions.values())
        free: dict[str, list[int]] = {}
        for position in range(reach(header.names)):
            if position not in taken:
                free.setdefault(simplify(header.label(position)), []).append(position)
        for column in columns:
            if column.name in positions:
                continue
            spellings = column.headers if simplify is folded else (*column.headers, column.name)
            hits = sorted(hit for name in spellings for hit in free.pop(simplify(name), []))
            if len(hits) > 1:
                raise UnreadableFile(
                    f"{' and '.join(repr(header.names[hit]) for hit in hits)} both name column {column.name}",
                    "Ask the sender which one counts, or give each its own column in the contract.",
                    header.line,
                )
            if hits:
                positions[column.name] = hits[0]
    return positions

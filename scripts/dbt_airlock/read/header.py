"""Finding the header among a file's first rows."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read import header_doubts
from dbt_airlock.read.contract import Column
from dbt_airlock.read.looks import RULE, BrokenCell, Row, filled, is_names, reach
from dbt_airlock.read.names import each_squeezed, folded, known_spellings, squeezed
from dbt_airlock.settings.schema import Layout

MAX_COLUMNS = 2000
HEAD_ROWS = 100
LONG_HEAD_ROWS = 2000


@dataclass(frozen=True)
class Header:
    line: int
    """Its last line; 0 if the file has no header in its rows."""
    names: tuple[str, ...]
    """One for each cell of a whole row; '' where the column has no name."""
    above: tuple[Row, ...] = ()
    rows: tuple[Row, ...] = ()
    """Its own, as they are written."""

    def __post_init__(self) -> None:
        if not any(self.names):
            raise UnreadableFile("the header holds no names", "Correct `header_line`.", self.line)
        if reach(self.names) > MAX_COLUMNS:
            raise UnreadableFile(
                f"the header has {reach(self.names)} columns, and the limit is {MAX_COLUMNS}",
                "Split the file, or check its delimiter.",
                self.line,
            )
        seen: dict[str, str] = {}
        for name in filter(None, self.names):
            if earlier := seen.get(folded(name)):
                also = "" if earlier == name else f", as {name!r}"
                cause = f"the column name {earlier!r} is repeated{' in the header' if self.line else ''}{also}"
                raise UnreadableFile(cause, "Ask the sender to give each column a name of its own.", self.line)
            seen[folded(name)] = name

    @property
    def labels(self) -> list[str]:
        return [name or unnamed(position) for position, name in enumerate(self.names[: reach(self.names)])]


def unnamed(position: int) -> str:
    return f"(column {position + 1})"


def is_comment(row: Row, layout: Layout) -> bool:
    if layout.comment is None or not row.text.startswith(layout.comment):
        return False
    return row.line not in layout.header_line and not (row.cells and isinstance(row.cells[0], BrokenCell))


def first_rows(rows: Iterable[Row], layout: Layout, count: int) -> Iterable[Row]:
    """Those that hold something, to well past a stated header."""
    telling = (row for row in rows if any(map(str.strip, row.cells)) and not is_comment(row, layout))
    return itertools.islice(telling, count + max(layout.header_line, default=0))


def shows_a_table(head: Sequence[Row], columns: Sequence[Column]) -> bool:
    """If not, these rows may all be a long preamble."""
    return any(filled(row.cells) > 2 for row in head) or any(known_names(head, columns))


def known_names(rows: Sequence[Row], columns: Sequence[Column]) -> list[int]:
    """For each row, how many of the contract's column names it holds."""
    known = known_spellings(columns)
    return [len(known.intersection(each_squeezed(row.cells))) if known else 0 for row in rows]


def find_header(rows: Sequence[Row], columns: Sequence[Column], layout: Layout) -> Header:
    """`rows` are the `first_rows`."""
    if not rows:
        raise UnreadableFile("the file is empty", "Ask the sender for it again.")
    if layout.has_no_header:
        return _by_position(rows, columns)
    if layout.header_line:
        first, last = (_index_of_line(rows, line) for line in (layout.header_line[0], layout.header_line[-1]))
    else:
        scores = known_names(rows, columns)
        first = last = scores.index(max(scores)) if max(scores) else _index_by_shape(rows)
        header_doubts.refuse_if_doubtful(rows, first, is_known=max(scores) > 0)
    names = _joined(rows[first : last + 1], columns)
    width = _row_width(names, rows[last + 1 :])
    return Header(
        rows[last].line, tuple((names + [""] * width)[:width]), tuple(rows[:first]), tuple(rows[first : last + 1])
    )


def _index_of_line(rows: Sequence[Row], line: int) -> int:
    for index, row in enumerate(rows):
        if row.line == line:
            return index
    raise UnreadableFile(f"header_line names line {line}, but no header starts there", "Correct that setting.")


def _by_position(rows: Sequence[Row], columns: Sequence[Column]) -> Header:
    if 2 * known_names(rows[:1], columns)[0] > len(columns):
        offer = ("If it is the header", {"header_line": rows[0].line})
        cause = f"header_line is 0, but line {rows[0].line} holds the names of the columns"
        raise UnreadableFile(cause, "", rows[0].line, [offer])
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    used = max(reach(row.cells) for row in rows if len(row.cells) == width)
    if columns and used > len(columns):
        raise UnreadableFile(
            f"the rows have {used} columns and the contract {len(columns)}, so they cannot be matched by position",
            "Ask the sender what has changed, and list every column in the contract, in the file's order.",
        )
    names = [column.headers[0] for column in columns] or [unnamed(position) for position in range(width)]
    return Header(0, tuple((names + [""] * width)[:width]))


def _joined(rows: Sequence[Row], columns: Sequence[Column]) -> list[str]:
    """The names in a header of one row or several. A name in an upper row spans the blanks to its right."""
    if len(rows) == 1:
        return [cell.strip() for cell in rows[0].cells]
    stacks: list[list[str]] = []
    for position in range(max(len(row.cells) for row in rows)):
        own = [row.cell(position) for row in rows]
        blanks = next((depth for depth, part in enumerate(own) if part), 0)
        stacks.append(stacks[-1][:blanks] + own[blanks:] if stacks else own)

    known = known_spellings(columns)
    uses = Counter(squeezed(part) for stack in stacks for part in set(stack))
    names = []
    for stack in stacks:
        whole = " ".join(dict.fromkeys(part for part in stack if part and not re.fullmatch(f"-|{RULE}", part)))
        # A contract may know a column by one row alone, as when the other gives units.
        parts = [part for part in stack if uses[squeezed(part)] == 1]
        names.append(next((name for name in (whole, *parts) if squeezed(name) in known), whole))
    return names


def _index_by_shape(rows: Sequence[Row]) -> int:
    """With no names to go by: the first row as wide as the table, unless it reads as values."""
    usual = Counter(reach(row.cells) for row in reversed(rows)).most_common(1)[0][0]
    wide = [i for i, row in enumerate(rows) if reach(row.cells) >= usual and 2 * filled(row.cells) > usual]
    if not wide:
        return 0
    first = wide[0]
    if not is_names(rows[first]) and first and is_names(rows[first - 1]):
        too_short_header = rows[first - 1]
        if filled(too_short_header.cells) > 1 and too_short_header.line + 1 == rows[first].line:
            return first - 1
    if usual <= 2:
        # A title or "Exported,2026-01-05" is as wide as such a table; only a blank line tells them apart.
        for index in wide[1:6]:
            after_blank = rows[index].line > rows[index - 1].line + 1
            rest_is_tight = rows[-1].line - rows[index].line == len(rows) - 1 - index
            values_follow = not all(map(is_names, rows[index + 1 :]))
            is_unlike_others = not any(
                set(rows[index].cells) & set(row.cells) - {""} for row in rows if row is not rows[index]
            )
            if after_blank and rest_is_tight and values_follow and is_unlike_others and is_names(rows[index]):
                return index
    return first


def _row_width(names: Sequence[str], rows: Sequence[Row]) -> int:
    """Rows may end in more or fewer empty cells than the header, but only all alike: on a
    single row, an extra cell is the mark of an unquoted delimiter that shifted its values."""
    widths = {len(row.cells) for row in rows}
    named = reach(names)
    if len(widths) == 1 and min(widths) >= named and all(reach(row.cells) <= named for row in rows):
        return min(widths)
    return len(names)

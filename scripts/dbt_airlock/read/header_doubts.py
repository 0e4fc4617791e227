"""Reasons not to take a row for the header unless `header_line` says so."""

import re
from collections.abc import Sequence

from dbt_airlock.errors import Offer, UnreadableFile
from dbt_airlock.read.looks import BLANK, NUMBER, WORD, Row, filled, is_names, is_value, look, reach
from dbt_airlock.read.names import folded

COMMENT_MARK = re.compile(r"#|//")
YEAR = re.compile(r"(19|20)\d\d")
ROWS_COMPARED = 30


def refuse_if_doubtful(rows: Sequence[Row], index: int, is_known: bool) -> None:
    """`is_known` tells that the row at `index` holds names of the contract."""
    above, header, below = rows[:index], rows[index], rows[index + 1 :]
    if not is_known or _has_repeats(header):
        _refuse_comment(header, below)
        _refuse_half_a_header(above, header, below)
    if not is_known:
        _refuse_preamble(header, below)
        _refuse_data(header, below[:ROWS_COMPARED])
    _refuse_data_above(above, header, below, is_known)


def _as_it_is(header: Row) -> Offer:
    return f"If line {header.line} is the header", {"header_line": header.line}


def _has_repeats(row: Row) -> bool:
    names = [folded(cell) for cell in row.cells if cell.strip()]
    return len(set(names)) < len(names)


def _skipping(comments: Sequence[Row], header: Row, below: Sequence[Row]) -> Offer:
    """`comment` is offered only if it would skip these lines and no row of the table."""
    mark = COMMENT_MARK.match(comments[0].text)
    if mark and all(row.text.startswith(mark[0]) for row in comments):
        rest = [header, *below]
        if not any(row.text.startswith(mark[0]) and len(row.cells) == len(header.cells) for row in rest):
            return f"If lines that start with {mark[0]} are comments", {"comment": mark[0]}
    return f"If all above line {header.line} can be skipped", {"header_line": header.line}


def _refuse_comment(header: Row, below: Sequence[Row]) -> None:
    if not COMMENT_MARK.match(header.text) or header.cell(0) == "#":
        return
    index = next((index for index, row in enumerate(below) if not COMMENT_MARK.match(row.text)), None)
    if index is not None and is_names(below[index]):
        offers = [_skipping([header, *below[:index]], below[index], below[index + 1 :]), _as_it_is(header)]
        raise UnreadableFile(f"line {header.line} looks like a comment: {header.excerpt}", "", header.line, offers)


def _refuse_half_a_header(above: Sequence[Row], header: Row, below: Sequence[Row]) -> None:
    lines = None
    if above and above[-1].line + 1 == header.line and is_names(header) and filled(above[-1].cells) > 1:
        fills_a_gap = any(cell.strip() and not header.cell(position) for position, cell in enumerate(above[-1].cells))
        if _has_repeats(header) or (
            fills_a_gap and all(look(cell.strip()) in (BLANK, WORD) for cell in above[-1].cells)
        ):
            lines = [above[-1].line, header.line]
    if not lines and len(below) > 1 and below[0].line == header.line + 1 and is_names(below[0]):
        heads_values = [
            position
            for position in range(len(below[0].cells))
            if look(below[0].cell(position)) == WORD and _looks(below[1:ROWS_COMPARED], position) == {NUMBER}
        ]
        words = sum(look(cell.strip()) != BLANK for cell in below[0].cells)
        if len(heads_values) >= min(2, max(words, 1)) and below[0].cells != header.cells:
            lines = [header.line, below[0].line]
    if lines:
        lines += _names_the_rest([*above, header, *below], lines)
        offers = [("If they all name the columns", {"header_line": lines}), _as_it_is(header)]
        cause = f"the header seems to take several rows, from line {lines[0]} to line {lines[-1]}"
        raise UnreadableFile(cause, "", lines[0], offers[:1] if _has_repeats(header) else offers)


def _names_the_rest(rows: Sequence[Row], lines: Sequence[int]) -> list[int]:
    """The next line, if it only names columns that these leave unnamed, as pandas writes an index."""
    named = {position for row in rows if row.line in lines for position in range(len(row.cells)) if row.cell(position)}
    return [row.line for row in rows if row.line == lines[-1] + 1 and not any(map(row.cell, named))]


def _refuse_preamble(header: Row, below: Sequence[Row]) -> None:
    """A wider table starts further down."""
    index = next((index for index, row in enumerate(below) if reach(row.cells) > reach(header.cells)), None)
    if not index or not is_names(below[index]):
        return
    rest = below[index + 1 :]
    if rest and 2 * sum(reach(row.cells) > reach(header.cells) and not is_names(row) for row in rest) > len(rest):
        start = below[index]
        offers = [_skipping([header, *below[:index]], start, rest), _as_it_is(header)]
        raise UnreadableFile(f"a wider table starts on line {start.line}: {start.excerpt}", "", start.line, offers)


def _looks(rows: Sequence[Row], position: int) -> set[str]:
    return {look(row.cell(position)) for row in rows} - {BLANK}


def _refuse_data(header: Row, below: Sequence[Row]) -> None:
    below = [row for row in below if row.cells != header.cells] or below
    if _numbers_its_columns(header) and not any(map(_numbers_its_columns, below)):
        return
    if sum(_likeness(header.cell(position), below, position) for position in range(len(header.cells))) > 0:
        cause = f"line {header.line} looks like data, and not like a header: {header.excerpt}"
        offers = [("If the file has no header", {"header_line": 0}), _as_it_is(header)]
        raise UnreadableFile(cause, "", header.line, offers)


def _numbers_its_columns(row: Row) -> bool:
    """As in `land,2020,2021` or `item,1,2,3,4`."""
    numbers = [int(cell) for cell in row.cells if re.fullmatch(r"\s*[0-9]{1,4}\s*", cell)]
    if len(numbers) > 1 and all(YEAR.fullmatch(str(number)) for number in numbers):
        return numbers in (sorted(set(numbers)), sorted(set(numbers), reverse=True))
    return len(numbers) > 3 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _likeness(cell: str, below: Sequence[Row], position: int) -> int:
    """1 if a cell is like the values under it, -1 if it is unlike them, and 0 if it says nothing."""
    own, looks = look(cell), _looks(below, position)
    if re.fullmatch(r"NA|N/A|NULL|NaN|\\N", cell) and looks and WORD not in looks:
        return 1
    if own == BLANK or not looks:
        return 0
    if YEAR.fullmatch(cell) and not any(YEAR.fullmatch(row.cell(position)) for row in below):
        return 0
    if own == WORD and WORD in looks:
        return int(any(row.cell(position) == cell for row in below))
    if own in looks:
        # A name such as region_code_2 has the pattern of a code, but not its length.
        return int(own == NUMBER or "@" in own or len(cell) <= 2 * max(len(row.cell(position)) for row in below))
    return 0 if WORD in looks else -1


def _refuse_data_above(above: Sequence[Row], header: Row, below: Sequence[Row], is_known: bool) -> None:
    if not above:
        return

    def values(row: Row) -> list[bool]:
        return list(map(is_value, row.cells))

    as_wide = [row for row in above if filled(row.cells) == filled(header.cells) > 1]
    words_below = {cell for row in below for cell in enumerate(row.cells) if look(cell[1].strip()) == WORD}
    alike = [row for row in above if any(values(row)) and values(row) in map(values, below[:1])]
    for row in above:
        # Export details are as wide as a narrow table, so there a row must also read like those below.
        is_like_the_rest = row in alike and (row.line + 1 == header.line or (len(alike) > 1 and not is_known))
        shares_a_word = (
            row in as_wide
            and row.line + 1 == header.line
            and not words_below.isdisjoint(cell for other in as_wide for cell in enumerate(other.cells))
        )
        if is_like_the_rest or shares_a_word or filled(row.cells) >= max(3, filled(header.cells) - 1):
            cause = f"line {row.line} looks like data, but stands above the header on line {header.line}"
            raise UnreadableFile(cause, "", row.line, [_skipping(above, header, below)])

"""JSON Lines, and a JSON array of records. Numbers keep their digits, and nested values become JSON text."""

import codecs
import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dbt_airlock import sql
from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats import json_lines, text
from dbt_airlock.read.header import MAX_COLUMNS, Header, unnamed
from dbt_airlock.read.looks import Row, StoredNumber, StoredText
from dbt_airlock.read.names import folded, squeezed
from dbt_airlock.read.table import MAX_RECORD_CHARACTERS, Table
from dbt_airlock.read.transcript import transcribe
from dbt_airlock.settings.schema import Layout

MOST_DOCUMENT_BYTES = 1_000_000_000
SPACE = re.compile(r"\s*")
AFTER_AN_ITEM = re.compile(r"\s*(,\s*|\]\s*\Z)")


class Record(NamedTuple):
    line: int
    """In an array, its number."""
    cells: dict[str, str] | None
    """None if it is no record."""
    text: str


class _Pairs(list[tuple[str, Any]]):
    """An object. A dict would lose one of two values under one key."""


class _Keys:
    """The keys of a file's records. Those that name one column are one, unless some record has two of them."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.own = {folded(name): column.name for column in columns for name in column.headers}
        self.known = {squeezed(name): column.name for column in columns for name in (column.name, *column.headers)}
        self.column_of: dict[str, str] = {}
        self.first_lines: dict[str, int] = {}
        self.kept_apart: set[str] = set()

    def add(self, record: Record) -> None:
        keys = record.cells or {}
        for key in keys:
            if key not in self.column_of:
                self.column_of[key] = self.own.get(folded(key)) or self.known.get(squeezed(key), squeezed(key))
                self.first_lines[key] = record.line
        columns = [self.column_of[key] for key in keys]
        if len(set(columns)) < len(columns):
            self.kept_apart.update(column for column, count in Counter(columns).items() if count > 1)

    def by_column(self) -> list[dict[str, int]]:
        """Each column's keys, with the line on which each is first seen."""
        groups: dict[tuple[str, str], dict[str, int]] = {}
        for key, column in self.column_of.items():
            groups.setdefault((column, key if column in self.kept_apart else ""), {})[key] = self.first_lines[key]
        return list(groups.values())


DECODER = json.JSONDecoder(
    object_pairs_hook=_Pairs, parse_float=StoredNumber, parse_int=StoredNumber, parse_constant=StoredNumber
)


def open_records(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    text.refuse_if_it_would_garble(path, layout.encoding)
    keys = _Keys(columns)
    if not _is_by_line(path, layout):
        return _table_of(lambda: _in_document(path, layout), keys, columns, scratch)
    with sql.connect() as connection:
        if codecs.lookup(layout.encoding).name == "utf-8" and (quick := json_lines.scanned(connection, path)):
            table = _table_of(lambda: _on_lines(quick.for_python()), keys, columns, scratch)
            table = replace(table, has_empty_text=table.has_empty_text or quick.has_empty_text)
            if json_lines.can_be_fields([list(keys.column_of)]) and len(keys.column_of) <= MAX_COLUMNS:
                return quick.with_the_rest(table, keys.by_column())
    lines = partial(text.lines_of, path, layout.encoding)
    return _table_of(lambda: _on_lines(enumerate(lines(), start=1)), _Keys(columns), columns, scratch)


def _table_of(records: Callable[[], Iterator[Record]], keys: _Keys, columns: Sequence[Column], scratch: Path) -> Table:
    """The records are read twice, the first time for their keys."""
    first, blank, has_empty_text = None, 0, False
    for record in records():
        if not record.text.strip():
            blank += 1
            continue
        first = first or record
        keys.add(record)
        has_empty_text |= any(type(cell) is StoredText and not cell for cell in (record.cells or {}).values())
        if len(keys.column_of) > MAX_COLUMNS:
            break
    groups = keys.by_column()
    if first and not groups:
        cause = f"the file holds no JSON records with names and values. It starts with {first.text.strip()[:80]!r}"
        raise UnreadableFile(cause, "Ask the sender for JSON Lines, or for one array of records.", first.line)
    leading = [next(iter(group)) for group in groups]
    names = [key.strip() or unnamed(position) for position, key in enumerate(leading)]
    header = Header(0, tuple(names or [column.headers[0] for column in columns] or [unnamed(0)]))
    renamed = {key: lead for lead, group in zip(leading, groups, strict=True) for key in group if key != lead}
    rows = (
        Row(line, [] if cells is None else _in_order(cells, leading, renamed), written)
        for line, cells, written in records()
        if written.strip()
    )
    return replace(
        transcribe(header, rows, scratch, with_marks=True),
        misfit_cause="no_record",
        skipped={"blank": blank} if blank else {},
        has_empty_text=has_empty_text,
        spellings={position: group for position, group in enumerate(groups) if len(group) > 1},
    )


def _in_order(cells: dict[str, str], keys: Sequence[str], renamed: dict[str, str]) -> list[str]:
    if renamed:
        cells = {renamed.get(key, key): cell for key, cell in cells.items()}
    return [cells.get(key, "") for key in keys]


def _is_by_line(path: Path, layout: Layout) -> bool:
    start = list(itertools.islice(filter(str.strip, text.lines_of(path, layout.encoding)), 2))
    if not start:
        raise UnreadableFile("the file is empty", "Ask the sender for it again.")
    may_be = path.suffix.lower() != ".json" or (len(start) > 1 and _on_one_line(1, start[0]).cells is not None)
    return may_be and not re.match(r"\s*\[\s*(\{|\]|$)", start[0])


def _on_lines(lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    for number, line in lines:
        if len(line) > MAX_RECORD_CHARACTERS:
            raise text.too_long(number)
        yield _on_one_line(number, line.removeprefix("\ufeff"))


def _in_document(path: Path, layout: Layout) -> Iterator[Record]:
    if path.stat().st_size > MOST_DOCUMENT_BYTES:
        cause = f"the JSON document is over the limit of {MOST_DOCUMENT_BYTES // 10**6:,} MB"
        raise UnreadableFile(cause, "Ask the sender for JSON Lines, which have no limit.")
    document = "".join(text.lines_of(path, layout.encoding))
    try:
        items = _items(document) if re.match(r"\s*\[", document) else _inside(DECODER.decode(document), layout)
        for number, (item, written) in enumerate(items, start=1):
            if len(written) > MAX_RECORD_CHARACTERS:
                raise text.too_long(number)
            yield Record(number, _cells(item), written)
    except json.JSONDecodeError as error:
        cause = f"the JSON is broken or cut off on line {error.lineno}, at character {error.colno} ({error.msg})"
        raise UnreadableFile(cause, "Ask the sender for it again.", error.lineno) from None


def _on_one_line(number: int, line: str) -> Record:
    try:
        return Record(number, _cells(DECODER.decode(line)), line)
    except (ValueError, RecursionError):
        return Record(number, None, line)


def _items(array: str) -> Iterator[tuple[Any, str]]:
    """One at a time, with its text: as objects, all would take ten times the memory."""
    if re.fullmatch(r"\s*\[\s*\]\s*", array):
        return
    place = array.index("[") + 1
    while True:
        start = SPACE.match(array, place).end()  # type: ignore[union-attr]
        item, end = DECODER.raw_decode(array, start)
        yield item, array[start:end]
        after = AFTER_AN_ITEM.match(array, end)
        if not after:
            raise json.JSONDecodeError("Expecting ',' or a last ']'", array, end)
        if after[1].startswith("]"):
            return
        place = after.end()


def _inside(document: Any, layout: Layout) -> list[tuple[Any, str]]:
    """The records of a document that is no array."""
    members = dict(document) if isinstance(document, _Pairs) else {}
    if len(members) < len(document if members else ()):
        raise UnreadableFile("the JSON object has a key twice", "Ask the sender which one counts.")
    members |= {
        f"{key}.{inner}": value for key, outer in members.items() if type(outer) is _Pairs for inner, value in outer
    }
    lists = [key for key, value in members.items() if type(value) is list]
    if layout.sheet in lists:
        return [(item, _as_json(item)) for item in members[layout.sheet]]
    if not any(isinstance(value, list) for value in members.values()):
        return [(document, _as_json(document))]
    with_records = [key for key in lists if all(isinstance(item, _Pairs) for item in members[key])]
    offers = [(f"If the rows are under {key!r}", {"sheet": key}) for key in with_records[:3]]
    remedy = "Ask the sender for an array of records. If it is a single record, save it on one line as .jsonl."
    raise UnreadableFile("the file is one JSON object, and not an array of records", remedy, offers=offers)


def _cells(item: Any) -> dict[str, str] | None:
    if not isinstance(item, _Pairs):
        return None
    cells = {key: _cell(value) for key, value in item}
    is_text = not re.search("[\0\ud800-\udfff]", "".join([*cells, *cells.values()]))
    return cells if len(cells) == len(item) and is_text else None


def _cell(value: Any) -> str:
    if value is None or isinstance(value, StoredNumber):
        return value or ""
    if isinstance(value, bool):
        return _as_json(value)
    return StoredText(value if isinstance(value, str) else _as_json(value))


def _as_json(value: Any) -> str:
    if isinstance(value, _Pairs):
        return "{" + ",".join(f"{_as_json(key)}:{_as_json(inner)}" for key, inner in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_as_json, value)) + "]"
    return value if isinstance(value, StoredNumber) else json.dumps(value, ensure_ascii=False)

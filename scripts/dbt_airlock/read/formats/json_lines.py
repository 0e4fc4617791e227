"""The quick way with JSON Lines: DuckDB reads each line that it would write back just as it is.

That proves that it changes no digit and forgives no fault. Any other line is left to records.py.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.read.looks import StoredNumber, StoredText
from dbt_airlock.read.table import MARKS, MAX_RECORD_CHARACTERS, Table, read_csv

FEWEST_BYTES = 200_000
MOST_SHAPES = 10_000
IS_PLAIN = r"""
    case
        when not starts_with(text, '{') or contains(text, '\u') then false
        -- DuckDB takes nan and inf in any case, where Python is strict.
        when case
            when contains(lower(text), 'nan') or contains(lower(text), 'inf')
                then regexp_matches(replace(replace(text, ' ', ''), ':NaN', ''), '(?i)[:,\[]\s*-?(nan|inf)')
        end then false
        when cast(try(json(text)) as varchar) = text then true
        else coalesce(replace(cast(try(json(text)) as varchar), ' ', '') = replace(text, ' ', ''), false)
    end"""
HAS_EMPTY_TEXT = """case when contains(text, '""') then regexp_matches(text, '": *""') else false end"""


@dataclass(frozen=True)
class JsonLines:
    connection: sql.Connection
    source: str
    size: int
    are_all_plain: bool
    has_empty_text: bool

    def for_python(self) -> Iterator[tuple[int, str]]:
        """With their numbers, the lines that are not plain, and the first line with each list of keys."""
        found = self.connection.execute("select line, coalesce(text, '') from chosen order by line")
        while lines := found.fetchmany(1000):
            yield from lines

    def with_the_rest(self, chosen: Table, keys: Sequence[Mapping[str, int]]) -> Table:
        """`chosen` is what Python made of its lines, and `keys` are those of each of its columns."""
        shape = sql.literal(json.dumps({key: "json" for group in keys for key in group}, ensure_ascii=False))
        values = [f"coalesce({', '.join(f'record.{sql.identifier(key)}' for key in group)})" for group in keys]
        texts = ", ".join(f"cast({value} as varchar) as v{position}" for position, value in enumerate(values))
        marks = ", ".join(_mark(f"v{position}") for position in range(len(keys)))
        cells = ", ".join(f"{_cell(f'v{position}')} as c{position}" for position in range(len(keys)))

        def rows(lines: str, carried: str = "") -> str:
            return f"""
                select {carried} cast(null as varchar) as misfit, concat({marks}) as marks, {cells}
                from (select {carried} {texts} from (select *, json_transform(text, {shape}) as record from {lines}))"""

        table = replace(chosen, marks=frozenset(MARKS[kind] for kind in (str, StoredNumber, StoredText)))
        if self.are_all_plain:
            return replace(
                table, query=rows(_numbered(self.source), "line,"), unnumbered=rows(self.source), size=self.size
            )
        plain = f"(from {_numbered(self.source)} where {IS_PLAIN})"
        others = f"from ({rows(plain, 'line,')}) where line not in (select line from ({chosen.query}))"
        return replace(table, query=f"from ({others} union all {chosen.query}) order by line")


def scanned(connection: sql.Connection, path: Path) -> JsonLines | None:
    """None if the file is small, or DuckDB cannot be trusted with it."""
    size = path.stat().st_size
    if size < FEWEST_BYTES:
        return None
    # DuckDB forgives a delimiter at the end of a line, as JSON does a tab. Any other tab is an error here.
    options = f"header = false, delim = chr(9), max_line_size = {min(size + 2, MAX_RECORD_CHARACTERS // 2)}"
    source = read_csv([path], ["text"], options, quote="")
    keys = f"case when {IS_PLAIN} then json_keys(text) end"
    try:
        query = f"select {keys}, bool_or({HAS_EMPTY_TEXT}) from {source} group by 1 limit {MOST_SHAPES}"
        shapes = connection.execute(query).fetchall()
        lists = [names for names, _ in shapes if names is not None]
        if len(shapes) == MOST_SHAPES or not can_be_fields(lists):
            return None
        chosen = f"select line, text from (select *, {keys} as keys from {_numbered(source)}) " + (
            "limit 1" if len(shapes) == 1 else "qualify keys is null or line = min(line) over (partition by keys)"
        )
        connection.execute(f"create table chosen as {chosen}")
    except duckdb.InvalidInputException:  # such as mixed line ends, or bytes that are not UTF-8
        return None
    if connection.execute("from chosen where contains(text, chr(0)) or text = chr(26) limit 1").fetchall():
        return None
    has_empty_text = any(is_found for names, is_found in shapes if names is not None)
    return JsonLines(connection, source, size, len(lists) == len(shapes), has_empty_text)


def can_be_fields(lists: Sequence[Sequence[str]]) -> bool:
    """A struct has no field twice, in any case, and none without a name."""
    names = {name for names in lists for name in names}
    are_distinct = len(set(map(str.lower, names))) == len(names) and all(len({*each}) == len(each) for each in lists)
    return bool(names) and "" not in names and are_distinct


def _numbered(source: str) -> str:
    return f"(select row_number() over () as line, text from {source})"


def _mark(value: str) -> str:
    return f"""case
        when {value} is null or {value} in ('true', 'false') then '{MARKS[str]}'
        when {value} < '#' or {value} >= '[' then '{MARKS[StoredText]}'
        else '{MARKS[StoredNumber]}' end"""


def _cell(value: str) -> str:
    return rf"""case
        when not starts_with({value}, '"') then {value}
        when contains({value}, '\') then {value} ->> '$'
        when {value} <> '""' then {value}[2:-2] end"""

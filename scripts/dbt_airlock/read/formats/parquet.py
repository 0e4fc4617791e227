"""Parquet, with the types, nulls and rows that it declares."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.read.cells import TEMPORAL
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats.arrow_schema import ArrowType, arrow_types
from dbt_airlock.read.header import Header, unnamed
from dbt_airlock.read.looks import StoredNumber, StoredText, StoredTime
from dbt_airlock.read.names import match_columns
from dbt_airlock.read.numbers import DOUBLE_DIGITS
from dbt_airlock.read.table import MARKS, Table

MOST_DECIMAL_DIGITS = 38
MOST_INTEGER_BITS = 64
INT96 = 'STRUCT(date DATE, "time" TIME_NS)'
BYTES_A_CELL = 6
INTEGERS = "U?(TINY|SMALL|BIG)INT|U?INTEGER"
ZONED = "TIMESTAMP WITH TIME ZONE"
CAST_FROM = {
    **dict.fromkeys(("integer", "double"), f"{INTEGERS}|DOUBLE"),
    "decimal": rf"{INTEGERS}|DOUBLE|DECIMAL\(\d+,\d+\)",
    "boolean": "BOOLEAN",
    "date": "DATE|TIMESTAMP(_S|_MS|_NS)?",
    "timestamp": f"DATE|TIMESTAMP(_S|_MS|_NS)?|{ZONED}",
}
CONTRACT_TYPES = {
    re.escape(INT96): "timestamp",
    "UBIGINT": "decimal(20,0)",
    INTEGERS: "integer",
    "FLOAT|DOUBLE": "double",
    "BOOLEAN": "boolean",
    "DATE": "date",
    r"TIMESTAMP[\w ]*": "timestamp",
    "TIME(_NS)?": "time",
}


def open_parquet(path: Path, columns: Sequence[Column]) -> Table:
    """The query gives times with zones in the connection's own, which must be UTC."""
    # A writer's statistics leave NaN out, and may be wrong.
    with sql.connect() as connection, sql.without_statistics(connection):
        source = _source(connection, path)
        types = [row[1] for row in connection.execute(f"describe select * from {source}").fetchall()]
        names, unreadable, durations, zones = [], {}, {}, []
        in_arrow = _arrow_types(connection, path)
        for position, (name, digits, is_binary) in enumerate(_top_columns(connection, path)):
            names.append(name.strip() or unnamed(position))
            arrow = in_arrow.get(name, ArrowType())
            zones.append(arrow.zone)
            if digits > MOST_DECIMAL_DIGITS:
                unreadable[position] = f"a decimal of {digits} digits, and the limit is {MOST_DECIMAL_DIGITS}"
            elif arrow.integer_bits > MOST_INTEGER_BITS:
                unreadable[position] = f"made of {arrow.integer_bits}-bit integers, for which Parquet has no type"
            elif is_binary and not _is_text(connection, source, position):
                unreadable[position] = "binary, and not UTF-8 text"
            elif types[position] == "INTERVAL":
                durations[position] = _interval_as_text(f"#{position + 1}")
            elif arrow.duration_places is not None and types[position] == "BIGINT":
                durations[position] = _in_seconds(f"#{position + 1}", arrow.duration_places)
            elif arrow.duration_places is not None and "BIGINT" in types[position]:
                unreadable[position] = "nested, and holds durations whose unit would be lost"
        texts = [durations.get(at) or _as_text(f"#{at + 1}", stored) for at, stored in enumerate(types)]
        texts = ["cast(null as varchar)" if position in unreadable else text for position, text in enumerate(texts)]
        read = [f"#{position + 1}" for position in range(len(types)) if position not in unreadable]
        header = Header(0, tuple(names))
        positions = match_columns(header.labels, columns)
        for at in [positions[column.name] for column in columns if column.kind == "date" and column.name in positions]:
            if zones[at]:
                texts[at] = _on_local_clock(texts[at], zones[at])
                read.append(texts[at])
        tests = {
            place: (column, test)
            for column in columns
            if (place := positions.get(column.name)) is not None and place not in {*durations, *unreadable}
            if (test := _is_exact(f"#{place + 1}", types[place], column))
        }
        empty = [f"{texts[position]} = ''" for position, stored in enumerate(types) if stored == "VARCHAR"]
        # Damage inside the file must show here, where it fails this file alone.
        checks = [f"max(hash({', '.join(read) or 1}))", "count(*)", f"bool_or({' or '.join(empty) or 'false'})"]
        checks += [test for _, test in tests.values()]
        _, rows, has_empty_text, *are_exact = sql.first_row(connection, f"select {', '.join(checks)} from {source}")

    typed = {at: tests[at][0] for at in compress(tests, are_exact)}
    declared = {position: _contract_type(stored) for position, stored in enumerate(types) if stored != '"NULL"'}
    marks = [
        _mark(text, "double" if position in durations else declared.get(position, "text"))
        for position, text in enumerate(texts)
    ]
    cells = [f"nullif({text}, '') as c{position}" for position, text in enumerate(texts)]
    cells += [f"cast(#{at + 1} as {column.sql_type}) as t{at}" for at, column in typed.items()]
    selected = f"cast(null as varchar) as misfit, concat({', '.join(marks)}) as marks, {', '.join(cells)} from {source}"
    return Table(
        header,
        f"select row_number() over () as line, {selected}",
        marks=frozenset(MARKS[kind] for kind in (StoredNumber, StoredText, StoredTime)),
        declared=declared | dict.fromkeys([*unreadable, *durations], "text"),
        unreadable=unreadable,
        has_empty_text=bool(has_empty_text),
        typed={at: "Z" * (types[at] == ZONED) for at in typed},
        unnumbered=f"select {selected}",
        size=rows * len(types) * BYTES_A_CELL,
    )


def _is_exact(value: str, stored: str, column: Column) -> str | None:
    """An aggregate for whether a cast gives each value just as reading its text would. None if it may not."""
    if not re.fullmatch(CAST_FROM.get(column.kind, ""), stored) or column.spelling.missing or column.spelling.time_zone:
        return None
    tests = ["true"]
    if stored != column.sql_type.upper():
        tests.append(f"count({value}) = count_if(try(cast({value} as {column.sql_type}) = {value}))")
    if column.kind in TEMPORAL:
        tests.append(f"isfinite(min({value})) and isfinite(max({value}))")
        tests.append(f"year(min({value})) >= 1000 and year(max({value})) <= 9999")
    elif "double" in (stored.lower(), column.kind):
        most = "'inf'::double" if stored.lower() == column.kind else f"1e{DOUBLE_DIGITS - column.scale}"
        tests.append(f"min({value}) > -({most}) and max({value}) < {most}")
    return f"count({value}) = 0 or ({' and '.join(tests)})"


def _source(connection: sql.Connection, path: Path) -> str:
    """DuckDB cuts INT96 timestamps to the microsecond, unless it reads them as a day and a time."""
    plain = f"read_parquet({sql.path_literal(path)}, hive_partitioning = false, binary_as_string = true)"
    exact = plain.removesuffix(")") + ", int96_as = 'struct')"
    described = connection.execute(f"describe select * from {exact}").fetchall()
    old = [f"cast(#{number} as varchar)" for number, row in enumerate(described, start=1) if INT96 in row[1]]
    is_finer = rf"select bool_or(regexp_matches(concat({', '.join(old)}), ':\d\d\.\d{{7}}')) from {exact}"
    return exact if old and sql.first_row(connection, is_finer)[0] else plain


def _top_columns(connection: sql.Connection, path: Path) -> Iterator[tuple[str, int, bool]]:
    """Each one's name as written, the digits of its widest decimal, and whether it holds bytes of no stated type."""
    is_binary = "type like '%BYTE_ARRAY' and converted_type is null and logical_type is null"
    query = f"select name, num_children, precision, {is_binary} from parquet_schema({sql.path_literal(path)})"
    parts = iter(connection.execute(query).fetchall()[1:])
    for column in parts:
        tree, waiting = [column], column[1] or 0
        while waiting:
            tree.append(next(parts))
            waiting += (tree[-1][1] or 0) - 1
        yield column[0], max(part[2] or 0 for part in tree), any(part[3] for part in tree)


def _arrow_types(connection: sql.Connection, path: Path) -> dict[str, ArrowType]:
    query = f"select value from parquet_kv_metadata({sql.path_literal(path)}) where key = 'ARROW:schema'"
    schemas = connection.execute(query).fetchall()
    return arrow_types(schemas[0][0]) if schemas else {}


def _on_local_clock(text: str, zone: str) -> str:
    """Parquet keeps a zoned time in UTC, where it may be another day. Nanoseconds are left as they are, to fail."""
    instant = f"cast({text} as timestamptz)"
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", zone):
        sign, hours, minutes = offset.groups("0")
        clock = f"timezone('UTC', {instant}) {sign} to_minutes({60 * int(hours) + int(minutes)})"
    else:
        clock = f"timezone({sql.literal(zone)}, {instant})"
    return rf"case when regexp_matches({text}, '\.\d{{7}}') then {text} else cast({clock} as varchar) end"


def _in_seconds(count: str, places: int) -> str:
    """Such as `1.5 s`. With its unit in the text, no contract can take it for a count of something else."""
    seconds = f"cast(cast({count} as decimal(19, 0)) * {10**-places:.9f} as varchar)"
    return f"rtrim(rtrim({seconds}, '0'), '.') || ' s'"


def _interval_as_text(column: str) -> str:
    """A month has no one length in seconds."""
    has_months = f"year({column}) <> 0 or month({column}) <> 0"
    return f"case when {has_months} then cast({column} as varchar) else {_in_seconds(f'epoch_us({column})', 6)} end"


def _is_text(connection: sql.Connection, source: str, position: int) -> bool:
    try:
        connection.execute(f"select max(hash(#{position + 1})) from {source}").fetchall()
    except duckdb.InvalidInputException:
        return False
    return True


def _contract_type(stored: str) -> str:
    if re.fullmatch(r"DECIMAL\(\d+,\d+\)", stored):
        return stored.lower()
    return next((name for form, name in CONTRACT_TYPES.items() if re.fullmatch(form, stored)), "text")


def _as_text(column: str, stored: str) -> str:
    if stored == INT96:
        return f"({column}).date || ' ' || ({column}).time"
    if stored.endswith("]") or stored.startswith(("STRUCT", "MAP", "VARIANT")):
        return f"cast(to_json({column}) as varchar)"
    if stored.startswith(("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ")):
        return f"replace(cast({column} as varchar), '+00', 'Z')"
    return f"cast({column} as varchar)"


def _mark(text: str, declared: str) -> str:
    if declared == "text":
        return f"case when {text} is null then '{MARKS[str]}' else '{MARKS[StoredText]}' end"
    is_number = declared.startswith(("integer", "double", "decimal"))
    return f"'{MARKS[StoredNumber if is_number else str if declared == 'boolean' else StoredTime]}'"

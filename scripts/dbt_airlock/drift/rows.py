"""Rows added, removed and changed, by key, between two files or two delivered versions."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.delivery import verify
from dbt_airlock.disk import replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.cells import NUMERIC, TEMPORAL, is_present, read_cell
from dbt_airlock.read.contract import Column
from dbt_airlock.read.given_files import GivenFiles, Reading
from dbt_airlock.read.names import folded
from dbt_airlock.read.survey import Source, Survey, survey
from dbt_airlock.spreadsheet import as_sheet
from dbt_airlock.words import counted

Keep = Callable[[str, Sequence[str], Mapping[str, str], str], None]
SHOWN_CHANGES = 20
HEADER = ["change", "key", "column", "old", "new"]
WITH_ROWS = """
    select change, key, name, was, now, case when change = 'removed' then old_rows.whole else new_rows.whole end
    from changes
    left join old_rows on old_place = old_rows.rowid
    left join new_rows on new_place = new_rows.rowid
    order by changes.rowid"""


@dataclass(frozen=True)
class Sides:
    """The tables `old_rows` and `new_rows`, whose columns v0, v1 and so on are the `shared` ones.

    Their column `whole` has all of a row's values as text, by name.
    """

    connection: sql.Connection
    shared: Sequence[str]
    unshared: Sequence[str]
    default_key: Sequence[str] = ()


def diff_rows(old: Path, new: Path, reading: Reading, key: Sequence[str], out: Path | None) -> dict[str, Any]:
    """By table. Each change is listed in `out`, if that is given."""
    if old.is_dir() != new.is_dir():
        raise AirlockError("--rows compares two files or two versions' folders, not one of each")
    if out and any(out.resolve().is_relative_to(side.resolve()) for side in (old, new)):
        raise AirlockError("--out would change what is compared. Give it another name.")
    tables, listed = {}, []
    with sql.connect() as connection:
        kept = partial(_keep, connection, with_whole=out is not None)
        pairs = _versions(connection, kept, old, new) if old.is_dir() else _files(connection, kept, old, new, reading)
        for name, sides in pairs:
            tables[name] = _compare(sides, _key_of(sides, key, name))
            listed += [(name, *row) for row in connection.execute(WITH_ROWS).fetchall()] if out else []
    used = {folded(name) for found in tables.values() for name in found["key"]}
    if key and not any(folded(part) in used for text in key for part in (text, *text.split(","))):
        raise AirlockError(f"no table has the --key {' '.join(key)}.")
    if out:
        replace_text(out, as_sheet(_with_whole_rows(listed)))
    return tables


def _with_whole_rows(listed: Sequence[tuple[Any, ...]]) -> Iterator[Sequence[object]]:
    """The two sides may spell a column's name differently."""
    names, own = dict[str, str](), ["table", *HEADER]
    folds = {name: folded(name) for name in dict.fromkeys(name for *_, row in listed for name in row)}
    for spelling, fold in folds.items():
        names.setdefault(fold, spelling)
    yield [*own, *(f"row.{name}" if name.lower() in own else name for name in names.values())]
    for *change, row in listed:
        values = {folds[name]: value for name, value in row.items()}
        yield [*change, *map(values.get, names)]


def describe_rows(tables: Mapping[str, Any]) -> str:
    lines = []
    for name, found in tables.items():
        counts = ", ".join(f"{found[change]:,} {change}" for change in ("removed", "changed"))
        lines.append(f"{name}: {counted(found['added'], 'row')} added, {counts} and {found['same']:,} the same.")
        lines += [f"  {column} changed in {counted(rows, 'row')}" for column, rows in found["columns"].items()]
        lines += [f"  {column} is on one side only, and was not compared" for column in found["not_compared"]]
        for each in found["first"]:
            values = f": {each['column']} {each['old']!r} -> {each['new']!r}" if each["column"] else ""
            lines.append(f"  {each['change']:<8} {each['key']}{values}")
    return "\n".join(lines)


def _versions(connection: sql.Connection, keep: Keep, old: Path, new: Path) -> Iterator[tuple[str, Sides]]:
    folders = {"old": verify.resolve(old), "new": verify.resolve(new)}
    for folder in folders.values():
        if faults := verify.faults(folder):
            raise AirlockError(f"{folder} is damaged: {faults[0]}")
    tables = {
        side: {table["name"]: table for table in verify.read_manifest(folder)["tables"]}
        for side, folder in folders.items()
    }
    for name, table in (tables["old"] | tables["new"]).items():
        was, now = (
            {each["name"]: each["type"] for each in tables[side].get(name, table)["columns"]} for side in folders
        )
        shared = [column for column in now if column in was]
        cells = [
            sql.identifier(column)
            if _are_comparable(was[column], now[column])
            else f"{sql.identifier(column)}::varchar"
            for column in shared
        ]
        for side in folders:
            holder = side if name in tables[side] else next(other for other in folders if other != side)
            rows = verify.rows_in(folders[holder] / f"{name}.parquet")
            whole = {column: f"{sql.identifier(column)}::varchar" for column in (was if side == "old" else now)}
            keep(side, cells, whole, f"{rows} where {holder == side}")
        yield name, Sides(connection, shared, sorted(was.keys() ^ now.keys()), table["order_by"])


def _are_comparable(was: str, now: str) -> bool:
    return was == now or {was.partition("(")[0], now.partition("(")[0]} <= set(NUMERIC)


def _files(
    connection: sql.Connection, keep: Keep, old: Path, new: Path, reading: Reading
) -> Iterator[tuple[str, Sides]]:
    """Values are compared as `init` would type them, so 1.5 is 1.50. One that does not parse is compared as written."""
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch:
        files = GivenFiles.at([old, new], reading, Path(scratch))
        if len(files.exports) > 2:
            raise AirlockError("diff compares two tables, and an archive holds several. Pick one with --members.")
        tables = [files.open(export, ()) for export in files.exports]
        labels = [{folded(table.header.labels[at]): at for at in table.positions} for table in tables]
        shared = [name for name in labels[1] if name in labels[0]]
        names = [tables[1].header.labels[labels[1][name]] for name in shared]
        sources = [
            Source(export.name, table, {own[name]: n for n, name in enumerate(shared)}, reading.spelling_of(export))
            for export, table, own in zip(files.exports, tables, labels, strict=True)
        ]
        if not shared:
            raise AirlockError("the two files have no column in common")
        types = list(map(_common_type, *(survey([source], dict(enumerate(names))) for source in sources)))
        for side, source in zip(("old", "new"), sources, strict=True):
            _, misfits, first = source.table.count_rows()
            if misfits:
                raise AirlockError(f"{source.name}: line {first} does not fit the header, so its row has no key")
            cells = [_as_compared(source, at, types[number]) for at, number in source.numbering.items()]
            has_value = " or ".join(f"c{position} is not null" for position in source.table.positions)
            whole = {source.table.header.labels[at]: f"c{at}" for at in source.table.positions}
            keep(side, cells, whole, f"({source.table.query}) where {has_value}")
        every = [table.header.labels[at] for table in tables for at in table.positions]
        unshared = [label for label in every if folded(label) not in shared]
        yield new.name, Sides(connection, names, unshared)


def _common_type(was: Survey, now: Survey) -> str:
    kinds = {was.kind, now.kind}
    if was.type == now.type or not (was.present and now.present):
        return was.type if was.present else now.type
    if kinds <= {"integer", "decimal"}:
        return f"decimal(38,{max(Column('', each.type).scale for each in (was, now))})"
    return "double" if kinds <= set(NUMERIC) else "timestamp" if kinds <= set(TEMPORAL) else "text"


def _as_compared(source: Source, position: int, data_type: str) -> str:
    column = Column("", data_type, spelling=source.spelling)
    text = source.table.cell(position, source.spelling.point if column.kind in NUMERIC else ".")
    if column.kind == "text":
        return read_cell(text, column)
    return f"coalesce(cast({read_cell(text, column)} as varchar), case when {is_present(text, column)} then {text} end)"


def _keep(
    connection: sql.Connection, side: str, cells: Sequence[str], whole: Mapping[str, str], source: str, with_whole: bool
) -> None:
    named = [f"{cell} as v{number}" for number, cell in enumerate(cells)]
    named += [f"map([{sql.literals(whole)}], [{', '.join(whole.values())}]) as whole"] * with_whole
    connection.execute(
        f"create or replace table {side}_rows as select {', '.join(named)}, true as is_here from {source}"
    )


def _key_of(sides: Sides, given: Sequence[str], table: str) -> list[int]:
    places = {folded(name): number for number, name in enumerate(sides.shared)}
    key = [part for text in given for part in ([text] if folded(text) in places else text.split(","))]
    if not key or not all(folded(name) in places for name in key):
        usable = sides.default_key and all(folded(name) in places for name in sides.default_key)
        if not usable or (key and any(folded(name) in places for name in key)):
            raise AirlockError(f"--key must name columns of {table}. Both sides have: {', '.join(sides.shared)}.")
        key = list(sides.default_key)
    return [places[folded(name)] for name in key]


def _compare(sides: Sides, key: Sequence[int]) -> dict[str, Any]:
    connection, names = sides.connection, sides.shared

    def key_text(*aliases: str) -> str:
        cells = {at: ", ".join(f"{alias}.v{at}::varchar" for alias in aliases) for at in key}
        return " || ', ' || ".join(f"{sql.literal(names[at] + '=')} || coalesce({cells[at]}, 'null')" for at in key)

    for side in ("old", "new"):
        repeated = f"select {key_text('own')} from {side}_rows as own group by all having count(*) > 1 order by 1"
        for (text,) in connection.execute(f"{repeated} limit 1").fetchall():
            raise AirlockError(f"the {side} side has several rows with {text}. Give a --key that tells rows apart.")
    joined = " and ".join(f"was.v{at} is not distinct from now.v{at}" for at in key)
    cells = [
        f"case when was.v{at} is distinct from now.v{at} then "
        f"{{'name': {sql.literal(name)}, 'was': was.v{at}::varchar, 'now': now.v{at}::varchar}} end"
        for at, name in enumerate(names)
    ]
    connection.execute(f"""
        create or replace table changes as
        with paired as (
            select
                case when was.is_here is null then 'added' when now.is_here is null then 'removed' else 'changed' end
                    as change,
                {key_text("now", "was")} as key,
                case
                    when was.is_here and now.is_here
                        then list_filter([{", ".join(cells)}], lambda cell: cell is not null)
                    else [null]
                end as cells,
                was.rowid as old_place,
                now.rowid as new_place
            from old_rows as was full join new_rows as now on {joined}
        )
        select change, key, cell.name, cell.was, cell.now, old_place, new_place
        from (select change, key, old_place, new_place, unnest(cells) as cell from paired)
        order by length(key), key, cell.name""")
    counts = dict(connection.execute("select change, count(distinct key) from changes group by 1").fetchall())
    by_column = "select name, count(*) from changes where name is not null group by 1 order by 2 desc, 1"
    (rows_now,) = sql.first_row(connection, "select count(*) from new_rows")
    first = connection.execute(f"select change, key, name, was, now from changes limit {SHOWN_CHANGES}").fetchall()
    return {
        "key": [names[at] for at in key],
        **{change: counts.get(change, 0) for change in ("added", "removed", "changed")},
        "same": rows_now - counts.get("added", 0) - counts.get("changed", 0),
        "columns": dict(connection.execute(by_column).fetchall()),
        "not_compared": list(sides.unshared),
        "first": [dict(zip(HEADER, row, strict=True)) for row in first],
    }

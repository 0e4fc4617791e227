"""Loading a seed: its table, and beside it `__files`, `__findings` and `__cells` (what did not parse)."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.disk import sha256_of
from dbt_airlock.errors import AirlockError, UnreadableFile
from dbt_airlock.intake.causes import CAUSES, noun_of
from dbt_airlock.intake.contract import Contract, Spelling
from dbt_airlock.intake.findings import FINDINGS_COLUMNS, Finding, header_findings, layout_findings
from dbt_airlock.intake.formats import open_table
from dbt_airlock.intake.header import match_columns
from dbt_airlock.intake.locate import Export
from dbt_airlock.intake.survey import Survey, survey_table
from dbt_airlock.intake.table import Table
from dbt_airlock.intake.typed_rows import (
    LINE_DIGITS,
    ODD_CELLS_TYPE,
    offset_flag,
    typed_rows,
    zoneless_columns,
)

FILE_OF_ROW = f"left(_row_id, -{LINE_DIGITS + 1})"
LINE_OF_ROW = f"cast(right(_row_id, {LINE_DIGITS}) as bigint)"


@dataclass(frozen=True)
class Seed:
    schema: str
    """Quoted, with its database."""
    name: str
    contract: Contract
    contract_path: str
    origin: str
    """Where the files came from: `seed`, `files` or `airlock_files`."""

    def table(self, suffix: str = "") -> str:
        return f"{self.schema}.{sql.identifier(self.name + suffix)}"


@dataclass(frozen=True)
class Opened:
    export: Export
    table: Table
    positions: Mapping[str, int]


def load(connection: sql.Connection, seed: Seed, exports: Sequence[Export]) -> int:
    """Replace the seed's tables, inside the caller's transaction. Returns the number of rows."""
    _create_table(connection, seed)
    findings: list[Finding] = []
    opened: list[Opened] = []
    files = []
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch:
        for export in exports:
            before = _state(export.path)
            rows, checksum = 0, sha256_of(export.path)
            try:
                table = open_table(export.path, seed.contract.layout, seed.contract.columns, Path(scratch))
                positions = match_columns(table.header, seed.contract.columns)
            except UnreadableFile as fault:
                findings.append(Finding(export.name, "unreadable_file", fault.cause, fault.remedy, line=fault.line))
            else:
                query = typed_rows(export.name, table, seed.contract, positions)
                (rows,) = sql.first_row(connection, f"insert into {seed.table()} by name {query}")
                opened.append(Opened(export, table, positions))
                if not rows:
                    remedy = "Ask the sender whether the export failed."
                    findings.append(Finding(export.name, "no_rows", "the file has a header but no rows", remedy))
            if _state(export.path) != before:
                raise AirlockError(f"{export.name} changed while it was being read. Build again.")
            files.append((export.name, seed.origin, checksum, rows))
        findings += _shape_findings(seed, opened)
    _move_odd_cells(connection, seed)
    findings += _cell_findings(connection, seed)
    findings += _zone_findings(connection, seed)
    for column in ["_airlock_odd", *map(offset_flag, zoneless_columns(seed.contract))]:
        connection.execute(f"alter table {seed.table()} drop column {column}")
    _store(connection, seed.table("__findings"), FINDINGS_COLUMNS, findings)
    _store(
        connection,
        seed.table("__files"),
        "file varchar, origin varchar, sha256 varchar, row_count bigint",
        files,
    )
    return sum(rows for *_, rows in files)


def _state(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _store(connection: sql.Connection, table: str, columns: str, rows: Sequence[Sequence[str | int | None]]) -> None:
    connection.execute(f"create or replace table {table} ({columns})")
    sql.insert_rows(connection, table, rows)


def _create_table(connection: sql.Connection, seed: Seed) -> None:
    columns = [f"{sql.identifier(column.name)} {column.sql_type}" for column in seed.contract.columns]
    columns += ["_row_id varchar", "_batch varchar", f"_airlock_odd {ODD_CELLS_TYPE}"]
    columns += [f"{offset_flag(column)} boolean" for column in zoneless_columns(seed.contract)]
    _store(connection, seed.table(), ", ".join(columns), [])


def _shape_findings(seed: Seed, opened: Sequence[Opened]) -> Iterator[Finding]:
    columns = seed.contract.columns
    known_values: dict[str, Survey] = {}
    for index, file in enumerate(opened):
        if len(file.positions) < len(file.table.positions):
            gone = [column.name for column in columns if column.name not in {*file.positions, *known_values}]
            known_values |= _sample_elsewhere(gone, [*reversed(opened[:index]), *opened[index + 1 :]])
        yield from layout_findings(file.export.name, file.table, columns)
        yield from header_findings(
            file.export.name, file.table, columns, file.positions, known_values, seed.contract_path
        )


def _sample_elsewhere(names: Sequence[str], others: Sequence[Opened]) -> dict[str, Survey]:
    """The values of these columns in the nearest files that have them, as evidence of a rename."""
    samples: dict[str, Survey] = {}
    for other in others:
        if here := [name for name in names if name in other.positions and name not in samples]:
            surveys = survey_table(other.table, Spelling(), [other.positions[name] for name in here])
            samples |= zip(here, surveys, strict=True)
    return samples


def _move_odd_cells(connection: sql.Connection, seed: Seed) -> None:
    kinds = " ".join(f"when '{name}' then '{cause.kind}'" for name, cause in CAUSES.items())
    problems = " ".join(f"when '{name}' then {sql.literal('is ' + c.problem)}" for name, c in CAUSES.items())
    nouns = " ".join(f"when {sql.literal(c.name)} then '{noun_of(c)}'" for c in seed.contract.columns)
    connection.execute(f"""
        create or replace table {seed.table("__cells")} as
        select _row_id as row_id, {FILE_OF_ROW} as file, {LINE_OF_ROW} as line, cell.column_name,
            case cell.cause {kinds} end as kind, cell.cause, cell.value,
            replace(case cell.cause {problems} end, '{{type}}', case cell.column_name {nouns} else '' end) as problem
        from (select _row_id, unnest(_airlock_odd) as cell from {seed.table()} where _airlock_odd is not null)""")


def _cell_findings(connection: sql.Connection, seed: Seed) -> Iterator[Finding]:
    groups = connection.execute(f"""
        select file, column_name, cause, min(problem), count(*), min(line), min(row_id), arg_min(value, line),
            sum(count(*) filter (kind <> 'decimal_point')) over (partition by file, column_name)
        from {seed.table("__cells")} group by file, column_name, cause order by file, min(line), column_name
    """).fetchall()
    if not groups:
        return
    names = list({name for _, name, *_ in groups if name is not None})
    counts = ", ".join(["count(*)", *(f"count({sql.identifier(name)})" for name in names)])
    read = {
        file: dict(zip([None, *names], row, strict=True))
        for file, *row in connection.execute(
            f"select {FILE_OF_ROW}, {counts} from {seed.table()} group by 1"
        ).fetchall()
    }
    for file, name, cause, problem, cells, line, row_id, value, unread in groups:
        share = (
            f"{name}: {cells} of {read[file][name] + unread} values" if name else f"{cells} of {read[file][None]} rows"
        )
        problem = problem if cells == 1 else "are" + problem.removeprefix("is")
        message = f"{share} {problem} (first: line {line}, {value[:200]!r})"
        remedy = CAUSES[cause].remedy(value.strip())
        where = f" in {seed.contract_path}" if remedy.endswith(("meta.airlock", "data_type")) else ""
        yield Finding(file, CAUSES[cause].kind, message, f"{remedy}{where}.", name, line, row_id)


def _zone_findings(connection: sql.Connection, seed: Seed) -> Iterator[Finding]:
    for column in zoneless_columns(seed.contract):
        flag, value = offset_flag(column), sql.identifier(column.name)
        bare, file, line, row_id = sql.first_row(
            connection,
            f"""select bare, {FILE_OF_ROW}, {LINE_OF_ROW}, _row_id from (
                select count(*) filter (not {flag}) as bare, min(_row_id) filter ({flag}) as _row_id
                from {seed.table()} where {value} is not null)""",
        )
        if bare and file:
            message = f"{column.name}: line {line} has an offset, but {bare} values have none and are taken as UTC"
            remedy = (
                f"State their zone, such as `time_zone: UTC`, in the column's meta.airlock in {seed.contract_path}."
            )
            yield Finding(file, "mixed_zones", message, remedy, column.name, line, row_id)

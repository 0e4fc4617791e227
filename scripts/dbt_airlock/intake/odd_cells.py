"""The table `<seed>__cells`, of what did not parse or was oddly spelled, and the findings that sum it up."""

from collections.abc import Iterator

from dbt_airlock import sql
from dbt_airlock.intake.causes import CAUSES, noun_of
from dbt_airlock.intake.findings import Finding
from dbt_airlock.intake.store import ROW_ID, Seed
from dbt_airlock.intake.typed_rows import offset_flag, zoneless_columns


def list_odd_cells(connection: sql.Connection, seed: Seed, rows: str) -> list[Finding]:
    """`rows` is `Store.all_rows`."""
    kinds = " ".join(f"when '{name}' then '{cause.kind}'" for name, cause in CAUSES.items())
    problems = " ".join(f"when '{name}' then {sql.literal('is ' + cause.problem)}" for name, cause in CAUSES.items())
    nouns = " ".join(f"when {sql.literal(column.name)} then '{noun_of(column)}'" for column in seed.contract.columns)
    connection.execute(f"""
        create or replace table {seed.table("__cells")} as
        select {ROW_ID} as row_id, _airlock_file as file, _airlock_line as line, cell.column_name,
            case cell.cause {kinds} end as kind, cell.cause, cell.value,
            replace(case cell.cause {problems} end, '{{type}}', case cell.column_name {nouns} else '' end) as problem
        from (
            select _airlock_file, _airlock_line, unnest(_airlock_odd) as cell from ({rows})
            where _airlock_odd is not null
        )""")
    return [*_cell_findings(connection, seed, rows), *_zone_findings(connection, seed, rows)]


def _cell_findings(connection: sql.Connection, seed: Seed, rows: str) -> Iterator[Finding]:
    groups = connection.execute(f"""
        select file, column_name, cause, min(problem), count(*), min(line), min(row_id), arg_min(value, line),
            sum(count(*) filter (kind <> 'decimal_point')) over (partition by file, column_name)
        from {seed.table("__cells")} group by file, column_name, cause order by file, min(line), column_name
    """).fetchall()
    if not groups:
        return
    names = list({name for _, name, *_ in groups if name is not None})
    counts = ", ".join(["count(*)", *(f"count({sql.identifier(name)})" for name in names)])
    by_file = connection.execute(f"select _airlock_file, {counts} from ({rows}) group by 1").fetchall()
    read = {file: dict(zip([None, *names], row, strict=True)) for file, *row in by_file}
    for file, name, cause, problem, cells, line, row_id, value, unread in groups:
        share = (
            f"{name}: {cells} of {read[file][name] + unread} values" if name else f"{cells} of {read[file][None]} rows"
        )
        problem = problem if cells == 1 else "are" + problem.removeprefix("is")
        message = f"{share} {problem} (first: line {line}, {value[:200]!r})"
        remedy = CAUSES[cause].remedy(value.strip())
        where = f" in {seed.contract_path}" if remedy.endswith(("meta.airlock", "data_type")) else ""
        yield Finding(file, CAUSES[cause].kind, message, f"{remedy}{where}.", name, line, row_id)


def _zone_findings(connection: sql.Connection, seed: Seed, rows: str) -> Iterator[Finding]:
    for column in zoneless_columns(seed.contract):
        flag, present = offset_flag(column), f"from ({rows}) where {sql.identifier(column.name)} is not null"
        first = f"select _airlock_file, _airlock_line, {ROW_ID} {present} and {flag} order by 1, 2 limit 1"
        for file, line, row_id in connection.execute(first).fetchall():
            if bare := sql.first_row(connection, f"select count(*) {present} and not {flag}")[0]:
                message = f"{column.name}: line {line} has an offset, but {bare} values have none and are taken as UTC"
                remedy = (
                    f"State their zone, such as `time_zone: UTC`, in the column's meta.airlock in {seed.contract_path}."
                )
                yield Finding(file, "mixed_zones", message, remedy, column.name, line, row_id)

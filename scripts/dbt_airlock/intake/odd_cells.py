"""The table `<seed>__cells`, of what did not parse or was oddly spelled, and the findings that sum it up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dbt_airlock import sql
from dbt_airlock.intake import times
from dbt_airlock.intake.causes import CAUSES, cause_of, noun_of
from dbt_airlock.intake.cells import TEMPORAL
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.finding import Finding
from dbt_airlock.intake.remedies import OddCells, Read, Remedies
from dbt_airlock.intake.store import ROW_ID, Seed, Stored
from dbt_airlock.intake.traits import Trait, traits_of
from dbt_airlock.intake.typed_rows import UNREAD
from dbt_airlock.words import counted

EXAMPLES = 30


class Order(NamedTuple):
    """Of day and month, in most of one file's dates."""

    file: str
    is_day_first: bool
    is_mixed: bool
    line: int
    row_id: str


def list_odd_cells(connection: sql.Connection, seed: Seed, files: Sequence[Stored], rows: str) -> list[Finding]:
    """`rows` is `Store.all_rows`."""
    traits = list(traits_of(seed.contract))
    orders = {trait: _orders(connection, trait, rows) for trait in traits if trait.what == "order"}
    odd_rows = f"({rows}) where _airlock_odd is not null"
    stored = f"select _airlock_file, _airlock_line, unnest(_airlock_odd) as cell from {odd_rows}"
    cells = [_with_causes(connection, seed, stored)]
    for trait, by_file in orders.items():
        cells += [_out_of_order(trait, order, rows) for order in by_file if order.is_mixed]

    kinds = " ".join(f"when '{name}' then '{cause.kind}'" for name, cause in CAUSES.items())
    problems = " ".join(f"when '{name}' then {sql.literal('is ' + cause.problem)}" for name, cause in CAUSES.items())
    nouns = " ".join(f"when {sql.literal(column.name)} then '{noun_of(column)}'" for column in seed.contract.columns)
    connection.execute(f"""
        create or replace table {seed.table("__cells")} as
        select {ROW_ID} as row_id, _airlock_file as file, _airlock_line as line, cell.column_name,
            case cell.cause {kinds} end as kind, cell.cause, cell.value,
            replace(case cell.cause {problems} end, '{{type}}', case cell.column_name {nouns} else '' end) as problem
        from ({" union all ".join(cells)})""")
    findings = list(_cell_findings(connection, seed, files, rows))
    for trait in traits:
        findings += _other_orders(trait, orders[trait]) if trait in orders else _zones(connection, seed, trait, rows)
    return findings


def _with_causes(connection: sql.Connection, seed: Seed, cells: str) -> str:
    unread = f"select distinct _airlock_file, cell.column_name from ({cells}) where cell.cause = '{UNREAD}'"
    columns = {column.name: column for column in seed.contract.columns}
    places: dict[Column, list[str]] = {}
    for file, name in connection.execute(unread).fetchall():
        spelling = seed.contract.per_file.applied(file, columns[name].spelling)
        places.setdefault(Column("", columns[name].type, spelling=spelling), []).append(f"{file}//{name}")
    place = "concat(_airlock_file, '//', cell.column_name)"
    cases = [f"when cell.cause <> '{UNREAD}' then cell.cause"]
    cases += [
        f"when {place} in ({sql.literals(own)}) then {cause_of('cell.value', column)}" for column, own in places.items()
    ]
    cell = f"{{'column_name': cell.column_name, 'cause': case {' '.join(cases)} end, 'value': cell.value}}"
    return f"select * replace ({cell} as cell) from ({cells})"


def _cell_findings(connection: sql.Connection, seed: Seed, files: Sequence[Stored], rows: str) -> Iterator[Finding]:
    # The examples are the first value of each pattern, so that advice sees each way in which they are written.
    groups = connection.execute(f"""
        with patterns as (
            select file, column_name, cause, kind, problem, count(*) as cells, min(line) as line, min(row_id) as row_id,
                arg_min(value, line) as value
            from {seed.table("__cells")}
            group by file, column_name, cause, kind, problem, regexp_replace(left(value, 60), '\\d', '9', 'g')
        )
        select file, column_name, cause, min(problem), sum(cells), min(line), min(row_id),
            arg_min(value, line, {EXAMPLES}),
            sum(sum(cells) filter (kind in ('unreadable', 'fraction'))) over (partition by file, column_name)
        from patterns group by file, column_name, cause order by file, min(line), column_name, cause
    """).fetchall()
    if not groups:
        return
    read = _values_read(connection, seed, {name for _, name, *_ in groups if name is not None}, rows)
    wanting_marks = Counter(name for _, name, cause, *_ in groups if cause == "marks")
    remedies = Remedies(seed, {file.name: file for file in files}, wanting_marks, read)
    rows_of = {file.name: file.rows for file in files}
    for file, name, cause, problem, cells, line, row_id, values, unread in groups:
        if name:
            share = f"{name}: {cells:,} of {counted(read[name][file].values + (unread or 0), 'value')}"
        else:
            share = f"{cells:,} of {counted(rows_of[file], 'row')}"
        problem = problem if cells == 1 else "are" + problem.removeprefix("is")
        message = f"{share} {problem} (first: line {line}, {values[0][:200]!r})"
        remedy, offers = remedies.of(OddCells(file, name, cause, line, [value[:200] for value in values]))
        yield Finding(file, CAUSES[cause].kind, message, remedy, name, line, row_id, offers)


def _values_read(connection: sql.Connection, seed: Seed, names: set[str], rows: str) -> dict[str, dict[str, Read]]:
    """By column and file."""
    columns = [column for column in seed.contract.columns if column.name in names]
    figures = ["_airlock_file"]
    for column in columns:
        value = sql.identifier(column.name)
        figures.append(f"(count({value}), {f'max(day({value})) > 12' if column.kind in TEMPORAL else 'false'})")
    by_file = connection.execute(f"select {', '.join(figures)} from ({rows}) group by 1").fetchall()
    return {column.name: {row[0]: Read(*row[at]) for row in by_file} for at, column in enumerate(columns, start=1)}


def _orders(connection: sql.Connection, trait: Trait, rows: str) -> list[Order]:
    found = connection.execute(f"""
        select _airlock_file,
            case
                when 2 * count_if(day_first) = count(*) then arg_min(day_first, _airlock_line)
                else 2 * count_if(day_first) > count(*)
            end,
            count(distinct day_first) > 1, min(_airlock_line), min({ROW_ID})
        from (select *, {sql.matches(trait.name, times.DAY_FIRST)} as day_first {_showing_order(trait, rows)})
        group by 1 order by 1""")
    return [Order(*row) for row in found.fetchall()]


def _showing_order(trait: Trait, rows: str) -> str:
    return f"from ({rows}) where {trait.name} is not null and {sql.identifier(trait.column.name)} is not null"


def _out_of_order(trait: Trait, usual: Order, rows: str) -> str:
    cell = f"{{'column_name': {sql.literal(trait.column.name)}, 'cause': 'mixed_order', 'value': {trait.name}}}"
    differs = f"{sql.matches(trait.name, times.DAY_FIRST)} <> {usual.is_day_first}"
    in_file = f"_airlock_file = {sql.literal(usual.file)}"
    return f"select _airlock_file, _airlock_line, {cell} {_showing_order(trait, rows)} and {in_file} and {differs}"


def _other_orders(trait: Trait, orders: Sequence[Order]) -> Iterator[Finding]:
    name = trait.column.name
    for order in orders[1:]:
        if order.is_day_first != orders[0].is_day_first:
            own, other = ("day", "month") if order.is_day_first else ("month", "day")
            message = (
                f"{name}: the sender mixes two orders: the {own} is first here, and the {other} in {orders[0].file}"
            )
            remedy = "Each date was read in the only way possible. Ask the sender for one order."
            yield Finding(order.file, "other_order", message, remedy, name, order.line, order.row_id)


def _zones(connection: sql.Connection, seed: Seed, trait: Trait, rows: str) -> Iterator[Finding]:
    name = trait.column.name
    present = f"from ({rows}) where {sql.identifier(name)} is not null"
    first = f"select _airlock_file, _airlock_line, {ROW_ID} {present} and {trait.name} order by 1, 2 limit 1"
    for file, line, row_id in connection.execute(first).fetchall():
        if bare := sql.first_row(connection, f"select count(*) {present} and not {trait.name}")[0]:
            message = f"{name}: line {line} has an offset, but {bare} values have none and are taken as UTC"
            remedy = (
                f"State their zone, such as `time_zone: UTC`, in the column's meta.airlock in {seed.contract_path}."
            )
            yield Finding(file, "mixed_zones", message, remedy, name, line, row_id)

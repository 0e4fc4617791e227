"""The table `<seed>__cells`, of what did not parse or was oddly spelled, and the findings that sum it up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dbt_airlock import sql
from dbt_airlock.read import times
from dbt_airlock.read.causes import CAUSES, cause_of, noun_of
from dbt_airlock.read.contract import Column
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.remedies import Remedies, Remedy
from dbt_airlock.read.store import ROW_ID, Seed
from dbt_airlock.read.traits import Trait, traits_of
from dbt_airlock.read.typed_rows import UNREAD
from dbt_airlock.words import counted

EXAMPLES = 30


class Order(NamedTuple):
    """Of day and month, in most of one file's dates."""

    file: str
    is_day_first: bool
    is_mixed: bool
    line: int
    row_id: str
    example: str


class Group(NamedTuple):
    """The odd cells of one cause in one column of a file; or its odd rows."""

    file: str
    column_name: str | None
    cause: str
    cells: int
    line: int
    row_id: str
    examples: list[str]


def list_odd_cells(connection: sql.Connection, remedies: Remedies, rows: str) -> list[Remark]:
    """`rows` is `SeedTables.all_rows`."""
    seed = remedies.seed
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
    ordered = {trait.column.name: [order.example for order in by_file] for trait, by_file in orders.items()}
    findings = _cell_findings(connection, remedies, ordered, rows)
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


def _groups(connection: sql.Connection, seed: Seed) -> list[Group]:
    # The examples are the first value of each pattern, so that advice sees each way in which they are written.
    found = connection.execute(f"""
        with patterns as (
            select file, column_name, cause, count(*) as cells, min(line) as line, min(row_id) as row_id,
                arg_min(left(value, 200), line) as value
            from {seed.table("__cells")}
            group by file, column_name, cause, regexp_replace(left(value, 60), '\\d', '9', 'g')
        )
        select file, column_name, cause, sum(cells), min(line), min(row_id), arg_min(value, line, {EXAMPLES})
        from patterns group by file, column_name, cause order by file, min(line), column_name, cause""")
    return [Group(*row) for row in found.fetchall()]


def _cell_findings(
    connection: sql.Connection, remedies: Remedies, ordered: Mapping[str, Sequence[str]], rows: str
) -> list[Remark]:
    by_column: dict[str | None, dict[str, list[Group]]] = {}
    for group in _groups(connection, remedies.seed):
        by_column.setdefault(group.column_name, {}).setdefault(group.file, []).append(group)
    findings = [
        _finding([group], counted(remedies.files[file].rows, "row"), "", _plain_remedy(remedies, group))
        for file, groups in by_column.pop(None, {}).items()
        for group in groups
    ]
    columns = [column for column in remedies.seed.contract.columns if column.name in by_column]
    counts = "".join(f", count({sql.identifier(column.name)})" for column in columns)
    read = connection.execute(f"select _airlock_file{counts} from ({rows}) group by 1").fetchall() if columns else []
    for at, column in enumerate(columns, start=1):
        values = {row[0]: row[at] for row in read}
        findings += _column_findings(remedies, column, by_column[column.name], values, ordered.get(column.name, ()))
    return sorted(findings, key=lambda found: (found.file, found.line, found.column_name or ""))


def _column_findings(
    remedies: Remedies,
    column: Column,
    by_file: Mapping[str, list[Group]],
    read: Mapping[str, int],
    ordered: Sequence[str],
) -> Iterator[Remark]:
    """Causes that share a remedy are one finding. `read` is how many values of each file did parse."""
    odd = {
        file: {group.cause: [value.strip() for value in group.examples] for group in failing}
        for file, groups in by_file.items()
        if (failing := [group for group in groups if group.cause != "decimal_point"])
        and not any(line == group.line for group in failing for line, _ in remedies.files[file].mends)
    }
    mended = dict(remedies.of_column(column, odd, ordered, has_values=any(read.values())))
    for file, groups in by_file.items():
        unread = sum(group.cells for group in groups if CAUSES[group.cause].kind in ("unreadable", "fraction"))
        together: dict[str, list[Group]] = {}
        for group in groups:
            together.setdefault(CAUSES[group.cause].kind if file in mended else group.cause, []).append(group)
        for own in together.values():
            is_mended = file in mended and own[0].cause in odd[file]
            remedy = mended[file] if is_mended else _plain_remedy(remedies, own[0])
            yield _finding(own, counted(read[file] + unread, "value"), noun_of(column), remedy)


def _plain_remedy(remedies: Remedies, group: Group) -> Remedy:
    return remedies.of_row(group.file, group.cause, group.line, group.examples[0])


def _finding(groups: Sequence[Group], out_of: str, noun: str, remedy: Remedy) -> Remark:
    first, cells = groups[0], sum(group.cells for group in groups)
    problem = CAUSES[first.cause if len(groups) == 1 else "other"].problem.format(type=noun)
    message = f"{cells:,} of {out_of} {'is' if cells == 1 else 'are'} {problem}"
    message += f" (first: line {first.line}, {first.examples[0]!r})"
    name, kind = first.column_name, CAUSES[first.cause].kind
    message = f"{name}: {message}" if name else message
    return Remark(first.file, kind, message, remedy.words, name, first.line, first.row_id, remedy.offers)


def _orders(connection: sql.Connection, trait: Trait, rows: str) -> list[Order]:
    found = connection.execute(f"""
        select _airlock_file,
            case
                when 2 * count_if(day_first) = count(*) then arg_min(day_first, _airlock_line)
                else 2 * count_if(day_first) > count(*)
            end,
            count(distinct day_first) > 1, min(_airlock_line), min({ROW_ID}), min({trait.name})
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


def _other_orders(trait: Trait, orders: Sequence[Order]) -> Iterator[Remark]:
    name = trait.column.name
    for order in orders[1:]:
        if order.is_day_first != orders[0].is_day_first:
            own, other = ("day", "month") if order.is_day_first else ("month", "day")
            message = (
                f"{name}: the sender mixes two orders: the {own} is first here, and the {other} in {orders[0].file}"
            )
            remedy = "Each date was read in the only way possible. Ask the sender for one order."
            yield Remark(order.file, "other_order", message, remedy, name, order.line, order.row_id)


def _zones(connection: sql.Connection, seed: Seed, trait: Trait, rows: str) -> Iterator[Remark]:
    name = trait.column.name
    present = f"from ({rows}) where {sql.identifier(name)} is not null"
    first = f"select _airlock_file, _airlock_line, {ROW_ID} {present} and {trait.name} order by 1, 2 limit 1"
    for file, line, row_id in connection.execute(first).fetchall():
        if bare := sql.first_row(connection, f"select count(*) {present} and not {trait.name}")[0]:
            message = f"{name}: line {line} has an offset, but {bare} values have none and are taken as UTC"
            remedy = (
                f"State their zone, such as `time_zone: UTC`, in the column's meta.airlock in {seed.contract_path}."
            )
            yield Remark(file, "mixed_zones", message, remedy, name, line, row_id)

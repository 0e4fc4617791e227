"""Copying tables aside in the order in which they are delivered, so that the same rows give the same bytes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.delivery.parts import CODE, CONTENT, NO_ROWS, Partitioned, among
from dbt_airlock.delivery.plan import Part, Plan, PlannedColumn, PlannedTable
from dbt_airlock.engines.duck import DuckDb
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError


@contextmanager
def staged_for_delivery(warehouse: Warehouse, plan: Plan, last: Path | None) -> Iterator[tuple[sql.Connection, Plan]]:
    """Gives the warehouse each table's staged copy. Yields a DuckDB that has the same rows, and the plan for that.

    `last` is the folder of the version before, whose parts need no copy."""
    if isinstance(warehouse, DuckDb):
        tables = []
        for table in plan.tables:
            with _copying(table):
                tables.append(_staged(warehouse.connection, table, last, is_to_publish=True))
        with warehouse.for_files() as connection:
            yield connection, plan.model_copy(update={"tables": tables})
        for table in tables:
            for column in (CODE, CONTENT) if table.parts else ():
                warehouse.connection.execute(f"alter table {table.staged} drop column {column}")
    elif isinstance(warehouse, FetchingWarehouse):
        with warehouse.staging() as (connection, folder):
            connection.execute("set TimeZone = 'UTC'; set preserve_insertion_order = true")
            tables = [_fetched(warehouse, table, connection, folder, last) for table in plan.tables]
            if plan.kept_out_query:
                warehouse.fetch(plan.kept_out_query, connection, "kept_out", folder)
                plan = plan.model_copy(update={"kept_out_query": "from kept_out"})
            yield connection, plan.model_copy(update={"tables": tables})
    else:
        raise AirlockError("this engine delivers no files")


def _fetched(
    warehouse: FetchingWarehouse, table: PlannedTable, connection: sql.Connection, folder: Path, last: Path | None
) -> PlannedTable:
    """The model is read once, so that the published table and the files agree."""
    own = table.model_copy(update={"source": "fetched", "staged": sql.identifier(f"sorted {table.name}")})
    known = set(map(str.lower, table.names))
    arranging = {name.lower() for name in [*table.order_by, table.partition_by] if name}
    only_to_sort = [sql.identifier(name) for name in sorted(arranging - known)]
    with _copying(table):
        columns = ", ".join([*warehouse.typed_columns(table.source, table.names), *only_to_sort])
        copying = f"create table {table.staged} as select {columns} from {table.source}"
        warehouse.transact([f"drop table if exists {table.staged}", copying])
        warehouse.fetch(f"select * from {table.staged}", connection, own.source, folder)
        warehouse.transact([f"alter table {table.staged} drop column {name}" for name in only_to_sort])
        own = _staged(connection, own, last, is_to_publish=False)
        connection.execute(f"drop table {own.source}")
    return own


@contextmanager
def _copying(table: PlannedTable) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, AirlockError, OSError) as error:
        raise AirlockError(f"{table.name} could not be copied: {error}") from None


def _staged(connection: sql.Connection, table: PlannedTable, last: Path | None, is_to_publish: bool) -> PlannedTable:
    """Of a table in parts, only those that have changed are sorted, and only they need be copied."""
    if not table.partition_by:
        _copy_aside(connection, table)
        return table
    partitioned = Partitioned.of(connection, table)
    comparison = table.comparison or partitioned.compared_with(last)
    kept = comparison.kept
    changed = {
        "source": f"(from ({partitioned.rows}) where not {among(kept)})",
        "columns": [*table.columns, *(PlannedColumn(name=name, type="") for name in (CODE, CONTENT))],
        "order_by": [CODE, *(table.order_by or table.names)],
    }
    copy = table.model_copy(update=changed)
    names = partitioned.names_in(copy.source)
    _copy_aside(connection, copy)
    staged = partitioned.parts_in(f"from {table.staged}")
    new = [part.model_copy(update={"name": names.get(part.code, f"part-{part.code}")}) for part in staged]
    parts = sorted([*kept, *new], key=lambda part: part.name)
    if is_to_publish and comparison.lacking:
        connection.execute(f"insert into {table.staged} by name {comparison.lacking}")
    return table.model_copy(update={"parts": parts or [Part(name=NO_ROWS)]})


def _copy_aside(connection: sql.Connection, table: PlannedTable) -> None:
    names = table.names
    _copy(connection, table, table.order_by or names)
    # Sorting on every column takes several times as long, so the others break ties only if there are any.
    if table.order_by and not {*names} - {CONTENT} <= {*table.order_by} and _may_have_ties(connection, table):
        _copy(connection, table, list(dict.fromkeys([*table.order_by, *names])))


def _copy(connection: sql.Connection, table: PlannedTable, order: Sequence[str]) -> None:
    columns = ", ".join(sql.identifier(column.name) for column in table.columns)
    ordering = ", ".join(f"{sql.identifier(name)} asc nulls last" for name in order)
    connection.execute(f"drop table if exists {table.staged}")
    sql.sort(connection, f"create table {table.staged} as select {columns} from {table.source} order by {ordering}")


def _may_have_ties(connection: sql.Connection, table: PlannedTable) -> bool:
    copied = {column.name.lower() for column in table.columns}
    relation = table.staged if copied.issuperset(map(str.lower, table.order_by)) else table.source
    codes = f"select hash({', '.join(map(sql.identifier, table.order_by))}) as code from {relation}"
    pairs = f"select code, lag(code) over (order by code) as code_before from ({codes})"
    return bool(sql.first_row(connection, f"select count(*) from ({pairs}) where code = code_before")[0])

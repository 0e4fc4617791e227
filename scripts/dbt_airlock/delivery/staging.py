"""Copying tables aside in the order in which they are delivered, so that the same rows give the same bytes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.delivery.plan import Plan, PlannedTable
from dbt_airlock.engines.duck import DuckDb
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError

SORTING_BYTES_A_THREAD = 600_000_000


@contextmanager
def staged_for_delivery(warehouse: Warehouse, plan: Plan) -> Iterator[tuple[sql.Connection, Plan]]:
    """Gives the warehouse each table's staged copy. Yields a DuckDB that has the same rows, and the plan for that."""
    if isinstance(warehouse, DuckDb):
        for table in plan.tables:
            with _copying(table):
                _copy_aside(warehouse.connection, table)
        with warehouse.for_files() as connection:
            yield connection, plan
    elif isinstance(warehouse, FetchingWarehouse):
        with warehouse.staging() as (connection, folder):
            connection.execute("set TimeZone = 'UTC'; set preserve_insertion_order = true")
            tables = [_fetched(warehouse, table, connection, folder) for table in plan.tables]
            if plan.kept_out_query:
                warehouse.fetch(plan.kept_out_query, connection, "kept_out", folder)
                plan = plan.model_copy(update={"kept_out_query": "from kept_out"})
            yield connection, plan.model_copy(update={"tables": tables})
    else:
        raise AirlockError("this engine delivers no files")


def _fetched(
    warehouse: FetchingWarehouse, table: PlannedTable, connection: sql.Connection, folder: Path
) -> PlannedTable:
    """The model is read once, so that the published table and the files agree."""
    own = table.model_copy(update={"source": "fetched", "staged": sql.identifier(f"sorted {table.name}")})
    known = set(map(str.lower, table.names))
    only_to_sort = [sql.identifier(name) for name in sorted(set(map(str.lower, table.order_by)) - known)]
    with _copying(table):
        columns = ", ".join([*warehouse.typed_columns(table.source, table.names), *only_to_sort])
        copying = f"create table {table.staged} as select {columns} from {table.source}"
        warehouse.transact([f"drop table if exists {table.staged}", copying])
        warehouse.fetch(f"select * from {table.staged}", connection, own.source, folder)
        warehouse.transact([f"alter table {table.staged} drop column {name}" for name in only_to_sort])
        _copy_aside(connection, own)
        connection.execute(f"drop table {own.source}")
    return own


@contextmanager
def _copying(table: PlannedTable) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, AirlockError, OSError) as error:
        raise AirlockError(f"{table.name} could not be copied: {error}") from None


def _copy_aside(connection: sql.Connection, table: PlannedTable) -> None:
    names = table.names
    _copy(connection, table, table.order_by or names)
    # Sorting on every column takes several times as long, so the others break ties only if there are any.
    if table.order_by and table.order_by != names and _may_have_ties(connection, table):
        _copy(connection, table, list(dict.fromkeys([*table.order_by, *names])))


def _copy(connection: sql.Connection, table: PlannedTable, order: Sequence[str]) -> None:
    columns = ", ".join(sql.identifier(column.name) for column in table.columns)
    ordering = ", ".join(f"{sql.identifier(name)} asc nulls last" for name in order)
    connection.execute(f"drop table if exists {table.staged}")
    copying = f"create table {table.staged} as select {columns} from {table.source} order by {ordering}"
    try:
        with _little_memory(connection):
            connection.execute(copying)
    except duckdb.OutOfMemoryException:
        connection.execute(copying)


@contextmanager
def _little_memory(connection: sql.Connection) -> Iterator[None]:
    """A sort would keep the whole table in memory several times over. Spilling to disk is hardly slower."""
    settings = "select current_setting('memory_limit'), current_setting('threads')"
    before, threads = sql.first_row(connection, settings)
    (most,) = sql.first_row(connection, f"select parse_formatted_bytes({sql.literal(before)})")
    if most <= threads * SORTING_BYTES_A_THREAD:
        yield
        return
    connection.execute(f"set memory_limit = '{threads * SORTING_BYTES_A_THREAD}B'")
    try:
        yield
    finally:
        connection.execute(f"set memory_limit = {sql.literal(before)}")


def _may_have_ties(connection: sql.Connection, table: PlannedTable) -> bool:
    copied = {column.name.lower() for column in table.columns}
    relation = table.staged if copied.issuperset(map(str.lower, table.order_by)) else table.source
    codes = f"select hash({', '.join(map(sql.identifier, table.order_by))}) as code from {relation}"
    pairs = f"select code, lag(code) over (order by code) as code_before from ({codes})"
    return bool(sql.first_row(connection, f"select count(*) from ({pairs}) where code = code_before")[0])

"""Copying a table aside in the order in which it is delivered, so that the same rows give the same bytes."""

from collections.abc import Sequence

from dbt_airlock import sql
from dbt_airlock.delivery.plan import PlannedTable


def copy_aside(connection: sql.Connection, table: PlannedTable) -> None:
    names = [column.name for column in table.columns]
    _copy(connection, table, table.order_by or names)
    # Sorting on every column takes several times as long, so the others break ties only if there are any.
    if table.order_by and table.order_by != names and _may_have_ties(connection, table):
        _copy(connection, table, list(dict.fromkeys([*table.order_by, *names])))


def _copy(connection: sql.Connection, table: PlannedTable, order: Sequence[str]) -> None:
    columns = ", ".join(sql.identifier(column.name) for column in table.columns)
    ordering = ", ".join(f"{sql.identifier(name)} asc nulls last" for name in order)
    connection.execute(f"drop table if exists {table.staged}")
    connection.execute(f"create table {table.staged} as select {columns} from {table.source} order by {ordering}")


def _may_have_ties(connection: sql.Connection, table: PlannedTable) -> bool:
    copied = {column.name.lower() for column in table.columns}
    relation = table.staged if copied.issuperset(map(str.lower, table.order_by)) else table.source
    codes = f"select hash({', '.join(map(sql.identifier, table.order_by))}) as code from {relation}"
    pairs = f"select code, lag(code) over (order by code) as code_before from ({codes})"
    return bool(sql.first_row(connection, f"select count(*) from ({pairs}) where code = code_before")[0])

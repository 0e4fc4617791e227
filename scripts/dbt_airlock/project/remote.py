"""Reaching a warehouse other than DuckDB from a command, outside any run of dbt."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.staged import StagedWarehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.project.dbt import Dbt

MOST_SOURCE_ROWS = 5_000_000


class Fetched(Message):
    id: str
    rows: str
    schema_name: str
    name: str
    types: dict[str, str]


@contextmanager
def _warehouse(dbt: Dbt, engine: str) -> Iterator[StagedWarehouse]:
    """Through the adapter of dbt's last run in this process, which must have been on this target."""
    from dbt.adapters.factory import get_adapter_by_type

    from dbt_airlock.engines.registry import warehouse_of

    adapter = get_adapter_by_type(engine)
    with chdir(dbt.folder), adapter.connection_named("airlock"):
        yield warehouse_of(adapter)


@contextmanager
def connected(dbt: Dbt, engine: str) -> Iterator[FetchingWarehouse]:
    with _warehouse(dbt, engine) as warehouse:
        if not isinstance(warehouse, FetchingWarehouse):
            raise AirlockError(f"this command works on a copy of tables, and Airlock cannot fetch those from {engine}")
        yield warehouse


def copy_tables(dbt: Dbt, engine: str, tables: Sequence[Fetched], copy: Path) -> None:
    """Whole, or not at all: figures from a part of the rows would be wrong without showing it."""
    with _warehouse(dbt, engine) as warehouse, sql.connect(copy) as connection:
        room = MOST_SOURCE_ROWS
        for table in tables:
            room -= warehouse.first_row(f"select count(*) from (select 1 from {table.rows} limit {room + 1}) as few")[0]
            if room < 0:
                raise AirlockError(
                    f"this command works on a copy of at most {MOST_SOURCE_ROWS:,} rows of sources, and "
                    f"{table.schema_name}.{table.name} goes past that. Use a target whose sources have fewer."
                )
        for table in tables:
            schema = sql.identifier(table.schema_name)
            relation = f"{schema}.{sql.identifier(table.name)}"
            connection.execute(f"create schema if not exists {schema}")
            warehouse.fetch(f"select * from {table.rows}", connection, relation, copy.parent)
            # SQLite keeps times as text.
            for name, kind in table.types.items():
                with suppress(duckdb.ConversionException):
                    if kind in ("date", "timestamp"):
                        connection.execute(f"alter table {relation} alter {sql.identifier(name)} type {kind}")

"""Reaching a warehouse other than DuckDB from a command, outside any run of dbt."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.project.dbt import Dbt

MOST_SOURCE_ROWS = 5_000_000


class Source(Message):
    relation: str
    schema_name: str
    name: str


@contextmanager
def connected(dbt: Dbt, engine: str) -> Iterator[FetchingWarehouse]:
    """Through the adapter of dbt's last run in this process, which must have been on this target."""
    from dbt.adapters.factory import get_adapter_by_type

    from dbt_airlock.engines.registry import warehouse_of

    adapter = get_adapter_by_type(engine)
    with chdir(dbt.folder), adapter.connection_named("airlock"):
        warehouse = warehouse_of(adapter)
        if not isinstance(warehouse, FetchingWarehouse):
            raise AirlockError(f"this command works on a copy of tables, and Airlock cannot fetch those from {engine}")
        yield warehouse


def copy_sources(dbt: Dbt, engine: str, copy: Path) -> None:
    """Whole, or not at all: figures from a part of the rows would be wrong without showing it."""
    sources = dbt.ask("_sources_read", answer=list[Source])
    if not sources:
        return
    with connected(dbt, engine) as warehouse, sql.connect(copy) as connection:
        room = MOST_SOURCE_ROWS
        for source in sources:
            room -= warehouse.first_row(
                f"select count(*) from (select 1 from {source.relation} limit {room + 1}) as few"
            )[0]
            if room < 0:
                raise AirlockError(
                    f"this command works on a copy of at most {MOST_SOURCE_ROWS:,} rows of sources, and "
                    f"{source.schema_name}.{source.name} goes past that. Use a target whose sources have fewer."
                )
        for source in sources:
            schema = sql.identifier(source.schema_name)
            connection.execute(f"create schema if not exists {schema}")
            warehouse.fetch(
                f"select * from {source.relation}", connection, f"{schema}.{sql.identifier(source.name)}", copy.parent
            )

"""DuckDB as the warehouse: files load straight into it, and are delivered from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dbt_airlock import sql
from dbt_airlock.engines.locks import Claim, Release, lock_on_this_machine
from dbt_airlock.engines.warehouse import Loaded
from dbt_airlock.read.load import load
from dbt_airlock.read.locate import Export
from dbt_airlock.read.store import Seed


class DuckDb:
    def __init__(self, connection: sql.Connection) -> None:
        self.connection = connection

    def load(self, seed: Seed, exports: Sequence[Export], from_scratch: bool) -> Loaded:
        rows = load(self.connection, seed, exports, from_scratch, sql.transaction(self.connection)).rows
        return {"rows": rows, "type": "view"}

    def store(self, query: str, database: str | None, schema: str, name: str) -> None:
        table = ".".join(map(sql.identifier, filter(None, (database, schema, name))))
        self.connection.execute(f"create or replace table {table} as {query}")

    def first_row(self, query: str) -> list[Any]:
        return list(sql.first_row(self.connection, query))

    def transact(self, statements: Sequence[str]) -> None:
        with self.transacting(statements):
            pass

    @contextmanager
    def transacting(self, statements: Sequence[str]) -> Iterator[None]:
        with sql.transaction(self.connection):
            for statement in statements:
                self.connection.execute(statement)
            yield

    def take_lock(self, claim: Claim) -> Release | None:
        here = "select database_name, path from duckdb_databases() where database_name = current_database()"
        return lock_on_this_machine(*self.first_row(here), claim.schema)

    @contextmanager
    def for_files(self) -> Iterator[sql.Connection]:
        with self.connection.cursor() as own:
            own.execute("set TimeZone = 'UTC'; set preserve_insertion_order = true")
            yield own

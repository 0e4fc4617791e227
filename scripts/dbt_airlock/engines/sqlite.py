"""SQLite as the warehouse."""

import sqlite3
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.engines.locks import Release, lock_file
from dbt_airlock.engines.staged import Columns, StagedWarehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import DECIMAL

ROWS_AT_A_TIME = 10_000
EXACT_DIGITS_OF_A_DOUBLE = 15


class Sqlite(StagedWarehouse):
    def take_lock(self, schema: str) -> Release | None:
        files = {name: path for _, name, path in self.handle.execute("pragma database_list")}
        return lock_file(Path(f"{files.get(schema) or files['main']}.airlock-lock"))

    def _put(self, staging: sql.Connection, query: str, columns: Columns, schema: str, name: str, path: Path) -> None:
        table = f"{sql.identifier(schema)}.{sql.identifier(name)}"
        stored = {sql.identifier(column): self._stored_as(column, kind) for column, kind in columns.items()}
        # Through text, which is the nearest double to each decimal as it was written.
        values = ", ".join(
            f"cast(cast({column} as varchar) as double)"
            if kind == "real"
            else f"cast({column} as {'bigint' if kind == 'integer' else kind})"
            for column, kind in stored.items()
        )
        rows = staging.execute(f"select {values} from ({query})")
        handle: sqlite3.Connection = self.handle
        with handle:
            handle.execute("begin")
            handle.execute(f"drop table if exists {table}")
            handle.execute(f"create table {table} ({', '.join(map(' '.join, stored.items()))})")
            while some := rows.fetchmany(ROWS_AT_A_TIME):
                handle.executemany(f"insert into {table} values ({', '.join('?' * len(stored))})", some)

    @staticmethod
    def _stored_as(column: str, kind: str) -> str:
        decimal = DECIMAL.fullmatch(kind.lower())
        if decimal and int(decimal[1]) > EXACT_DIGITS_OF_A_DOUBLE:
            raise AirlockError(
                f"SQLite keeps {EXACT_DIGITS_OF_A_DOUBLE} digits of a decimal, and {column} is {kind.lower()}. "
                "Make it narrower, or text."
            )
        return "real" if decimal or kind == "DOUBLE" else "integer" if kind in ("BIGINT", "BOOLEAN") else "text"

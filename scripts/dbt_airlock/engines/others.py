"""Putting a seed's typed tables into SQLite, PostgreSQL or Spark, through dbt's own connection."""

import os
import sqlite3
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import DECIMAL
from dbt_airlock.intake.load import load
from dbt_airlock.intake.locate import Export
from dbt_airlock.intake.store import Seed

SUFFIXES = ("", "__files", "__findings", "__cells")
ROWS_AT_A_TIME = 10_000
EXACT_DIGITS_OF_A_DOUBLE = 15

Columns = Mapping[str, str]
"""Names and DuckDB's types."""


class OtherWarehouse(ABC):
    def __init__(self, adapter: Any) -> None:
        self.adapter = adapter
        self.handle = adapter.connections.get_thread_connection().handle

    def load(self, seed: Seed, exports: Sequence[Export], from_scratch: bool) -> dict[str, Any]:
        with self._staging() as (staging, folder):
            staged = replace(seed, database="staging", schema="main")
            rows = load(staging, staged, exports)
            self._put_all(
                staging, folder, seed.schema, {seed.name + end: f"from {staged.table(end)}" for end in SUFFIXES}
            )
        return {"rows": rows, "type": "table"}

    def load_text(self, schema: str, name: str, rows: Sequence[Sequence[str]]) -> dict[str, Any]:
        with self._staging() as (staging, folder):
            staging.execute(
                f"create table written ({', '.join(f'{sql.identifier(column)} varchar' for column in rows[0])})"
            )
            sql.insert_rows(staging, "written", [[cell or None for cell in row] for row in rows[1:]])
            self._put_all(staging, folder, schema, {name: "from written"})
        return {"rows": len(rows) - 1, "type": "table"}

    def attempt(self, query: str) -> list[Any]:
        with self._errors():
            cursor = self.handle.cursor()
            cursor.execute(query)
            rows = cursor.fetchall() if cursor.description else []
        return list(rows[0]) if rows else []

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except AirlockError:
            raise
        except Exception as error:  # each driver has errors of its own
            raise AirlockError(str(error).strip().split("\n")[0]) from error

    @contextmanager
    def _staging(self) -> Iterator[tuple[sql.Connection, Path]]:
        with tempfile.TemporaryDirectory(prefix="airlock-", dir=os.environ.get("AIRLOCK_STAGING_DIR")) as folder:
            staging = sql.connect(Path(folder, "staging.duckdb"))
            try:
                yield staging, Path(folder)
            finally:
                staging.close()

    def _put_all(self, staging: sql.Connection, folder: Path, schema: str, queries: Mapping[str, str]) -> None:
        with self._errors():
            for number, (name, query) in enumerate(queries.items()):
                columns = {row[0]: row[1] for row in staging.execute(f"describe {query}").fetchall()}
                self._put(staging, query, columns, schema, name, folder / f"table_{number}")

    @abstractmethod
    def _put(self, staging: sql.Connection, query: str, columns: Columns, schema: str, name: str, path: Path) -> None:
        """Replace a table by the rows of `query`. `path` is free for a file."""


class Sqlite(OtherWarehouse):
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


class Postgres(OtherWarehouse):
    LONGEST_NAME = 63

    def attempt(self, query: str) -> list[Any]:
        """A failed statement would end the transaction that holds this run's records."""
        _, cursor = self.adapter.add_query("begin; savepoint airlock_attempt", auto_begin=True)
        try:
            return super().attempt(query)
        except AirlockError:
            cursor.execute("rollback to savepoint airlock_attempt")
            raise

    def _put(self, staging: sql.Connection, query: str, columns: Columns, schema: str, name: str, path: Path) -> None:
        for long_name in (each for each in (name, *columns) if len(each.encode()) > self.LONGEST_NAME):
            raise AirlockError(f"PostgreSQL would cut the name {long_name} to {self.LONGEST_NAME} bytes. Shorten it.")
        table = f"{sql.identifier(schema)}.{sql.identifier(name)}"
        types = {"DOUBLE": "double precision", "VARCHAR": "text"}
        described = ", ".join(f"{sql.identifier(column)} {types.get(kind, kind)}" for column, kind in columns.items())
        staging.execute(f"copy ({query}) to {sql.literal(str(path))} (format csv, header false, force_quote *)")
        with self.handle, self.handle.cursor() as cursor, path.open("rb") as file:
            cursor.execute(f"drop table if exists {table} cascade; create table {table} ({described})")
            cursor.copy_expert(f"copy {table} from stdin (format csv, encoding 'UTF8')", file)
            cursor.execute(f"analyze {table}")


class Spark(OtherWarehouse):
    def _put(self, staging: sql.Connection, query: str, columns: Columns, schema: str, name: str, path: Path) -> None:
        (zone,) = self.attempt("select current_timezone()")
        if zone not in ("UTC", "Etc/UTC"):
            raise AirlockError(f"Spark would shift times to {zone}. Set spark.sql.session.timeZone to UTC.")
        staging.execute(f"copy ({query}) to {sql.literal(str(path))} (format parquet)")
        names = {self._quoted(column): kind for column, kind in columns.items()}
        values = ", ".join(
            f"cast({column} as timestamp) as {column}" if kind == "TIMESTAMP" else column
            for column, kind in names.items()
        )
        table = f"{self._quoted(schema)}.{self._quoted(name)}"
        self.attempt(f"drop table if exists {table}")
        self.attempt(
            f"create table {table} using parquet as select {values} from parquet.{self._quoted(path.as_uri())}"
        )

    @staticmethod
    def _quoted(name: str) -> str:
        return "`" + name.replace("`", "``") + "`"


WAREHOUSES: dict[str, type[OtherWarehouse]] = {"sqlite": Sqlite, "postgres": Postgres, "spark": Spark}

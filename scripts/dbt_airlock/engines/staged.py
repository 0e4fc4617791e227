"""What the warehouses other than DuckDB share: files are read into a private DuckDB, and its tables handed over."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.engines.locks import Claim, Release
from dbt_airlock.engines.warehouse import Loaded
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.load import load
from dbt_airlock.read.locate import Export
from dbt_airlock.read.store import Seed

SUFFIXES = ("", "__files", "__findings", "__cells")

Columns = Mapping[str, str]
"""Names and DuckDB's types."""


class StagedWarehouse(ABC):
    def __init__(self, adapter: Any) -> None:
        self.adapter = adapter
        self.handle = adapter.connections.get_thread_connection().handle
        self.models: Collection[tuple[str, str]] = ()
        """The schemas and names of the project's models, which may be dropped, as dbt would drop them."""

    def load(self, seed: Seed, exports: Sequence[Export], from_scratch: bool) -> Loaded:
        with self.staging() as (staging, folder):
            staged = replace(seed, database="staging", schema="main")
            rows = load(staging, staged, exports).rows
            self._put_all(
                staging, folder, seed.schema, {seed.name + end: f"from {staged.table(end)}" for end in SUFFIXES}
            )
        return {"rows": rows, "type": "table"}

    def load_text(self, schema: str, name: str, rows: Sequence[Sequence[str]]) -> Loaded:
        with self.staging() as (staging, folder):
            staging.execute(
                f"create table written ({', '.join(f'{sql.identifier(column)} varchar' for column in rows[0])})"
            )
            sql.insert_rows(staging, "written", [[cell or None for cell in row] for row in rows[1:]])
            self._put_all(staging, folder, schema, {name: "from written"})
        return {"rows": len(rows) - 1, "type": "table"}

    def store(self, query: str, database: str | None, schema: str, name: str) -> None:
        with self.staging() as (staging, folder):
            self._put_all(staging, folder, schema, {name: query})

    def fetch(self, query: str, staging: sql.Connection, table: str, folder: Path) -> None:
        """The rows of a query become a table of `staging`. They pass through a file in `folder`."""
        raise AirlockError(
            f"this command works on a copy of tables, which Airlock cannot fetch from {self.adapter.type()}"
        )

    def first_row(self, query: str) -> list[Any]:
        with self._errors():
            cursor = self.handle.cursor()
            cursor.execute(query)
            rows = cursor.fetchall() if cursor.description else []
        return list(rows[0]) if rows else []

    def transact(self, statements: Sequence[str]) -> None:
        with self.transacting(statements):
            pass

    @contextmanager
    def transacting(self, statements: Sequence[str]) -> Iterator[None]:
        self.first_row("begin")
        try:
            for statement in statements:
                self.first_row(statement)
            yield
            self.first_row("commit")
        except (AirlockError, OSError):
            with suppress(AirlockError):  # a failed commit may have ended the transaction
                self.first_row("rollback")
            raise

    @abstractmethod
    def take_lock(self, claim: Claim) -> Release | None: ...

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except AirlockError:
            raise
        except Exception as error:  # each driver has errors of its own
            raise AirlockError(str(error).strip().split("\n")[0]) from error

    @contextmanager
    def staging(self) -> Iterator[tuple[sql.Connection, Path]]:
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

"""Spark as the warehouse."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.engines.locks import Claim, Release, lock_on_this_machine
from dbt_airlock.engines.staged import Columns, StagedWarehouse
from dbt_airlock.errors import AirlockError


class Spark(StagedWarehouse):
    @contextmanager
    def transacting(self, statements: Sequence[str]) -> Iterator[None]:
        for statement in statements:
            self.first_row(statement)
        yield

    def take_lock(self, claim: Claim) -> Release | None:
        _, place = self.first_row("set spark.sql.warehouse.dir")
        return lock_on_this_machine(place, claim.schema)

    def fetch(self, query: str, staging: sql.Connection, table: str, folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=os.environ.get("AIRLOCK_STAGING_DIR") or folder) as shared:
            parts = Path(shared, "parts")
            self.first_row(f"insert overwrite directory '{parts.as_uri()}' using parquet {query}")
            listed = ", ".join(map(sql.path_literal, sorted(parts.glob("*.parquet"))))
            staging.execute(f"create table {table} as from read_parquet([{listed}], hive_partitioning = false)")

    def _put(self, staging: sql.Connection, query: str, columns: Columns, schema: str, name: str, path: Path) -> None:
        (zone,) = self.first_row("select current_timezone()")
        if zone not in ("UTC", "Etc/UTC"):
            raise AirlockError(f"Spark would shift times to {zone}. Set spark.sql.session.timeZone to UTC.")
        # Spark has no type for a time of day.
        clocks = [sql.identifier(column) for column, kind in columns.items() if kind == "TIME"]
        if clocks:
            query = (
                f"select * replace ({', '.join(f'cast({clock} as varchar) as {clock}' for clock in clocks)}) {query}"
            )
        staging.execute(f"copy ({query}) to {sql.literal(str(path))} (format parquet)")
        names = {self._quoted(column): kind for column, kind in columns.items()}
        values = ", ".join(
            f"cast({column} as timestamp) as {column}" if kind == "TIMESTAMP" else column
            for column, kind in names.items()
        )
        table = f"{self._quoted(schema)}.{self._quoted(name)}"
        self.first_row(f"drop table if exists {table}")
        self.first_row(
            f"create table {table} using parquet as select {values} from parquet.{self._quoted(path.as_uri())}"
        )

    @staticmethod
    def _quoted(name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

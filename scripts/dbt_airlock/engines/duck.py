"""DuckDB as the warehouse: files load straight into it, and are delivered from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dbt_airlock import sql
from dbt_airlock.intake.load import load
from dbt_airlock.intake.locate import Export
from dbt_airlock.intake.store import Seed


class DuckDb:
    def __init__(self, connection: sql.Connection) -> None:
        self.connection = connection

    def load(self, seed: Seed, exports: Sequence[Export], from_scratch: bool) -> dict[str, Any]:
        return {
            "rows": load(self.connection, seed, exports, from_scratch, sql.transaction(self.connection)),
            "type": "view",
        }

    def attempt(self, query: str) -> list[Any]:
        with self.connection.cursor() as own:
            own.execute(f"set TimeZone = {sql.literal(self._setting('TimeZone'))}")
            return [cell for row in own.execute(query).fetchall()[:1] for cell in row]

    @contextmanager
    def for_files(self) -> Iterator[sql.Connection]:
        with self.connection.cursor() as own:
            own.execute("set TimeZone = 'UTC'; set preserve_insertion_order = true")
            yield own

    def _setting(self, name: str) -> str:
        return str(sql.first_row(self.connection, f"select current_setting('{name}')")[0])

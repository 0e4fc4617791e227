"""PostgreSQL as the warehouse."""

from pathlib import Path
from typing import Any

from dbt.adapters.contracts.connection import Connection, Identifier

from dbt_airlock import sql
from dbt_airlock.engines.locks import Release
from dbt_airlock.engines.staged import Columns, StagedWarehouse
from dbt_airlock.errors import AirlockError

TYPES = {
    "DOUBLE": "double precision",
    "VARCHAR": "text",
    "TIMESTAMP": "timestamp without time zone",
    "TIME": "time without time zone",
}


class Postgres(StagedWarehouse):
    LONGEST_NAME = 63

    def take_lock(self, schema: str) -> Release | None:
        """On a connection of its own, which the server closes if this process dies."""
        credentials = self.adapter.config.credentials
        own = self.adapter.connections.open(Connection(Identifier("postgres"), "airlock_lock", credentials)).handle
        with own, own.cursor() as cursor:
            cursor.execute("select pg_try_advisory_lock(hashtext('airlock'), hashtext(%s))", [schema])
            (is_taken,) = cursor.fetchone()
        if not is_taken:
            own.close()
            return None
        release: Release = own.close
        return release

    def _put(self, staging: sql.Connection, query: str, columns: Columns, schema: str, name: str, path: Path) -> None:
        for long_name in (each for each in (name, *columns) if len(each.encode()) > self.LONGEST_NAME):
            raise AirlockError(f"PostgreSQL would cut the name {long_name} to {self.LONGEST_NAME} bytes. Shorten it.")
        table = f"{sql.identifier(schema)}.{sql.identifier(name)}"
        wanted = {
            column: TYPES.get(kind, kind.lower().replace("decimal", "numeric")) for column, kind in columns.items()
        }
        described = ", ".join(f"{sql.identifier(column)} {kind}" for column, kind in wanted.items())
        staging.execute(f"copy ({query}) to {sql.literal(str(path))} (format csv, header false, force_quote *)")
        with self.handle, self.handle.cursor() as cursor, path.open("rb") as file:
            # Views of the user's hang on the table, so it stays if its columns do.
            if self._columns_of(cursor, table) == list(wanted.items()):
                cursor.execute(f"truncate {table}")
            else:
                cursor.execute(f"drop table if exists {table} cascade; create table {table} ({described})")
            cursor.copy_expert(f"copy {table} from stdin (format csv, encoding 'UTF8')", file)
            cursor.execute(f"analyze {table}")

    @staticmethod
    def _columns_of(cursor: Any, table: str) -> Any:
        cursor.execute(
            "select attname, format_type(atttypid, atttypmod) from pg_attribute "
            "where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped order by attnum",
            [table],
        )
        return cursor.fetchall()

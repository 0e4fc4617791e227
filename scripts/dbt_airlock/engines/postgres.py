"""PostgreSQL as the warehouse."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dbt.adapters.contracts.connection import Connection, Identifier

from dbt_airlock import sql
from dbt_airlock.disk import digest_of
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.locks import Claim, Release
from dbt_airlock.engines.postgres_columns import make_empty
from dbt_airlock.engines.postgres_types import fetched_as
from dbt_airlock.engines.staged import Columns
from dbt_airlock.errors import AirlockError

TYPES = {
    "DOUBLE": "double precision",
    "FLOAT": "real",
    "VARCHAR": "text",
    "TIMESTAMP": "timestamp without time zone",
    "TIME": "time without time zone",
}
PADDED_TEXT = 1042
MOST_LOCKS = 500
"""The server has room for a few thousand. A run on more nodes takes the whole schema."""
TRY_LOCKS = """
    select bool_and(case when is_shared then pg_try_advisory_lock_shared(key) else pg_try_advisory_lock(key) end)
    from unnest(cast(%s as bigint[]), %s) as wanted (key, is_shared)
"""


class Postgres(FetchingWarehouse):
    LONGEST_NAME = 63
    ROW_PLACE = "concat(tableoid, ctid, xmin)"

    def names_in(self, schema: str) -> dict[str, str]:
        with self.handle, self.handle.cursor() as cursor:
            cursor.execute(
                "select relname, case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end "
                "from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace "
                "where nspname = %s and relkind in ('r', 'p', 'v', 'm')",
                [schema],
            )
            return dict(cursor.fetchall())

    def clear_free_space(self, tables: Sequence[tuple[str, str]]) -> None:
        """The planner's statistics quote values too."""
        self.handle.rollback()
        self.handle.autocommit = True
        for table in (".".join(map(sql.identifier, parts)) for parts in tables):
            if not self.first_row(f"select 1 from {table} limit 1"):
                # An empty table keeps its old statistics. A constraint may refuse this row.
                with suppress(AirlockError):
                    self.transact([f"insert into {table} default values", f"analyze {table}", f"delete from {table}"])
            self.first_row(f"vacuum (full, analyze) {table}")

    def take_lock(self, claim: Claim) -> Release | None:
        """On a connection of its own, which the server closes if this process dies."""
        credentials = self.adapter.config.credentials
        own = self.adapter.connections.open(
            Connection(Identifier(self.adapter.type()), "airlock_lock", credentials)
        ).handle
        is_by_node = bool(claim.writes) and len({*claim.writes, *claim.reads}) <= MOST_LOCKS
        is_shared = {"": is_by_node}
        if is_by_node:
            is_shared |= dict.fromkeys(claim.reads, True) | dict.fromkeys(claim.writes, False)
        with own, own.cursor() as cursor:
            keys = [int(digest_of([claim.schema, name])[:15], 16) for name in is_shared]
            cursor.execute(TRY_LOCKS, [keys, list(is_shared.values())])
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
        staging.execute(f"copy ({query}) to {sql.literal(str(path))} (format csv, header false, force_quote *)")
        with self.handle, self.handle.cursor() as cursor, path.open("rb") as file:
            make_empty(cursor, table, wanted, self.models)
            cursor.copy_expert(f"copy {table} from stdin (format csv, encoding 'UTF8')", file)
            cursor.execute(f"analyze {table}")

    def _write_csv(self, query: str, path: Path) -> Columns:
        with self.handle, self.handle.cursor() as cursor, path.open("wb") as file:
            cursor.execute("set local datestyle = iso; set local extra_float_digits = 3; set local timezone = utc")
            cursor.execute(f"select * from ({query}) as fetched limit 0")
            described = cursor.description
            columns = {column.name: fetched_as(cursor, query, column) for column in described}
            # The padding of a char(n) is no part of its value.
            cells = ", ".join(
                sql.identifier(each.name) + "::text" * (each.type_code == PADDED_TEXT) for each in described
            )
            options = "format csv, encoding 'UTF8', force_quote *"
            cursor.copy_expert(f"copy (select '-', {cells} from ({query}) as fetched) to stdout ({options})", file)
        return columns

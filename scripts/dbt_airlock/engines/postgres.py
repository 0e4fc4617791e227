"""PostgreSQL as the warehouse."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from dbt.adapters.contracts.connection import Connection, Identifier

from dbt_airlock import sql
from dbt_airlock.disk import digest_of
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.locks import Claim, Release
from dbt_airlock.engines.staged import Columns
from dbt_airlock.errors import AirlockError

TYPES = {
    "DOUBLE": "double precision",
    "FLOAT": "real",
    "VARCHAR": "text",
    "TIMESTAMP": "timestamp without time zone",
    "TIME": "time without time zone",
}
FETCHED_AS = {16: "boolean", 20: "bigint", 21: "bigint", 23: "bigint", 700: "float", 701: "double", 1082: "date"}
FETCHED_AS |= {1083: "time", 1114: "timestamp", 1184: "timestamptz"}
"""By the server's number for a type. Any other but numeric is fetched as text."""
NUMERIC = 1700
MOST_DIGITS = 38
MOST_LOCKS = 500
"""The server has room for a few thousand. A run on more nodes takes the whole schema."""
TRY_LOCKS = """
    select bool_and(case when is_shared then pg_try_advisory_lock_shared(key) else pg_try_advisory_lock(key) end)
    from unnest(cast(%s as bigint[]), %s) as wanted (key, is_shared)
"""
VIEWS_OF_COLUMNS = """
    select distinct nspname, relname, case when relkind = 'm' then 'materialized view' else 'view' end
    from pg_depend
    inner join pg_attribute on attrelid = refobjid and attnum = refobjsubid
    inner join pg_rewrite on pg_rewrite.oid = objid
    inner join pg_class on pg_class.oid = ev_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where refobjid = to_regclass(%s) and attname = any(cast(%s as text[]))
    order by 1, 2
"""


class Postgres(FetchingWarehouse):
    LONGEST_NAME = 63
    ROW_PLACE = "concat(tableoid, ctid, xmin)"

    def names_in(self, schema: str) -> dict[str, str]:
        with self.handle, self.handle.cursor() as cursor:
            cursor.execute(
                "select table_name, case when table_type = 'VIEW' then 'view' else 'table' end "
                "from information_schema.tables where table_schema = %s",
                [schema],
            )
            return dict(cursor.fetchall())

    def clear_free_space(self, tables: Sequence[tuple[str, str]]) -> None:
        """The planner's statistics quote values too."""
        self.handle.rollback()
        self.handle.autocommit = True
        for table in tables:
            self.first_row(f"vacuum (full, analyze) {'.'.join(map(sql.identifier, table))}")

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
            self._make_empty(cursor, table, wanted)
            cursor.copy_expert(f"copy {table} from stdin (format csv, encoding 'UTF8')", file)
            cursor.execute(f"analyze {table}")

    def _make_empty(self, cursor: Any, table: str, wanted: dict[str, str]) -> None:
        """Views and grants hang on the table, so it stays, and so do its columns as far as their order allows."""
        present = dict(self._columns_of(cursor, table))
        cursor.execute(f"truncate {table}" if present else f"create table if not exists {table} ()")
        staying = zip((name for name in present if name in wanted), wanted, strict=False)
        kept = [name for name, _ in takewhile(lambda pair: pair[0] == pair[1], staying)]
        altered = [name for name in present if name not in kept or present[name] != wanted[name]]
        self._drop_views_of_models(cursor, table, altered)
        changes = [f"drop {sql.identifier(name)}" for name in altered if name not in kept]
        changes += [f"alter {sql.identifier(name)} type {wanted[name]} using null" for name in altered if name in kept]
        changes += [f"add {sql.identifier(name)} {kind}" for name, kind in wanted.items() if name not in kept]
        if changes:
            cursor.execute(f"alter table {table} {', '.join(changes)}")

    def _drop_views_of_models(self, cursor: Any, table: str, columns: list[str]) -> None:
        """dbt makes those again. Any other view of these columns would be lost."""
        cursor.execute(VIEWS_OF_COLUMNS, [table, columns])
        views = cursor.fetchall()
        if others := [f"{schema}.{name}" for schema, name, _ in views if (schema, name) not in self.models]:
            raise AirlockError(
                f"the columns {', '.join(columns)} have changed, and these views read them: {', '.join(others)}. "
                "Drop them, build, and create them again."
            )
        for schema, name, kind in views:
            cursor.execute(f"drop {kind} if exists {sql.identifier(schema)}.{sql.identifier(name)} cascade")

    def _write_csv(self, query: str, path: Path) -> Columns:
        with self.handle, self.handle.cursor() as cursor, path.open("wb") as file:
            cursor.execute("set local datestyle = iso; set local extra_float_digits = 3; set local timezone = utc")
            cursor.execute(f"select * from ({query}) as fetched limit 0")
            columns = {column.name: self._fetched_as(cursor, query, column) for column in cursor.description}
            options = "format csv, encoding 'UTF8', force_quote *"
            cursor.copy_expert(f"copy (select '-', * from ({query}) as fetched) to stdout ({options})", file)
        return columns

    def _fetched_as(self, cursor: Any, query: str, column: Any) -> str:
        if column.type_code == NUMERIC:
            return self._exact_type(cursor, query, column)
        kind, name = FETCHED_AS.get(column.type_code, "varchar"), sql.identifier(column.name)
        if kind in ("date", "timestamp", "timestamptz"):
            # DuckDB would read a year BC as one AD.
            cursor.execute(f"select from ({query}) as fetched where {name} < '0001-01-01' and isfinite({name}) limit 1")
            return "varchar" if cursor.rowcount else kind
        return kind

    @staticmethod
    def _exact_type(cursor: Any, query: str, column: Any) -> str:
        """A numeric of no stated size gets the places that its values need, and is text if no decimal holds them."""
        name = sql.identifier(column.name)
        cursor.execute(
            f"select max(scale({name})), max(length(cast(trunc(abs({name})) as text))), "
            f"bool_or({name} is not null and scale({name}) is null) from ({query}) as fetched"
        )
        places, digits, has_no_number = cursor.fetchone()
        if not has_no_number and column.precision and column.scale <= column.precision <= MOST_DIGITS:
            return f"decimal({column.precision},{column.scale})"
        fits = not has_no_number and (places or 0) + (digits or 0) <= MOST_DIGITS
        return f"decimal({MOST_DIGITS},{places or 0})" if fits else "varchar"

    @staticmethod
    def _columns_of(cursor: Any, table: str) -> Any:
        cursor.execute(
            "select attname, format_type(atttypid, atttypmod) from pg_attribute "
            "where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped order by attnum",
            [table],
        )
        return cursor.fetchall()

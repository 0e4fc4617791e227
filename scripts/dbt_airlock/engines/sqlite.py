"""SQLite as the warehouse."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.locks import Claim, Release, lock_file
from dbt_airlock.engines.staged import Columns
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.contract import DECIMAL

ROWS_AT_A_TIME = 10_000
EXACT_DIGITS_OF_A_DOUBLE = 15


class Sqlite(FetchingWarehouse):
    ROW_PLACE = "cast(_rowid_ as text)"

    def names_in(self, schema: str) -> dict[str, str]:
        if schema not in (name for _, name, _ in self.handle.execute("pragma database_list")):
            return {}
        listing = f"select name, type from {sql.identifier(schema)}.sqlite_master where type in ('table', 'view')"
        return dict(self.handle.execute(listing))

    def typed_columns(self, relation: str, names: Sequence[str]) -> list[str]:
        """Integers among doubles become doubles, as on other engines. No other mix has a type that would keep it."""
        columns = [sql.identifier(name) for name in names]
        surveys = [f"group_concat(distinct {_kind_in_sql(column)})" for column in columns]
        typed = []
        for column, found in zip(columns, self.first_row(f"select {', '.join(surveys)} from {relation}"), strict=True):
            kinds = set((found or "").split(","))
            if kinds == {"integer", "real"}:
                typed.append(f"iif(typeof({column}) = 'integer', cast({column} as real), {column}) as {column}")
            elif len(kinds) == 1 or kinds == {"integer", "long integer"}:
                typed.append(column)
            else:
                mix = " and ".join(sorted(kinds))
                raise AirlockError(f"its column {column} mixes {mix} values. Cast it to one type in the model.")
        return typed

    def clear_free_space(self, tables: Sequence[tuple[str, str]]) -> None:
        for schema in {schema for schema, _ in tables}:
            self.first_row(f"vacuum {sql.identifier(schema)}")

    def take_lock(self, claim: Claim) -> Release | None:
        files = {name: path for _, name, path in self.handle.execute("pragma database_list")}
        return lock_file(Path(f"{files.get(claim.schema) or files['main']}.airlock-lock"))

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

    def _write_csv(self, query: str, path: Path) -> Columns:
        """A column has no type of its own, so it takes the narrowest that holds all its values as they are."""
        rows = self.handle.execute(query)
        kinds: dict[str, set[str]] = {name: set() for name, *_ in rows.description}
        with path.open("w", encoding="utf-8", newline="") as file:
            for row in rows:
                for found, value in zip(kinds.values(), row, strict=True):
                    found.add(_kind_of(value))
                file.write(f"-,{','.join(map(_cell, row))}\n")
        return {name: _type_for(found) for name, found in kinds.items()}

    @staticmethod
    def _stored_as(column: str, kind: str) -> str:
        decimal = DECIMAL.fullmatch(kind.lower())
        if decimal and int(decimal[1]) > EXACT_DIGITS_OF_A_DOUBLE:
            raise AirlockError(
                f"SQLite keeps {EXACT_DIGITS_OF_A_DOUBLE} digits of a decimal, and {column} is {kind.lower()}. "
                "Make it narrower, or text."
            )
        stored = {"DOUBLE": "real", "BIGINT": "integer", "BOOLEAN": "integer", "BLOB": "blob"}
        return "real" if decimal else stored.get(kind, "text")


def _kind_in_sql(column: str) -> str:
    is_long = f"typeof({column}) = 'integer' and cast({column} as real) <> {column}"
    return f"iif({is_long}, 'long integer', nullif(typeof({column}), 'null'))"


def _kind_of(value: object) -> str:
    is_long = isinstance(value, int) and float(value) != value
    return "long" if is_long else type(value).__name__


def _type_for(kinds: set[str]) -> str:
    present = kinds - {"NoneType"}
    if present and present <= {"int", "long"}:
        return "bigint"
    if present == {"bytes"}:
        return "blob"
    return "double" if present and present <= {"int", "float"} else "varchar"


def _cell(value: object) -> str:
    text = "".join(f"\\x{byte:02X}" for byte in value) if isinstance(value, bytes) else str(value)
    return "" if value is None else '"' + text.replace('"', '""') + '"'

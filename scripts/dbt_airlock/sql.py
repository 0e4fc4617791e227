"""Small tools for composing DuckDB SQL in which users' text stays text."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection
SORTING_BYTES_A_THREAD = 600_000_000


def connect(path: Path | None = None) -> Connection:
    """A private database, in memory by default, that never reaches for the network."""
    connection = duckdb.connect(path or ":memory:", config={"autoinstall_known_extensions": False})
    connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def enclosed(query: str) -> str:
    """As a subquery, though it may end in a comment or a semicolon."""
    return f"(\n{query.rstrip().removesuffix(';')}\n)"


def path_literal(path: Path) -> str:
    """DuckDB takes every path that it reads as a glob."""
    return literal(glob.escape(str(path.absolute())))


def beside(module: str, name: str, **parts: str) -> str:
    """The query in a file beside a module, with SQL for each of its `{parts}`."""
    return Path(module).with_name(f"{name}.sql").read_text(encoding="utf-8").format(**parts)


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def let(name: str, value: str, body: str) -> str:
    """`body`, in which `name` stands for `value`, computed once."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.execute("begin")
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):  # after a fatal error there is nothing left to roll back
            connection.execute("rollback")
        raise
    connection.execute("commit")


@contextmanager
def in_utc(connection: Connection) -> Iterator[None]:
    """For a connection that is dbt's, and so gets its own zone back."""
    (zone,) = first_row(connection, "select current_setting('TimeZone')")
    connection.execute("set session TimeZone = 'UTC'")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # as in `transaction`
            connection.execute(f"set session TimeZone = {literal(zone)}")


@contextmanager
def without_statistics(connection: Connection) -> Iterator[None]:
    """DuckDB draws conclusions from what a file or a whole table says of its values, without looking at them."""
    (before,) = first_row(connection, "select current_setting('disabled_optimizers')")
    connection.execute("set disabled_optimizers = 'statistics_propagation'")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # as in `transaction`
            connection.execute(f"set disabled_optimizers = {literal(before)}")


def sort(connection: Connection, statement: str) -> None:
    """Runs a statement that sorts many rows, in little memory if that is enough."""
    try:
        with _little_memory(connection):
            connection.execute(statement)
    except duckdb.OutOfMemoryException:
        connection.execute(statement)


@contextmanager
def _little_memory(connection: Connection) -> Iterator[None]:
    """A sort would keep the whole table in memory several times over. Spilling to disk is hardly slower."""
    settings = "select current_setting('memory_limit'), current_setting('threads')"
    before, threads = first_row(connection, settings)
    (most,) = first_row(connection, f"select parse_formatted_bytes({literal(before)})")
    if most <= threads * SORTING_BYTES_A_THREAD:
        yield
        return
    connection.execute(f"set memory_limit = '{threads * SORTING_BYTES_A_THREAD}B'")
    try:
        yield
    finally:
        connection.execute(f"set memory_limit = {literal(before)}")


def first_row(connection: Connection, query: str) -> tuple[Any, ...]:
    return connection.execute(query).fetchall()[0]


def insert_rows(connection: Connection, table: str, rows: Sequence[Sequence[str | float | None]]) -> None:
    def cell(value: str | float | None) -> str:
        return "null" if value is None else literal(str(value).replace("\0", "\\0"))

    if rows:
        values = ", ".join(f"({', '.join(map(cell, row))})" for row in rows)
        connection.execute(f"insert into {table} values {values}")

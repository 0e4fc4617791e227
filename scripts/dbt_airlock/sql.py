"""Small tools for composing DuckDB SQL in which users' text stays text."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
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
def _with_setting(connection: Connection, name: str, value: str) -> Iterator[None]:
    """The connection may be dbt's, so it gets its own value back."""
    (before,) = first_row(connection, f"select current_setting('{name}')")
    scope = "session" if name == "TimeZone" else ""
    connection.execute(f"set {scope} {name} = {literal(value)}")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # as in `transaction`
            connection.execute(f"set {scope} {name} = {literal(before)}")


def in_utc(connection: Connection) -> AbstractContextManager[None]:
    return _with_setting(connection, "TimeZone", "UTC")


def without_statistics(connection: Connection) -> AbstractContextManager[None]:
    """DuckDB draws conclusions from what a file or a whole table says of its values, without looking at them."""
    return _with_setting(connection, "disabled_optimizers", "statistics_propagation")


def sort(connection: Connection, statement: str) -> None:
    """Runs a statement that sorts many rows, in little memory if that is enough."""
    try:
        with _little_memory(connection):
            connection.execute(statement)
    except duckdb.OutOfMemoryException:
        connection.execute(statement)


def _little_memory(connection: Connection) -> AbstractContextManager[None]:
    """A sort would keep the whole table in memory several times over. Spilling to disk is hardly slower."""
    settings = "select parse_formatted_bytes(current_setting('memory_limit')), current_setting('threads')"
    most, threads = first_row(connection, settings)
    enough = threads * SORTING_BYTES_A_THREAD
    return _with_setting(connection, "memory_limit", f"{enough}B") if most > enough else nullcontext()


def first_row(connection: Connection, query: str) -> tuple[Any, ...]:
    return connection.execute(query).fetchall()[0]


def insert_rows(connection: Connection, table: str, rows: Sequence[Sequence[str | float | None]]) -> None:
    def cell(value: str | float | None) -> str:
        return "null" if value is None else literal(str(value).replace("\0", "\\0"))

    if rows:
        values = ", ".join(f"({', '.join(map(cell, row))})" for row in rows)
        connection.execute(f"insert into {table} values {values}")

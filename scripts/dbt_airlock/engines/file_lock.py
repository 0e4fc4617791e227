"""A lock on a file that ends with its process, on any system: SQLite's."""

import sqlite3
from collections.abc import Callable
from pathlib import Path


def lock_file(path: Path) -> Callable[[], None] | None:
    """What releases the lock; None if another process has it."""
    connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("begin exclusive")
    except sqlite3.OperationalError as error:
        connection.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise
    return connection.close

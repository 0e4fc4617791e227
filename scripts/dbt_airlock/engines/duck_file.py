"""Finding and opening a DuckDB file."""

import os
import re
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError

NOT_A_FILE = re.compile(r":memory:|\w{2,}:|\w+=")
"""In memory, an address such as md: or s3://, or a connection string."""


def is_relative(path: str) -> bool:
    return bool(path) and not NOT_A_FILE.match(path) and not Path(path).expanduser().is_absolute()


def in_project(path: str, project: Path) -> str:
    """A profile's path, taken from the project's folder."""
    if not is_relative(path):
        return path
    if Path(path).is_file() and not (project / path).exists() and not Path("dbt_project.yml").exists():
        raise AirlockError(
            f"{path} is in {Path.cwd()}, but a relative path starts at the project, {project}. "
            "Move the file there, or give its whole path in profiles.yml."
        )
    return str(project / path)


def open_when_free(path: Path, config: Mapping[str, Any], wait_seconds: float) -> sql.Connection:
    deadline = time.monotonic() + wait_seconds
    was_free = False
    while True:
        try:
            return duckdb.connect(path, config=dict(config))
        except duckdb.ConnectionException as error:
            raise AirlockError(str(error)) from None
        except duckdb.Error as error:
            if not os.access(path, os.R_OK | os.W_OK):
                raise AirlockError(f"{path} cannot be opened: this user may not read and write it.") from None
            is_free = not _is_locked(path)
            # Twice, since a holder may have let go just after the failure.
            if is_free and was_free:
                raise AirlockError(_why_unusable(path, error)) from None
            if not is_free and time.monotonic() >= deadline:
                process = re.search(r"PID \d+", str(error))
                holder = f"another process ({process[0]})" if process else "another process"
                raise AirlockError(
                    f"{path} is in use by {holder}. Close that, or let it finish, and try again."
                ) from None
            was_free = is_free
        time.sleep(0.25)


def _why_unusable(path: Path, error: duckdb.Error) -> str:
    if not isinstance(error, duckdb.IOException | duckdb.SerializationException | duckdb.FatalException):
        return f"{path} cannot be opened: {error}"
    return f"{path} is corrupt, or is no database that this DuckDB can read. Restore it, or move it away. ({error})"


def _is_locked(path: Path) -> bool:
    try:
        with path.open("r+b") as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    return False

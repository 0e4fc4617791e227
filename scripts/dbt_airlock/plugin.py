"""The dbt-duckdb plugin through which the package reaches files. List it under `plugins` in profiles.yml."""

import json
import re
import time
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError

from dbt_airlock import sql
from dbt_airlock.engines.duck import DuckDb
from dbt_airlock.requests import answer

LOCK_WAIT_SECONDS = 10
_HELD: list[sql.Connection] = []


class Plugin(BasePlugin):
    has_waited = False

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """Called just before dbt opens the file. On a locked one, dbt would print a long traceback at once."""
        deadline = time.monotonic() + (0 if self.has_waited else LOCK_WAIT_SECONDS)
        while Path(creds.path).is_file() and (holder := _lock_holder(creds.path, config)):
            self.has_waited = True
            if time.monotonic() >= deadline:
                raise DbtRuntimeError(
                    f"{creds.path} is in use by {holder}. Close that, or let it finish, and try again."
                )
            time.sleep(0.25)

    def configure_connection(self, conn: sql.Connection) -> None:
        while _HELD:
            _HELD.pop().close()

    def modify_cursor(self, cursor: sql.Connection) -> "AnsweringCursor":
        return AnsweringCursor(cursor)


def _lock_holder(path: str, config: dict[str, Any]) -> str | None:
    try:
        # Kept open, so that no other process can take the file before dbt has it.
        _HELD.append(duckdb.connect(path, config=config))
    except duckdb.IOException as error:
        if "lock" not in str(error):
            raise DbtRuntimeError(str(error)) from None
        process = re.search(r"PID \d+", str(error))
        return f"another process ({process[0]})" if process else "another process"
    return None


class AnsweringCursor:
    """Answers a request that a macro binds to `select ?`, and passes on everything else.

    Unlike a function called from SQL, the work runs on dbt's own connection, with all of DuckDB's threads.
    """

    def __init__(self, cursor: sql.Connection) -> None:
        self._cursor = cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def execute(self, query: str, bindings: Any = None) -> Any:
        match bindings:
            case [{"airlock": str(), "reply": list() as reply} as request]:
                # Through JSON, so that YAML dates and the like arrive as plain values.
                reply.append(answer(DuckDb(self._cursor), json.loads(json.dumps(request, default=str))))
                return self._cursor
            case _:
                return self._cursor.execute(query, bindings)

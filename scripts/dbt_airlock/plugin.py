"""The dbt-duckdb plugin through which the package reaches files. List it under `plugins` in profiles.yml."""

import atexit
import gc
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.flags import get_flags
from dbt_common.exceptions import DbtRuntimeError

from dbt_airlock import sql
from dbt_airlock.engines import duck_file
from dbt_airlock.errors import AirlockError

LOCK_WAIT_SECONDS = 10
_HELD: list[sql.Connection] = []

# On its way out Python would search dbt's manifest and compiled macros for cycles, which adds a third of a second.
atexit.register(gc.freeze)


class Plugin(BasePlugin):
    has_waited = False

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """Called just before dbt opens the file. On a locked one, dbt would print a long traceback at once."""
        wait = 0 if self.has_waited else LOCK_WAIT_SECONDS
        try:
            _start_paths_at(Path(getattr(get_flags(), "PROJECT_DIR", None) or ".").absolute(), creds)
            if Path(creds.path).is_file():
                # Kept open, so that no other process can take the file before dbt has it.
                _HELD.append(duck_file.open_when_free(Path(creds.path), config, wait))
        except AirlockError as error:
            self.has_waited = True
            raise DbtRuntimeError(str(error)) from None

    def configure_connection(self, conn: sql.Connection) -> None:
        while _HELD:
            _HELD.pop().close()

    def modify_cursor(self, cursor: sql.Connection) -> "AnsweringCursor":
        return AnsweringCursor(cursor)


def _start_paths_at(project: Path, creds: Any) -> None:
    """dbt-duckdb takes the profile's relative paths from the current folder, which under cron is not the project's."""
    if project.resolve() == Path.cwd().resolve():
        return
    creds.path = duck_file.in_project(creds.path, project)
    for attached in creds.attach or []:
        attached.path = duck_file.in_project(attached.path, project)
    if duck_file.is_relative(creds.external_root):
        creds.external_root = str(project / creds.external_root)
    creds.settings = {"file_search_path": str(project), **(creds.settings or {})}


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
            case [{"airlock": request, "reply": list() as reply}]:
                # Imported late, so that a run with no job for Python does not pay for it.
                from dbt_airlock.bridge.jobs import answer
                from dbt_airlock.engines.duck import DuckDb

                reply.append(answer(DuckDb(self._cursor), request if isinstance(request, dict) else {}))
                return self._cursor
            case _:
                return self._cursor.execute(query, bindings)

"""The dbt-duckdb plugin through which the package reaches files. List it under `plugins` in profiles.yml."""

import json
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from dbt_airlock import sql
from dbt_airlock.requests import answer


class Plugin(BasePlugin):
    def modify_cursor(self, cursor: sql.Connection) -> "AnsweringCursor":
        return AnsweringCursor(cursor)


class AnsweringCursor:
    """Answers a request that a macro binds to `select ?`, and passes on everything else.

    Unlike a function called from SQL, the work runs in dbt's own transaction, with all of DuckDB's threads.
    """

    def __init__(self, cursor: sql.Connection) -> None:
        self._cursor = cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def execute(self, query: str, bindings: Any = None) -> Any:
        match bindings:
            case [{"airlock": str(), "reply": list() as reply} as request]:
                # Through JSON, so that YAML dates and the like arrive as plain values.
                reply.append(answer(self._cursor, json.loads(json.dumps(request, default=str))))
                return self._cursor
            case _:
                return self._cursor.execute(query, bindings)

"""The private database of one check, which has the names of the project's warehouse."""

import tempfile
import threading
import uuid
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.checking.plan import Plan

COMPILED = "_airlock_compiled"
FAILURES = "_airlock_check.failures"
FAILURE_COLUMNS = (
    "rule varchar, rule_id varchar, action varchar, table_name varchar, batch varchar, file varchar, line bigint, "
    "row_key varchar, column_name varchar, value varchar, reason varchar, is_cause boolean, row_json varchar, "
    "is_own boolean"
)


class Bench:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.graph, self.settings = plan.graph, plan.settings
        self._lists: dict[str, str] = {}
        self._listing = threading.RLock()
        self._database = sql.identifier(self.graph.database)
        self._of_thread = threading.local()
        self.connection = self._of_thread.cursor = sql.connect()
        steps = [*self.graph.nodes.values(), *self.graph.rules.values()]
        schemas = {
            "_airlock_check",
            *(step.schema_name for step in steps if not step.obstacle or step.id in self.graph.rules),
        }
        spill = Path(tempfile.gettempdir(), f"airlock-{uuid.uuid4().hex}")
        statements = [
            f"set temp_directory = {sql.literal(str(spill))}",
            f"set global file_search_path = {sql.literal(str(plan.target.project))}",
            f"attach if not exists ':memory:' as {self._database}",
            f"attach {sql.literal(str(folder / plan.warehouse))} as {COMPILED} (read_only)",
            *(f"create schema if not exists {self._database}.{sql.identifier(name)}" for name in schemas),
            "reset TimeZone",
            *self._session(),
            f"create table {FAILURES} ({FAILURE_COLUMNS})",
        ]
        self.connection.execute(";".join(statements))

    def _session(self) -> list[str]:
        """The compiled database has any macros and types that the project's hooks create."""
        search_path = sql.literal(f"{self._database}.main,{COMPILED}.main")
        settings = [f"set {sql.identifier(name)} = {sql.literal(value)}" for name, value in self.settings.items()]
        return [f"set search_path = {search_path}", "set enable_progress_bar = false", *settings]

    def cursor(self) -> sql.Connection:
        cursor = self.connection.cursor()
        cursor.execute(";".join(self._session()))
        return cursor

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        """Runs a statement of the plan, from any thread."""
        if not hasattr(self._of_thread, "cursor"):
            self._of_thread.cursor = self.cursor()
        rows: list[tuple[Any, ...]] = self._of_thread.cursor.execute(self._with_lists(query)).fetchall()
        return rows

    def _with_lists(self, query: str) -> str:
        """See macros/checks/late_lists.sql."""
        for marker, listing in self.graph.late_lists.items():
            if marker in query:
                with self._listing:
                    if marker not in self._lists:
                        self._lists[marker] = sql.literals([marker, *(name for (name,) in self.rows(listing))])
                query = query.replace(sql.literal(marker), self._lists[marker])
        return query

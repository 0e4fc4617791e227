"""The private database of one check. It starts empty, and has the names of the project's warehouse."""

import tempfile
import threading
import uuid
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.checking.compiled import CompiledProject
from dbt_airlock.run.runner import Runner

COMPILED = "_airlock_compiled"
FAILURES = "_airlock_check.failures"
FAILURE_COLUMNS = (
    "rule varchar, rule_id varchar, action varchar, table_name varchar, batch varchar, file varchar, line bigint, "
    "row_key varchar, column_name varchar, value varchar, reason varchar, is_cause boolean, row_json varchar, "
    "is_own boolean"
)


class CheckDatabase(Runner):
    def __init__(self, project: CompiledProject, folder: Path) -> None:
        self.project, database = project, sql.identifier(project.plan.database)
        self._lists: dict[str, str] = {}
        self._listing = threading.RLock()
        self._of_thread = threading.local()
        self._of_thread.cursor = sql.connect()
        nodes = [node for node in project.plan.nodes.values() if node.id not in project.obstacles]
        schemas = {"_airlock_check", *(step.schema_name for step in [*nodes, *project.plan.rules.values()])}
        spill = Path(tempfile.gettempdir(), f"airlock-{uuid.uuid4().hex}")
        statements = [
            f"set temp_directory = {sql.literal(str(spill))}",
            f"set global file_search_path = {sql.literal(str(project.target.project))}",
            f"attach if not exists ':memory:' as {database}",
            f"attach {sql.literal(str(folder / project.warehouse))} as {COMPILED} (read_only)",
            *(f"create schema if not exists {database}.{sql.identifier(name)}" for name in schemas),
            "reset TimeZone",
            self._session(),
            f"create table {FAILURES} ({FAILURE_COLUMNS})",
        ]
        super().__init__(project.plan, self._of_thread.cursor.execute(";".join(statements)))

    def _session(self) -> str:
        """The compiled database has any macros and types that the project's hooks create."""
        search_path = f"{sql.identifier(self.project.plan.database)}.main,{COMPILED}.main"
        settings = {"search_path": search_path, "enable_progress_bar": "false", **self.project.settings}
        return ";".join(f"set {sql.identifier(name)} = {sql.literal(value)}" for name, value in settings.items())

    def cursor(self) -> sql.Connection:
        return self.connection.cursor().execute(self._session())

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        """From any thread."""
        if not hasattr(self._of_thread, "cursor"):
            self._of_thread.cursor = self.cursor()
        rows: list[tuple[Any, ...]] = self._of_thread.cursor.execute(self._with_lists(query)).fetchall()
        return rows

    def _with_lists(self, query: str) -> str:
        """See macros/commands/check/late_lists.sql."""
        for marker, listing in self.plan.late_lists.items():
            if marker in query:
                with self._listing:
                    if marker not in self._lists:
                        self._lists[marker] = sql.literals([marker, *self.values(listing)])
                query = query.replace(sql.literal(marker), self._lists[marker])
        return query

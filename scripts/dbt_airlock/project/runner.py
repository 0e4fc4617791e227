"""dbt, run quietly in this process."""

import contextlib
import io
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock.errors import AirlockError

ANSWERS = "airlock answers: "
WHERE_RAISED = re.compile(r"(?m)^(\s*> (in|called by) .*|\s*\w+ Error( in .*)?|.*Encountered an error.*)$")


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    printed: str
    results: Sequence[Any]

    def answers(self) -> list[Any]:
        for line in self.printed.split("\n"):
            if line.startswith(ANSWERS):
                return list(json.loads(line.removeprefix(ANSWERS)))
        raise AirlockError(cause_of(self.printed))


@dataclass(frozen=True)
class Dbt:
    folder: Path
    variables: dict[str, Any] = field(default_factory=dict)
    target: str | None = None
    profiles_dir: Path | None = None
    options: tuple[str, ...] = ()

    @property
    def settings(self) -> dict[str, Any]:
        """dbt_project.yml, unrendered."""
        path = self.folder / "dbt_project.yml"
        if not path.is_file():
            raise AirlockError(f"{self.folder} is not a dbt project. Run this in one, or give --project-dir.")
        try:
            return dict(yaml.safe_load(path.read_bytes()))
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise AirlockError(f"{path} is not valid: {error}") from None

    @property
    def target_folder(self) -> Path:
        return self.folder / str(self.settings.get("target-path", "target"))

    @property
    def seed_folders(self) -> list[Path]:
        plain = [name for name in self.settings.get("seed-paths", []) if "{{" not in name]
        return [self.folder / name for name in plain or ["seeds"]]

    def profiles_folder(self) -> Path:
        """Where dbt would look when started in the project."""
        stated = self.profiles_dir or os.environ.get("DBT_PROFILES_DIR")
        beside = self.folder if (self.folder / "profiles.yml").is_file() else Path.home() / ".dbt"
        return Path(stated or beside).absolute()

    def with_variables(self, **variables: Any) -> "Dbt":
        return replace(self, variables=self.variables | variables)

    def run(self, *arguments: str) -> Outcome:
        """Raises if dbt could not start the job; a job that ran and failed is an outcome."""
        # Importing dbt takes over a second, which commands that need no project are spared.
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager
        from dbt.cli.main import dbtRunner

        _ = self.settings
        command = [
            *arguments,
            *("--quiet", "--print", "--no-use-colors", "--no-send-anonymous-usage-stats"),
            *("--project-dir", str(self.folder), "--profiles-dir", str(self.profiles_folder())),
            *("--vars", json.dumps(self.variables, default=str), *self.options),
            *(("--target", self.target) if self.target else ()),
        ]
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                result = dbtRunner().invoke(command)
            finally:
                DuckDBConnectionManager.close_all_connections()
        if isinstance(result.exception, KeyboardInterrupt):
            raise result.exception
        if result.exception:
            raise AirlockError(cause_of(str(result.exception)))
        return Outcome(result.success, printed.getvalue(), getattr(result.result, "results", []))

    def ask_all(self, questions: Sequence[tuple[str, Sequence[Any]]]) -> list[Any]:
        """What these macros of the package return for these arguments."""
        return self.run("run-operation", "airlock._answer", "--args", json.dumps({"questions": questions})).answers()

    def ask(self, macro: str, *arguments: Any) -> Any:
        return self.ask_all([(macro, arguments)])[0]


def cause_of(message: str) -> str:
    """One of dbt's errors without the lines that only say where it was raised."""
    return " ".join(WHERE_RAISED.sub("", re.sub(r"(?s)Traceback \(most recent.*", "", message)).split())

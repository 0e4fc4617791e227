"""dbt, run quietly in this process."""

import contextlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter

from dbt_airlock.bridge import replies
from dbt_airlock.errors import AirlockError

Answer = TypeVar("Answer")
StrPath = str | os.PathLike[str]

WHERE_RAISED = re.compile(r"(?m)^(\s*> (in|called by) .*|\s*\w+ Error( in .*)?|.*Encountered an error.*)$")


def from_environment(name: str) -> str | None:
    """One of dbt's settings, as dbt itself would find it."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


@dataclass(frozen=True)
class Dbt:
    folder: Path
    variables: dict[str, Any] = field(default_factory=dict)
    target: str | None = None
    profiles_dir: Path | None = None
    options: tuple[str, ...] = ()

    @classmethod
    def at(
        cls, project: StrPath, profiles: StrPath | None, target: str | None, variables: Mapping[str, Any] | None
    ) -> "Dbt":
        profiles_dir = Path(profiles).expanduser().absolute() if profiles else None
        return cls(Path(project).expanduser().absolute(), dict(variables or {}), target, profiles_dir)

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

    @cached_property
    def target_folder(self) -> Path:
        return self.folder / str(from_environment("TARGET_PATH") or self.settings.get("target-path", "target"))

    @property
    def seed_folders(self) -> list[Path]:
        plain = [name for name in self.settings.get("seed-paths", []) if "{{" not in name]
        return [self.folder / name for name in plain or ["seeds"]]

    def profiles_folder(self) -> Path:
        """Where dbt would look when started in the project."""
        stated = self.profiles_dir or from_environment("PROFILES_DIR")
        beside = self.folder if (self.folder / "profiles.yml").is_file() else Path.home() / ".dbt"
        return Path(stated or beside).absolute()

    def with_variables(self, **variables: Any) -> "Dbt":
        return replace(self, variables=self.variables | variables)

    def run(self, *arguments: str) -> list[Any]:
        """What the package replied. Raises if dbt could not start, or if a macro or a hook failed before that."""
        # Importing dbt takes over a second, which commands that need no project are spared.
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager
        from dbt.cli.main import dbtRunner

        _ = self.settings
        command = [
            *arguments,
            *("--log-level", "none", "--log-level-file", "none", "--no-print", "--no-send-anonymous-usage-stats"),
            *("--project-dir", str(self.folder), "--profiles-dir", str(self.profiles_folder())),
            *("--vars", json.dumps(self.variables, default=str), *self.options),
            *(("--target", self.target) if self.target else ()),
        ]
        errors: list[str] = []

        def keep_macro_error(event: Any) -> None:
            """The result of a failed operation has no message."""
            if event.info.name == "RunningOperationCaughtError":
                errors.append(event.data.exc)

        with contextlib.chdir(self.folder), replies.listening() as replied:
            try:
                result = dbtRunner(callbacks=[keep_macro_error]).invoke(command)
            finally:
                DuckDBConnectionManager.close_all_connections()
        if isinstance(result.exception, KeyboardInterrupt):
            raise result.exception
        if result.exception:
            raise AirlockError(cause_of(str(result.exception)))
        errors += [each.message for each in getattr(result.result, "results", []) if each.status == "error"]
        if not replied and any(errors):
            raise AirlockError(cause_of(next(filter(None, errors))))
        return replied

    def ask_all(self, questions: Sequence[tuple[str, Sequence[Any]]], answer: type[Answer]) -> list[Answer]:
        """What these macros of the package return for these arguments."""
        replied = self.run("run-operation", "airlock._answer", "--args", json.dumps({"questions": questions}))
        if not replied:
            raise AirlockError("the project's airlock package is of another release. Run `airlock upgrade`.")
        return [TypeAdapter(answer).validate_python(reply) for reply in replied[0]]

    def ask(self, macro: str, *arguments: Any, answer: type[Answer]) -> Answer:
        return self.ask_all([(macro, arguments)], answer)[0]


def cause_of(message: str) -> str:
    """One of dbt's errors without the lines that only say where it was raised."""
    return " ".join(WHERE_RAISED.sub("", re.sub(r"(?s)Traceback \(most recent.*", "", message)).split())

"""What must happen when dbt starts or ends, where no hook of the package can do it."""

import json
import sys
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
from dbt.exceptions import FailFastError
from dbt.flags import get_flags
from dbt_common.events.functions import fire_event
from dbt_common.events.types import PrintEvent
from dbt_common.invocation import get_invocation_id

from dbt_airlock_jinja import full_disk

END_HOOK = "operation.airlock.airlock-on-run-end"
NEEDS_A_PERSON = "as airlock_needs_a_person"
"""In the statement that the last hook returns after `exit_with_1`."""
COLOURS = ("green", "yellow", "red")
HEADING_LINES = 2


def _dbt_context() -> click.Context | None:
    """None where another program, such as sqlfluff, uses dbt as a library."""
    context = click.get_current_context(silent=True)
    is_dbts = context and isinstance(context.obj, dict) and {"flags", "project", "profile"} <= context.obj.keys()
    return context if is_dbts else None


def begin_attempt() -> Callable[..., None]:
    """No hook runs if the project does not parse or the warehouse is locked, so a build is noted from here."""
    context = _dbt_context()
    if context is None or not _may_publish(context.obj["flags"], context.obj["project"]):
        return lambda *_: None
    from dbt_airlock.attempts import Running

    root = Path(context.obj["project"].project_root).absolute()
    running = Running(root, context.obj["profile"].target_name, get_invocation_id())
    context.call_on_close(running.end)
    return running.note_unfinished


def bear_a_full_disk() -> None:
    context = _dbt_context()
    if context and _uses_airlock(context.obj["project"]):
        context.with_resource(full_disk.said_briefly())


def _uses_airlock(project: Any) -> bool:
    installed = Path(project.project_root, project.packages_install_path, "airlock")
    return project.project_name == "airlock" or installed.exists()


def _may_publish(flags: Any, project: Any) -> bool:
    is_whole_build = flags.WHICH == "build" and not flags.EMPTY and not getattr(flags, "SAMPLE", None)
    if not is_whole_build and getattr(flags, "MACRO", None) != "airlock.publish":
        return False
    is_trial = any(str(name).startswith(("airlock_check", "airlock_experiment")) for name in flags.VARS)
    return not is_trial and _uses_airlock(project)


def refuse_an_empty_retry() -> None:
    """dbt never retries a hook. If only the gate failed, a retry would do nothing and exit 0."""
    context = _dbt_context()
    if context is None or context.obj["flags"].WHICH != "retry":
        return
    project = context.obj["project"]
    path = Path(project.project_root, context.obj["flags"].STATE or project.target_path, "run_results.json")
    results = json.loads(path.read_bytes())["results"] if path.is_file() else []
    failed = [result["unique_id"] for result in results if result["status"] in ("error", "fail", "skipped")]
    failed += [result["unique_id"] for result in results if NEEDS_A_PERSON in (result.get("compiled_code") or "")]
    if failed and all(node.startswith(END_HOOK) for node in failed):
        raise FailFastError("The last run failed at Airlock's gate, which a retry cannot judge again. Run `dbt build`.")


def exit_with_1() -> bool:
    """Have this run count as failed, with no error printed. False if the verdict would not be there to say why."""
    from dbt.task.runnable import GraphRunnableTask

    context, name = _dbt_context(), "interpret_results"
    if context is None or not get_flags().PRINT or name not in vars(GraphRunnableTask):
        return False
    context.call_on_close(partial(setattr, GraphRunnableTask, name, vars(GraphRunnableTask)[name]))
    setattr(GraphRunnableTask, name, staticmethod(lambda _: False))
    return True


class LastWords:
    """Texts that are printed after all that dbt prints. The gravest comes last, where the eye falls."""

    def __init__(self) -> None:
        self.waiting: list[tuple[int, str]] = []
        self.context = _dbt_context()
        if self.context:
            self.context.call_on_close(self.print)

    def add(self, text: str, gravity: int) -> None:
        flags = get_flags()
        if not flags.PRINT:
            return
        lines = text.split("\n")
        if flags.USE_COLORS and sys.stdout.isatty():
            lines[:HEADING_LINES] = [click.style(line, COLOURS[gravity], bold=True) for line in lines[:HEADING_LINES]]
        self.waiting.append((gravity, "\n".join(["", *lines])))
        if not self.context:
            self.print()

    def print(self) -> None:
        for _, text in sorted(self.waiting, key=itemgetter(0)):
            fire_event(PrintEvent(msg=text))
        self.waiting.clear()

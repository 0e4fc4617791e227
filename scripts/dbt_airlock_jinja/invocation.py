"""What must happen when dbt starts or ends, where no hook of the package can do it."""

import json
import sys
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
from dbt.exceptions import FailFastError
from dbt.flags import get_flags
from dbt_common.events.functions import fire_event
from dbt_common.events.types import PrintEvent
from dbt_common.invocation import get_invocation_id

from dbt_airlock_jinja import patches

END_HOOK = "operation.airlock.airlock-on-run-end"
NEEDS_A_PERSON = "as airlock_needs_a_person"
"""In the statement that the last hook returns after `exit_with_1`."""
COLOURS = ("green", "yellow", "red")
HEADING_LINES = 2


def airlock_command() -> click.Context | None:
    """None in a project without Airlock, and where another program, such as sqlfluff, uses dbt as a library."""
    context = click.get_current_context(silent=True)
    if not (context and isinstance(context.obj, dict) and {"flags", "project", "profile"} <= context.obj.keys()):
        return None
    project = context.obj["project"]
    installed = Path(project.project_root, project.packages_install_path, "airlock")
    return context if project.project_name == "airlock" or installed.exists() else None


def begin_attempt(context: click.Context) -> Callable[..., None]:
    """No hook runs if the project does not parse or the warehouse is locked, so a build is noted from here."""
    if not _may_publish(context.obj["flags"]):
        return lambda *_: None
    from dbt_airlock.delivery.attempts import Running
    from dbt_airlock.delivery.target import Target
    from dbt_airlock.errors import AirlockError

    root, profile = Path(context.obj["project"].project_root).absolute(), context.obj["profile"]
    settings = {**profile.credentials.to_dict(), "type": profile.credentials.type}
    target = Target.of(root, context.obj["flags"].PROFILES_DIR, profile.profile_name, profile.target_name, settings)
    try:
        running = Running(target, get_invocation_id())
    except (AirlockError, OSError):  # the first hook says why the store cannot be used
        return lambda *_: None
    context.call_on_close(running.end)
    return running.note_unfinished


def _may_publish(flags: Any) -> bool:
    is_whole_build = flags.WHICH == "build" and not flags.EMPTY and not getattr(flags, "SAMPLE", None)
    if not is_whole_build and getattr(flags, "MACRO", None) != "airlock.publish":
        return False
    return not any(str(name).startswith(("airlock_check", "airlock_experiment")) for name in flags.VARS)


def refuse_an_empty_retry(context: click.Context) -> None:
    """dbt never retries a hook. If only the gate failed, a retry would do nothing and exit 0."""
    if context.obj["flags"].WHICH != "retry":
        return
    project = context.obj["project"]
    path = Path(project.project_root, context.obj["flags"].STATE or project.target_path, "run_results.json")
    results = json.loads(path.read_bytes())["results"] if path.is_file() else []
    failed = [result["unique_id"] for result in results if result["status"] in ("error", "fail", "skipped")]
    failed += [result["unique_id"] for result in results if NEEDS_A_PERSON in (result.get("compiled_code") or "")]
    if failed and all(node.startswith(END_HOOK) for node in failed):
        raise FailFastError("The last run failed at Airlock's gate, which a retry cannot judge again. Run `dbt build`.")


def exit_with_1(context: click.Context) -> bool:
    """Have this run count as failed, with no error printed. False if the verdict would not be there to say why."""
    if get_flags().PRINT:
        context.with_resource(patches.run_counted_as_failed())
    return bool(get_flags().PRINT)


class LastWords:
    """Texts that are printed after all that dbt prints. The gravest comes last, where the eye falls."""

    def __init__(self, context: click.Context) -> None:
        self.waiting: list[tuple[int, str]] = []
        context.call_on_close(self.print)

    def add(self, text: str, gravity: int) -> None:
        flags = get_flags()
        if not flags.PRINT:
            return
        lines = text.split("\n")
        if flags.USE_COLORS and sys.stdout.isatty():
            lines[:HEADING_LINES] = [click.style(line, COLOURS[gravity], bold=True) for line in lines[:HEADING_LINES]]
        self.waiting.append((gravity, "\n".join(["", *lines])))

    def print(self) -> None:
        for _, text in sorted(self.waiting, key=itemgetter(0)):
            fire_event(PrintEvent(msg=text))
        self.waiting.clear()

"""Having dbt compile a project for checks. Run as a process of its own: dbt changes the folder and global state."""

import pickle
import re
import shutil
import sys
import time
import uuid
from pathlib import Path

from pydantic import ValidationError

from dbt_airlock import sql
from dbt_airlock.checking import sources as project_sources
from dbt_airlock.checking.cache import PLAN, forget_old
from dbt_airlock.checking.plan import Graph, Plan, Rule, Sources
from dbt_airlock.delivery.target import output_of
from dbt_airlock.disk import replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.project.place import target_of
from dbt_airlock.project.runner import Dbt
from dbt_airlock.project.scratch import empty_scratch

LIMITS = ("memory_limit", "max_memory", "threads")
SECRET_SETTING = re.compile("(?i)key|secret|password|token|connection_string")


class Package(Message):
    root: Path
    below: list[str]


class Selection(Message):
    selectors: list[str]
    packages: list[Package]
    install_path: str
    environment: list[str]


def compile_into(folder: Path, dbt: Dbt) -> None:
    began, name = time.time_ns(), f"compiled-{uuid.uuid4().hex}.duckdb"
    with empty_scratch(dbt, {"checks": True}) as scratch:
        selection = scratch.dbt.ask("_check_selection", answer=Selection)
        graph = _build(scratch.dbt, selection.selectors)
        with sql.connect(scratch.warehouse) as connection:
            connection.execute("checkpoint")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(scratch.warehouse, folder / name)
    settings = {**(scratch.target.get("settings") or {})}
    settings |= {key: value for key, value in (scratch.target.get("config_options") or {}).items() if key in LIMITS}
    sources, target = _sources(dbt, selection), target_of(dbt)
    state = project_sources.state_of(sources)
    plan = Plan(
        graph=graph,
        target=target,
        output=output_of(target),
        is_duckdb=target.engine == "duckdb",
        settings={key: str(value) for key, value in settings.items() if not SECRET_SETTING.search(key)},
        warehouse=name,
        sources=sources,
        state=None if project_sources.changed_since(sources, began) else state,
    )
    replace_text(folder / PLAN, plan.model_dump_json(), name)
    forget_old(folder.glob("compiled-*"), keep=2)


def _build(dbt: Dbt, selectors: list[str]) -> Graph:
    """Where a test stops the build, go on without it, so that later rules compile too."""
    stoppers: dict[str, Rule] = {}
    while True:
        options = ("--store-failures", "--indirect-selection", "empty", "--select", *selectors)
        replies = dbt.run("build", *options) if selectors else []
        if not replies:
            raise AirlockError("this project has no feed to check files against. `airlock init` adds one.")
        try:
            graph = Graph.model_validate(replies[0])
        except ValidationError as error:
            raise AirlockError(f"the project is not as Airlock expects: {error}") from None
        failed = {rule.id: rule for rule in graph.rules.values() if rule.status in ("fail", "error")}
        remaining = [each for each in selectors if each not in {rule.selector for rule in failed.values()}]
        is_whole = all(step.status != "skipped" for step in [*graph.nodes.values(), *graph.rules.values()])
        if is_whole or remaining == selectors:
            return graph.model_copy(update={"rules": graph.rules | stoppers})
        stoppers, selectors = failed | stoppers, remaining


def _sources(dbt: Dbt, selection: Selection) -> Sources:
    roots = [dbt.folder / package.root for package in selection.packages]
    folders = [root / name for root, package in zip(roots, selection.packages, strict=True) for name in package.below]
    sources = Sources(
        folders=sorted(set(map(str, folders))),
        roots=sorted(set(map(str, [*roots, dbt.profiles_folder()]))),
        packages=str(dbt.folder / selection.install_path),
        environment=[],
    )
    names = sorted({*selection.environment, *project_sources.variables_named_in(sources)})
    return sources.model_copy(update={"environment": names})


if __name__ == "__main__":
    try:
        compile_into(*pickle.load(sys.stdin.buffer))
    except (AirlockError, OSError) as error:
        sys.exit(str(error))

"""Having dbt compile a project for checks. Run as a process of its own: dbt changes the folder and global state."""

import pickle
import re
import shutil
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.checking import sources as project_sources
from dbt_airlock.checking.cache import PLAN, forget_old
from dbt_airlock.checking.compiled import CompiledProject, Sources
from dbt_airlock.checking.obstacles import Written, obstacles_in, steps_to_compile
from dbt_airlock.delivery.target import output_of
from dbt_airlock.disk import replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import target_of
from dbt_airlock.project.scratch import empty_scratch
from dbt_airlock.run.build import build_past_failures
from dbt_airlock.run.plan import Plan

LIMITS = ("memory_limit", "max_memory", "threads")
SECRET_SETTING = re.compile("(?i)key|secret|password|token|connection_string")


class Package(Message):
    root: Path
    below: list[str]


class Unbuilt(Message):
    plan: Plan
    written: dict[str, Written]
    packages: list[Package]
    install_path: str
    environment: list[str]


def compile_into(folder: Path, dbt: Dbt) -> None:
    began, name = time.time_ns(), f"compiled-{uuid.uuid4().hex}.duckdb"
    with empty_scratch(dbt, {"checks": True}) as scratch:
        unbuilt = scratch.dbt.ask("_check_sources", answer=Unbuilt)
        obstacles = obstacles_in(unbuilt.plan, unbuilt.written)
        # Only with this option does dbt's not_null return whole rows, which say where they are from.
        storing = replace(scratch.dbt, options=(*scratch.dbt.options, "--store-failures"))
        plan = build_past_failures(storing, steps_to_compile(unbuilt.plan, obstacles))
        with sql.connect(scratch.warehouse) as connection:
            connection.execute("checkpoint")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(scratch.warehouse, folder / name)
    settings = {**(scratch.target.get("settings") or {})}
    settings |= {key: value for key, value in (scratch.target.get("config_options") or {}).items() if key in LIMITS}
    sources, target = _sources(dbt, unbuilt), target_of(dbt)
    state = project_sources.state_of(sources)
    project = CompiledProject(
        plan=plan,
        obstacles=obstacles,
        clock_readers=[id for id, own in unbuilt.written.items() if own.reads_clock and id not in obstacles],
        target=target,
        output=output_of(target),
        settings={key: str(value) for key, value in settings.items() if not SECRET_SETTING.search(key)},
        warehouse=name,
        sources=sources,
        state=None if project_sources.changed_since(sources, began) else state,
    )
    replace_text(folder / PLAN, project.model_dump_json(), name)
    forget_old(folder.glob("compiled-*"), keep=2)


def _sources(dbt: Dbt, unbuilt: Unbuilt) -> Sources:
    roots = [dbt.folder / package.root for package in unbuilt.packages]
    folders = [root / name for root, package in zip(roots, unbuilt.packages, strict=True) for name in package.below]
    sources = Sources(
        folders=sorted(set(map(str, folders))),
        roots=sorted(set(map(str, [*roots, dbt.profiles_folder()]))),
        packages=str(dbt.folder / unbuilt.install_path),
        environment=[],
    )
    names = sorted({*unbuilt.environment, *project_sources.variables_named_in(sources)})
    return sources.model_copy(update={"environment": names})


if __name__ == "__main__":
    try:
        compile_into(*pickle.load(sys.stdin.buffer))
    except (AirlockError, OSError) as error:
        sys.exit(str(error))

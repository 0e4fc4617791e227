"""Where checks keep what dbt compiled, and the rows of earlier files. All of it may be deleted at any time."""

import pickle
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from dbt_airlock import disk
from dbt_airlock.checking import sources
from dbt_airlock.checking.compiled import CompiledProject
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.terminal import working

PLAN = "plan.json"
MOST_PLANS = 8
_COMPILING = threading.Lock()


def cache_of(dbt: Dbt) -> Path:
    return dbt.target_folder / "airlock-check"


def plan_folder(dbt: Dbt) -> Path:
    """One for each way of calling dbt. The project's own place counts, since a copy of it brings target/ along."""
    call = [dbt.folder, dbt.variables, dbt.target, dbt.profiles_folder()]
    return cache_of(dbt) / f"plan-{disk.digest_of(call)[:16]}"


def current_project(dbt: Dbt) -> tuple[CompiledProject, bool]:
    """The project as it now stands, and whether it had to be compiled."""
    folder = plan_folder(dbt)
    with _COMPILING:
        project = _kept_project(folder)
        if project and project.state == sources.state_of(project.sources) and (folder / project.warehouse).is_file():
            return project, False
        return _compiled(dbt), True


def new_project(dbt: Dbt) -> CompiledProject:
    with _COMPILING:
        return _compiled(dbt)


def _kept_project(folder: Path) -> CompiledProject | None:
    try:
        return _read(folder / PLAN, disk.state_of(folder / PLAN))
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=MOST_PLANS)
def _read(path: Path, state: tuple[int, ...]) -> CompiledProject:
    return CompiledProject.model_validate_json(path.read_bytes())


def _compiled(dbt: Dbt) -> CompiledProject:
    folder = plan_folder(dbt)
    with working("Compiling the project"):
        run_compiler(folder, dbt)
    forget_old(folder.parent.glob("plan-*"), keep=MOST_PLANS)
    return _read(folder / PLAN, disk.state_of(folder / PLAN))


def run_compiler(folder: Path, dbt: Dbt) -> None:
    command = [sys.executable, "-P", "-m", "dbt_airlock.checking.compiling"]
    done = subprocess.run(command, input=pickle.dumps((folder, dbt)), capture_output=True, check=False)
    if done.returncode:
        raise AirlockError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "dbt did not finish")


def forget_old(paths: Iterable[Path], keep: int) -> None:
    """Another check may be removing them too, or on Windows still reading one."""
    with suppress(OSError):
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns)[keep:]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

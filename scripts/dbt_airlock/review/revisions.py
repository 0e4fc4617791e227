"""Building a git revision and the working tree side by side, in scratch space and on the same files."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_airlock.contracts.scaffold.project import POINTER, VENDORED
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.scratch import Scratch, scratch_copy
from dbt_airlock.read.feed.remote import is_url
from dbt_airlock.run.build import Build, build_past_failures
from dbt_airlock.terminal import progress


@dataclass(frozen=True)
class Revision:
    scratch: Scratch
    build: Build


@contextmanager
def both_revisions(dbt: Dbt, reference: str) -> Iterator[tuple[Revision, Revision]]:
    with tempfile.TemporaryDirectory(prefix="airlock-", ignore_cleanup_errors=True) as temporary:
        folder = _check_out(dbt, reference, Path(temporary))
        with scratch_copy(dbt, judge=True) as scratch:
            progress("Building the working tree")
            head = Revision(scratch, build_past_failures(scratch.dbt))
            old = replace(dbt, folder=folder, profiles_dir=dbt.profiles_folder())
            with scratch_copy(old, warehouse_from=dbt.folder, judge=True) as old_scratch:
                progress(f"Building {reference}")
                yield _build_on_files_of(old_scratch, head, dbt.folder), head


def _git(folder: Path, *arguments: str, **environment: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=os.environ | environment, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise AirlockError("review needs git") from None
    if done.returncode:
        raise AirlockError(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def _check_out(dbt: Dbt, reference: str, temporary: Path) -> Path:
    """Through an index of its own, so that the repository is left as it is."""
    _ = dbt.settings
    top = Path(_git(dbt.folder, "rev-parse", "--show-toplevel"))
    try:
        commit = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
    except AirlockError:
        raise AirlockError(f"git knows no revision {reference!r}. In CI, fetch the whole history.") from None
    index = str(temporary / "index")
    _git(top, "read-tree", commit, GIT_INDEX_FILE=index)
    _git(top, "checkout-index", "--all", f"--prefix={temporary / 'base'}/", GIT_INDEX_FILE=index)
    folder = temporary / "base" / _git(dbt.folder, "rev-parse", "--show-prefix")
    if not (folder / "dbt_project.yml").is_file():
        raise AirlockError(f"{reference} has no dbt project here, so there is nothing to compare with")
    _lend_packages(dbt, folder)
    return folder


def _lend_packages(dbt: Dbt, folder: Path) -> None:
    """Installed packages are not in git. A copy of Airlock is, but this release can only ask its own."""
    for own in (VENDORED, POINTER.parent) if (dbt.folder / VENDORED).is_dir() else ():
        if (dbt.folder / own).is_dir() and not (folder / own).is_symlink():
            shutil.rmtree(folder / own, ignore_errors=True)
            shutil.copytree(dbt.folder / own, folder / own)
    name = dbt.settings.get("packages-install-path", "dbt_packages")
    for package in (dbt.folder / name).glob("*"):
        if not (folder / name / package.name).exists():
            (folder / name).mkdir(exist_ok=True)
            (folder / name / package.name).unlink(missing_ok=True)
            _copy_package(package, folder / name / package.name)


def _copy_package(package: Path, copy: Path) -> None:
    """A link would need a privilege on Windows. A local package is a whole checkout, so its data stays behind."""
    left_out = (".*", "dbt_packages", "target", "logs", "inbox", "deliveries", "reports", "targets", "*.duckdb")

    def at_the_top(folder: str, names: list[str]) -> set[str]:
        return shutil.ignore_patterns(*left_out)(folder, names) if Path(folder) == package else set()

    if package.is_dir():
        shutil.copytree(package, copy, ignore=at_the_top, ignore_dangling_symlinks=True)


def _build_on_files_of(scratch: Scratch, head: Revision, project: Path) -> Revision:
    files = {}
    for node in head.build.nodes.values():
        if node.load:
            patterns = node.load.other_files or list(node.load.contract().feed.files) or str(node.load.own_file)
            files[node.name] = [
                _absolute(pattern, project) for pattern in ([patterns] if isinstance(patterns, str) else patterns)
            ]
    known = scratch.dbt.ask("_loaded_seed_names", answer=list[str])
    usual = [node.name for node in head.build.nodes.values() if node.load and not node.load.other_files]
    dbt = scratch.dbt.with_variables(
        airlock_files={name: files[name] for name in known if name in files},
        airlock_experiment=scratch.dbt.variables["airlock_experiment"] | {"with_usual_files": usual},
    )
    scratch = replace(scratch, dbt=dbt)
    return Revision(scratch, build_past_failures(scratch.dbt))


def _absolute(pattern: str, project: Path) -> str:
    return pattern if is_url(pattern) else str(project / Path(pattern).expanduser())

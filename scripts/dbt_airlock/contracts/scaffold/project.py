"""Laying out a new project, or a further feed in one. Nothing that exists is ever replaced."""

import csv
import io
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from dbt_airlock.errors import AirlockError
from dbt_airlock.read.locate import OFFICE_LOCK_PREFIX

TEMPLATE = Path(__file__).parent / "template"
VENDORED = Path("vendor/airlock")
WORKFLOW = Path(".github/workflows/airlock.yml")
POINTER = Path("dbt_packages/airlock/dbt_project.yml")
IGNORED_DATA = ["/inbox/", "/deliveries/", "/reports/", "/targets/", "*.duckdb", "*.duckdb.wal", "*.duckdb.tmp/"]
IGNORED_TOOLING = ["/target/", "/logs/", "/.venv/", ".user.yml", "/dbt_packages/*", "!/dbt_packages/airlock/"]

Plan = dict[Path, str | Path]
"""Files to make: their text, or a file to copy."""


@dataclass(frozen=True)
class FeedTexts:
    headers: Sequence[str]
    seed_yaml: str
    model_yaml: str
    waits_for: Sequence[str] = ()
    """Seeds that its rules read."""
    other_files: Mapping[Path, str] = field(default_factory=dict)


def package_files() -> Plan:
    """The dbt package: inside the wheel, or the checkout itself when installed from one."""
    here = Path(__file__).parents[2]
    root = here / "package" if (here / "package").is_dir() else here.parents[1]
    paths = [root / "dbt_project.yml", root / "LICENSE", *_files_below(root / "macros")]
    return {VENDORED / path.relative_to(root): path for path in paths}


def create(folder: Path, name: str, sources: Sequence[Path], feed: FeedTexts, with_workflow: bool) -> list[Path]:
    plan = _feed_files(name, sources, feed)
    if with_workflow:
        plan[WORKFLOW] = TEMPLATE.with_name("workflow.yml")
    if (folder / "dbt_project.yml").exists():
        _check_project(folder, name)
    else:
        plan |= {path.relative_to(TEMPLATE): path for path in _files_below(TEMPLATE)} | package_files()
    plan = {path: content for path, content in plan.items() if not _is_itself(folder / path, content)}
    if taken := [str(folder / path) for path in plan if (folder / path).exists() or (folder / path).is_symlink()]:
        raise AirlockError(f"{taken[0]} exists already, and init never overwrites. Choose another name or folder.")
    _ignore_data(folder)
    _write(folder, plan)
    (folder / "inbox" / name).mkdir(parents=True, exist_ok=True)
    return list(plan)


def upgrade(folder: Path) -> None:
    """Replace the project's copy of the package by this release's."""
    if not (folder / VENDORED / "dbt_project.yml").is_file():
        raise AirlockError(f"{folder} has no {VENDORED}. For a package from git, change its revision and `dbt deps`.")
    shutil.rmtree(folder / VENDORED)
    installed = folder / POINTER.parent
    if installed.is_symlink():
        installed.unlink()
    elif installed.exists():
        shutil.rmtree(installed)
    _write(folder, package_files() | {POINTER: TEMPLATE / POINTER})


def check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise AirlockError(f"--name {name!r} must be lower-case letters, digits and _, from a letter, at most 40")


def _feed_files(name: str, sources: Sequence[Path], feed: FeedTexts) -> Plan:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(feed.headers)
    waiting = "".join(f"-- depends_on: {{{{ ref('{seed}') }}}}\n" for seed in feed.waits_for)
    if clash := {name, f"raw_{name}"}.intersection(feed.waits_for):
        raise AirlockError(f"the contract has a baseline called {clash.pop()}. Choose another name.")
    plan: Plan = {
        **feed.other_files,
        Path(f"seeds/raw_{name}.csv"): header.getvalue(),
        Path(f"seeds/raw_{name}.yml"): feed.seed_yaml,
        Path(f"models/{name}.sql"): f"{waiting}{{{{ airlock.passed(ref('raw_{name}')) }}}}\n",
        Path(f"models/{name}.yml"): feed.model_yaml,
    }
    for source in sources:
        copy = Path("inbox", name, source.name)
        if copy in plan:
            raise AirlockError(f"two files are called {source.name}. Rename one: the name is the batch.")
        if source.name.startswith((".", OFFICE_LOCK_PREFIX)):
            raise AirlockError(f"{source.name} would be taken for a hidden or lock file, and skipped. Rename it.")
        if not source.is_file():
            raise AirlockError(f"{source} is not a file.")
        plan[copy] = source
    return plan


def _check_project(folder: Path, name: str) -> None:
    try:
        settings = dict(yaml.safe_load((folder / "dbt_project.yml").read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError):
        raise AirlockError(f"{folder / 'dbt_project.yml'} is not a valid dbt project file") from None
    installed = folder / settings.get("packages-install-path", "dbt_packages") / "airlock"
    if settings.get("name") != "airlock" and not installed.exists() and not (folder / VENDORED).exists():
        raise AirlockError(f"{folder} is a dbt project without the airlock package. See docs/guides/dbt-project.md.")
    for key, place in (("seed-paths", "seeds"), ("model-paths", "models")):
        if not any(place in str(path) for path in settings.get(key, [place])):
            raise AirlockError(f"init writes to {place}/, which is not among this project's {key}")
    for pattern in (f"models/**/{name}.sql", f"models/**/raw_{name}.sql", f"seeds/**/raw_{name}.csv"):
        for clash in folder.glob(pattern):
            raise AirlockError(f"{clash} exists already, and init never overwrites. Choose another name.")


def _files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _is_itself(target: Path, content: str | Path) -> bool:
    return isinstance(content, Path) and target.exists() and target.samefile(content)


def _write(folder: Path, plan: Mapping[Path, str | Path]) -> None:
    for path, content in plan.items():
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, target)
            os.utime(target, (content.stat().st_atime, content.stat().st_mtime))
        else:
            target.write_text(content, encoding="utf-8", newline="\n")


def _ignore_data(folder: Path) -> None:
    """Add to .gitignore, keeping what it has, before any data lands in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / ".gitignore"
    present = path.read_bytes() if path.exists() else b""
    wanted = IGNORED_DATA + ([] if (folder / "dbt_project.yml").exists() else IGNORED_TOOLING)
    if missing := [line.encode() for line in wanted if line.encode() not in present.splitlines()]:
        with path.open("ab") as file:
            file.write(b"\n" * (present[-1:] not in (b"", b"\n")) + b"\n".join(missing) + b"\n")

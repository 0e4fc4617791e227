"""Telling, without dbt, whether a project is still the one that dbt compiled."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import duckdb

from dbt_airlock import __version__, disk
from dbt_airlock.checking.compiled import Sources

READ_BY_DBT = (".sql", ".yml", ".yaml", ".csv", ".py", ".md", ".jinja", ".j2", ".jinja2", ".dbtignore")
IN_A_ROOT = re.compile(r"[^.].*\.yml|\.dbtignore")
ENV_VAR = re.compile(r"""env_var\(\s*\\?['"]+(\w+)""")


def files_of(sources: Sources) -> Iterator[os.DirEntry[str]]:
    for root in sources.roots:
        yield from (entry for entry in _entries(root) if IN_A_ROOT.fullmatch(entry.name))
    waiting = list(sources.folders)
    while waiting:
        for entry in _entries(waiting.pop()):
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            elif entry.name.lower().endswith(READ_BY_DBT) and entry.is_file():
                yield entry


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def state_of(sources: Sources) -> str:
    """It holds no value of the environment, which may be a secret."""
    files = {entry.path: disk.state_of(entry) for entry in files_of(sources)}
    packages = sorted(entry.name for entry in _entries(sources.packages))
    names = [*sources.environment, *(name for name in os.environ if name.startswith("DBT_"))]
    environment = {name: os.environ.get(name) for name in names}
    return disk.digest_of([__version__, duckdb.__version__, files, packages, environment])


def changed_since(sources: Sources, nanoseconds: int) -> bool:
    paths = {path for entry in files_of(sources) for path in (entry.path, str(Path(entry.path).parent))}
    return any(Path(path).stat().st_ctime_ns >= nanoseconds for path in paths - set(sources.roots))


def variables_named_in(sources: Sources) -> set[str]:
    """dbt lists only those that it met while parsing."""
    code = [Path(entry.path) for entry in files_of(sources) if not entry.name.endswith(".csv")]
    return {name for path in code for name in ENV_VAR.findall(path.read_text("utf-8", errors="replace"))}

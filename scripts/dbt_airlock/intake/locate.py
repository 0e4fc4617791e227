"""From paths and globs to named files."""

import csv
import glob
import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock.errors import AirlockError

WILDCARD = re.compile(r"[*?\[]")
OFFICE_LOCK_PREFIX = "~$"


@dataclass(frozen=True)
class Export:
    name: str
    path: Path
    member: str | None = None
    """Its name in the .zip at `path`."""
    passed_over: tuple[str, ...] = ()
    """On an archive's first member: the names of those that are not read."""


def find_exports(declared: Sequence[str], other: object, own_file: Path, root: Path) -> tuple[str, list[Export]]:
    """Where a seed's files come from in this run (`airlock_files`, `files` or `seed`), and the files."""
    if other is not None:
        patterns = other if isinstance(other, list) else [other]
        if not patterns or not all(pattern and isinstance(pattern, str) for pattern in patterns):
            raise AirlockError("airlock_files takes a path, a glob or a list of them for each seed")
        return "airlock_files", locate(patterns, root)
    if not declared:
        return "seed", [Export(own_file.name, own_file)]
    with own_file.open(encoding="utf-8", errors="replace", newline="") as file:
        if len(list(itertools.islice(filter(any, csv.reader(file)), 2))) > 1:
            raise AirlockError(
                f"{own_file.name} has rows, but with `files` it is only the header. Move the rows there."
            )
    return "files", locate(declared, root)


def locate(patterns: Sequence[str], root: Path) -> list[Export]:
    """Every file that the patterns reach, named by its path below their fixed part."""
    bases, paths = [], {}
    for pattern in patterns:
        base, found = _expand(pattern, root)
        bases.append(base)
        paths.update({path.resolve(): path for path in found})
    top = Path(os.path.commonpath(bases))
    exports = [Export(_name(path.relative_to(top)), path) for path in paths.values()]
    return sorted(exports, key=lambda export: export.name)


def _expand(pattern: str, root: Path) -> tuple[Path, list[Path]]:
    whole = Path(os.path.normpath(root / Path(pattern).expanduser()))
    if whole.is_file():
        return whole.parent, [whole]
    # A folder that exists is taken as written, even with brackets in its name.
    base = next(folder for folder in (whole, *whole.parents) if folder.is_dir())
    rest = "*" if base == whole else str(whole.relative_to(base))
    if not WILDCARD.search(rest):
        raise AirlockError(f"the file {pattern} does not exist (looked for {whole})")
    found = [base / name for name in glob.glob(rest, root_dir=base, recursive=True)]  # noqa: PTH207
    for path in found:
        if not path.exists():
            raise AirlockError(f"{path} is a link to a file that does not exist")
    files = [path for path in found if path.is_file() and not path.name.startswith(OFFICE_LOCK_PREFIX)]
    if not files:
        raise AirlockError(f"no file matches {pattern} (looked in {base})")
    return base, files


def _name(path: Path) -> str:
    return path.as_posix().encode("utf-8", "backslashreplace").decode("utf-8")

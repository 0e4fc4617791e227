"""From paths and globs to named files."""

import csv
import glob
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from dbt_airlock.errors import AirlockError, NoFiles
from dbt_airlock.read.feed import passed_over, remote
from dbt_airlock.read.remarks import Remark
from dbt_airlock.settings.per_file import is_named_by
from dbt_airlock.settings.schema import Feed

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


@dataclass(frozen=True)
class Inbox:
    origin: str
    """Where a seed's files come from in this run: `airlock_files`, `files` or `seed`."""
    exports: Sequence[Export]
    passed_over: Sequence[Remark] = ()


@dataclass(frozen=True)
class Reach:
    """A path or glob, as the folder that it starts in and the rest."""

    written: str
    base: Path
    rest: str
    may_be_empty: bool = False

    def files(self) -> list[Path]:
        found = [self.base / name for name in glob.glob(self.rest, root_dir=self.base, recursive=True)]  # noqa: PTH207
        for path in found:
            if not path.exists():
                raise AirlockError(f"{path} is a link to a file that does not exist")
        return [path for path in found if path.is_file() and not (self.is_glob and _is_lock_file(path.name))]

    def is_whole(self, path: Path) -> bool:
        """A pattern that spells out a partial file's ending means it."""
        if not self.is_glob or passed_over.is_partial(self.rest):
            return True
        return not passed_over.is_partial(path.name) and not passed_over.is_placeholder(path)

    @property
    def is_glob(self) -> bool:
        return bool(WILDCARD.search(re.sub(r"\[[*?\[]\]", "", self.rest)))

    def near_misses(self, root: Path) -> Iterator[Path]:
        """An inbox that holds the project itself has other things in its folders."""
        if not self.is_glob:
            return
        for folder, folders, names in os.walk(self.base):
            folders[:] = [name for name in folders if not name.startswith(".") and not root.is_relative_to(self.base)]
            for name in names:
                if not name.startswith(".") and not _is_lock_file(name) and passed_over.is_near(name, self.rest):
                    yield Path(folder, name)


def find_exports(
    feed: Feed,
    other: object,
    own_file: Path,
    root: Path,
    rivals: Sequence[str] | None = (),
    may_fetch: bool = True,
    may_be_empty: bool = False,
) -> Inbox:
    """`other` is what `airlock_files` gives for the seed, and `rivals` are the `files` of the other seeds.

    Unless it `may_fetch`, an address stands for the copies that the last build made. It `may_be_empty` if
    the store keeps files for it.
    """
    if other is not None:
        patterns = other if isinstance(other, list) else [other]
        if not patterns or not all(pattern and isinstance(pattern, str) for pattern in patterns):
            raise AirlockError("airlock_files takes a path, a glob or a list of them for each seed")
        reaches = [_reach(each, root, may_fetch, may_be_empty) for each in patterns]
        return _inbox("airlock_files", reaches, root, feed.ignore, None)
    if not feed.files:
        return Inbox("seed", [Export(own_file.name, own_file)])
    with own_file.open(encoding="utf-8", errors="replace", newline="") as file:
        if len(list(itertools.islice(filter(any, csv.reader(file)), 2))) > 1:
            raise AirlockError(
                f"{own_file.name} has rows, but with `files` it is only the header. Move the rows there."
            )
    reaches = [_reach(each, root, may_fetch, may_be_empty) for each in feed.files]
    return _inbox("files", reaches, root, feed.ignore, rivals)


def _inbox(
    origin: str, reaches: Sequence[Reach], root: Path, ignored: Sequence[str], rivals: Sequence[str] | None
) -> Inbox:
    """Each file is named by its path below the patterns' fixed part. With no `rivals`, near misses are not sought."""
    top = Path(os.path.commonpath([reach.base for reach in reaches]))

    def counts(path: Path) -> bool:
        return not any(is_named_by(name_of(path.relative_to(top)), each) for each in ignored)

    read: dict[Path, Path] = {}
    unread: dict[Path, Reach] = {}
    for reach in reaches:
        found = list(filter(counts, reach.files()))
        whole = {path.resolve(): path for path in found if reach.is_whole(path)}
        missed = [*found, *(filter(counts, reach.near_misses(root)) if rivals is not None else [])]
        if not whole and not reach.may_be_empty:
            there = f". Not read: {name_of(missed[0].relative_to(top))}" if missed else ""
            raise NoFiles(f"no file matches {reach.written} (looked in {reach.base}){there}")
        read |= whole
        unread |= {path: reach for path in missed if path.is_file() and not passed_over.is_placeholder(path)}
    unread = {path: reach for path, reach in unread.items() if path.resolve() not in read}
    findings = [
        passed_over.finding_on(name_of(path.relative_to(top)), path.stat().st_mtime, reach.written)
        for path, reach in sorted(unread.items())
        if not any(_reaches(rival, path, reach, root) for rival in rivals or ())
    ]
    exports = [Export(name_of(path.relative_to(top)), path) for path in read.values()]
    return Inbox(origin, sorted(exports, key=lambda export: export.name), findings)


def _reach(pattern: str, root: Path, may_fetch: bool, may_be_empty: bool) -> Reach:
    if remote.is_url(pattern):
        found = remote.mirrored(pattern, root, _is_matched) if may_fetch else remote.last_mirrored(pattern, root)
        return Reach(pattern, *found, may_be_empty)
    whole = _whole_path(pattern, root)
    if whole.is_file():
        return Reach(pattern, whole.parent, glob.escape(whole.name))
    # A folder that exists is taken as written, even with brackets in its name.
    base = next(folder for folder in (whole, *whole.parents) if folder.is_dir())
    rest = "*" if base == whole else whole.relative_to(base).as_posix()
    if may_be_empty and base != whole:
        # Files are named from the same folder, whether or not it exists.
        base = next(folder for folder in whole.parents if not WILDCARD.search(str(folder.relative_to(base))))
        rest = whole.relative_to(base).as_posix()
    elif not WILDCARD.search(rest):
        raise NoFiles(f"the file {pattern} does not exist (looked for {whole})")
    return Reach(pattern, base, rest, may_be_empty)


def _whole_path(pattern: str, root: Path) -> Path:
    return Path(os.path.normpath(root / Path(pattern).expanduser()))


def _reaches(pattern: str, path: Path, found_by: Reach, root: Path) -> bool:
    """Whether another seed's pattern takes a file."""
    name = path.as_posix()
    if remote.is_url(found_by.written):
        name = found_by.written.removesuffix(found_by.rest).rstrip("/") + f"/{path.relative_to(found_by.base)}"
    whole = pattern.rstrip("/") if remote.is_url(pattern) else _whole_path(pattern, root).as_posix()
    return whole in (name, name.rpartition("/")[0]) or _is_matched(name, whole)


def _is_matched(name: str, pattern: str) -> bool:
    if "**" in pattern:
        return fnmatchcase(name, pattern.replace("**/", "*"))
    return fnmatchcase(name, pattern) and name.count("/") == pattern.count("/")


def _is_lock_file(name: str) -> bool:
    return name.startswith(OFFICE_LOCK_PREFIX)


def name_of(path: Path) -> str:
    return path.as_posix().encode("utf-8", "backslashreplace").decode("utf-8")

"""Files inside a .zip or a .gz, and the limits on what those may unpack to."""

import gzip
import hashlib
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from dbt_airlock.disk import sha256_of, state_of
from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.locate import OFFICE_LOCK_PREFIX, Export
from dbt_airlock.read.offers import yaml_line
from dbt_airlock.settings.per_file import is_named_by
from dbt_airlock.settings.schema import Layout

MOST_BYTES = 100_000_000_000
MOST_TIMES_ITS_SIZE = 200
ALWAYS_ALLOWED_BYTES = 200_000_000
MOST_MEMBERS = 10_000
TABLE_ENDINGS = {".csv", ".tsv", ".gz", ".parquet", ".jsonl", ".xlsx", ".xls", ".ods"}


def refuse_if_too_large(size: int, path: Path, most: int = MOST_BYTES) -> None:
    """`size` is what `path` unpacks to, or has so far."""
    limit = min(most, max(ALWAYS_ALLOWED_BYTES, MOST_TIMES_ITS_SIZE * path.stat().st_size))
    if size > limit:
        raise UnreadableFile(
            f"the file unpacks to more than {limit // 10**6:,} MB, which is the limit for one of its size",
            "If it is real data, ask the sender for plain CSV.",
        )


def is_zip(export: Export) -> bool:
    return export.member is None and export.path.suffix.lower() == ".zip"


@lru_cache(maxsize=4)
def _opened(path: Path, state: tuple[int, ...]) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _archive(path: Path) -> zipfile.ZipFile:
    """Kept open, since reading its list again for each member would take quadratic time."""
    return _opened(path, state_of(path))


def members_of(export: Export, layout: Layout) -> list[Export]:
    """The files in a .zip. Any other file stands for itself, and so does a .zip that will not open."""
    if not is_zip(export):
        return [export]
    try:
        names, passed_over = _member_names(export.path, layout.members)
    except Exception:  # `unpacked` meets it again, where it becomes the file's finding
        return [export]
    first, *others = (Export(f"{export.name}/{name}", export.path, name) for name in names)
    return [replace(first, passed_over=passed_over), *others]


def _member_names(path: Path, globs: Sequence[str]) -> tuple[list[str], tuple[str, ...]]:
    """Those to read, and those that the globs leave out."""
    files = [member for member in _archive(path).infolist() if not member.is_dir() and _is_visible(member.filename)]
    members = [member for member in files if not globs or any(is_named_by(member.filename, glob) for glob in globs)]
    if not members:
        cause = "no file in the archive matches `members`" if globs else "the archive holds no files"
        raise UnreadableFile(cause, "Ask the sender for it again.")
    if len(members) > MOST_MEMBERS:
        raise UnreadableFile(f"the archive holds more than {MOST_MEMBERS:,} files, which is the limit", "Split it.")
    refuse_if_too_large(sum(member.file_size for member in members), path)
    names = Counter(member.filename for member in members)
    name, copies = names.most_common(1)[0]
    if copies > 1:
        raise UnreadableFile(f"the archive holds {copies} files called {name!r}", "Ask the sender which one counts.")
    return sorted(names), tuple(sorted(member.filename for member in files if member.filename not in names))


def _is_visible(name: str) -> bool:
    path = PurePosixPath(name)
    return "__MACOSX" not in path.parts and not path.name.startswith((".", OFFICE_LOCK_PREFIX))


def if_it_is_not_data(export: Export, others: Iterable[Export]) -> str:
    """A sentence to add to a remedy, for a file such as an archive's README."""
    ending = PurePosixPath(export.member or "").suffix
    if export.member is None or ending.lower() in TABLE_ENDINGS:
        return ""
    endings = {PurePosixPath(other.member).suffix for other in others if other.member}
    if not endings - {ending}:
        return ""
    members = yaml_line("members", sorted(f"*{other}" for other in endings - {ending}))
    return f" If it is not data, read only the others: `{members}`."


def checksum(export: Export) -> str:
    """Of a member's own bytes, so that it is the same file in next week's archive."""
    if export.member is None:
        return sha256_of(export.path)
    try:
        with _archive(export.path).open(export.member) as member:
            return hashlib.file_digest(member, "sha256").hexdigest()  # type: ignore[arg-type]
    except Exception:  # as in `members_of`
        return sha256_of(export.path)


def unpacked(export: Export, layout: Layout, scratch: Path) -> Path:
    """A plain file with the export's content, and the ending that gives its format."""
    path = export.path
    if is_zip(export):
        _member_names(path, layout.members)
    if export.member is not None:
        if _archive(path).getinfo(export.member).flag_bits & 1:
            raise UnreadableFile("the file has a password", "Unpack the archive, or ask for one with none.")
        with _archive(path).open(export.member) as member:
            path = _copy(member, export.path, PurePosixPath(export.member).suffixes[-2:], scratch)
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as stream:
            path = _copy(stream, export.path, path.suffixes[-2:-1], scratch)
    if path.suffix.lower() == ".zip":
        raise UnreadableFile("the file is an archive inside an archive", "Unpack the outer one.")
    return path


def _copy(stream: IO[bytes] | gzip.GzipFile, packed: Path, suffixes: Sequence[str], scratch: Path) -> Path:
    ending = "".join(suffix for suffix in suffixes if suffix[1:].isalnum())[-20:]
    with tempfile.NamedTemporaryFile(dir=scratch, suffix=ending, delete=False) as copy:
        while block := stream.read(1_000_000):
            copy.write(block)
            refuse_if_too_large(copy.tell(), packed)
    return Path(copy.name)

"""Keeping other builds out of a schema. Each lock ends with its process, so a kill leaves nothing behind."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError

Release = Callable[[], None]
_HELD: list[Release] = []


@dataclass(frozen=True)
class Claim:
    """The nodes that a run works on. With no `writes`, or on an engine that has one lock, it is the whole schema."""

    schema: str
    writes: Sequence[str] = ()
    reads: Sequence[str] = ()


def hold(claim: Claim, take: Callable[[Claim], Release | None]) -> None:
    """`take` returns what releases the lock, or None if another build has it."""
    release_all()
    release = take(claim)
    if release is None:
        raise AirlockError(f"Another build is using the schema {claim.schema}. Let it finish, and try again.")
    _HELD.append(release)


def release_all() -> None:
    while _HELD:
        _HELD.pop()()


def lock_file(path: Path, wait_seconds: float = 0) -> Release | None:
    """By SQLite, whose locks work alike on every system."""
    try:
        connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None, check_same_thread=False)
        connection.execute("pragma journal_mode = memory")  # so that it needs no room on the disk
        connection.execute("begin exclusive")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise AirlockError(f"the lock {path} cannot be taken: {error}") from None
    return connection.close


@contextmanager
def alone_with(path: Path, if_taken: Exception, wait_seconds: float = 0) -> Iterator[None]:
    if not (release := lock_file(path, wait_seconds)):
        raise if_taken
    try:
        yield
    finally:
        release()


def lock_on_this_machine(*names: object) -> Release | None:
    """For a warehouse that has no locks of its own, and no file to put one beside."""
    return lock_file(path_on_this_machine(*names))


def path_on_this_machine(*names: object) -> Path:
    folder = os.environ.get("AIRLOCK_STAGING_DIR") or tempfile.gettempdir()
    return Path(folder, f"airlock-{digest_of(names)[:16]}.lock")

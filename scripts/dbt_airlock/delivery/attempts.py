"""Builds that began and have not finished, as files that can be read while a build holds the warehouse."""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from dbt_airlock.delivery.standing import FOLDER
from dbt_airlock.delivery.target import Target, store_of
from dbt_airlock.disk import as_json, digest_of
from dbt_airlock.engines.locks import Release, lock_file
from dbt_airlock.errors import AirlockError
from dbt_airlock.store.folder import Folder

OLD_FOLDER = "target/airlock/attempts"
"""Of 0.2.0, in the project."""
DATASETS = "datasets.txt"
BUILDS, UPKEEP = "attempts", "upkeep"
SECONDS_BETWEEN_SIGNS = 20
"""No lock shows that a job on another machine lives, so it writes to a bucket this often."""
_OWN_UPKEEP: set[str] = set()
"""An erasure may start a build of its own."""


@dataclass(frozen=True)
class Attempt:
    run_id: str
    began_at: str
    datasets: list[str] | None = None
    """None until the build has got far enough to know."""
    has_ended: bool = False


class Attempts:
    """One target's builds, or its commands of upkeep."""

    def __init__(self, target: Target, kind: str = BUILDS) -> None:
        self.store, own = store_of(target), digest_of(target.name)[:12]
        self.folder = f"{FOLDER}/{kind}/{own}"
        old = Folder(target.project / OLD_FOLDER)
        if names := [name for name in old.names(own) if kind == BUILDS and not name.endswith(".lock")]:
            try:
                self.store.put({f"{self.folder}/{name}": old.root / own / name for name in names})
                old.remove(own)
            except OSError:  # `status` may have no right to write
                self.store, self.folder = old, own

    def all(self) -> list[tuple[Attempt, bool]]:
        """The oldest first, each with whether it is still running."""
        found = []
        for name, written_at in self.store.files(self.folder).items():
            if name.endswith(".json") and (content := self.store.read(f"{self.folder}/{name}")) is not None:
                began_at = datetime.fromtimestamp(written_at, UTC).isoformat()
                attempt = Attempt(**json.loads(content)) if content else Attempt(name.removesuffix(".json"), began_at)
                found.append((attempt, self._is_running(attempt, written_at)))
        return sorted(found, key=lambda each: each[0].began_at)

    def _is_running(self, attempt: Attempt, written_at: float) -> bool:
        try:
            lock = self.store.lock_path(attempt.run_id)
        except OSError:  # nor could a build have made one
            return False
        if not lock.exists():
            is_elsewhere = not attempt.has_ended and not isinstance(self.store, Folder)
            return is_elsewhere and time.time() - written_at < 3 * SECONDS_BETWEEN_SIGNS
        if release := lock_file(lock):
            release()
        return release is None

    def datasets(self) -> list[str] | None:
        """The project's, as the last build knew them."""
        text = self.store.read_text(f"{self.folder}/{DATASETS}")
        return None if text is None else text.split()

    def has_another_at_work(self) -> bool:
        return any(is_running and attempt.run_id not in _OWN_UPKEEP for attempt, is_running in self.all())


class Running:
    """This process's build. Where its files cannot be written, the build still goes on."""

    def __init__(self, target: Target, run_id: str, kind: str = BUILDS) -> None:
        self.attempts = Attempts(target, kind)
        self.store, self.name = self.attempts.store, f"{self.attempts.folder}/{run_id}.json"
        self.attempt = Attempt(run_id, datetime.now(UTC).isoformat())
        self.release: Release | None = None
        self.saving, self.has_ended = threading.Lock(), threading.Event()
        with suppress(OSError, AirlockError):
            self.release = lock_file(self.store.lock_path(run_id))
        with suppress(OSError, AirlockError):
            if isinstance(self.store, Folder):
                # A full disk still takes an empty file.
                self.store.write(self.name, b"")
            self._save()
            self._forget_outdated()
        if not isinstance(self.store, Folder):
            threading.Thread(target=self._give_signs_of_life, daemon=True).start()

    def note_unfinished(self, datasets: list[str], every: list[str] | None) -> None:
        self.attempt = replace(self.attempt, datasets=list(datasets))
        with suppress(OSError, AirlockError):
            self._save()
            if every is not None:
                self.store.write(f"{self.attempts.folder}/{DATASETS}", "".join(f"{name}\n" for name in every).encode())

    def end(self) -> None:
        self.has_ended.set()
        self.attempt = replace(self.attempt, has_ended=True)
        with suppress(OSError, AirlockError):
            if self.attempt.datasets != []:
                self._save()
        if self.release:
            self.release()
        with suppress(OSError):
            self.store.lock_path(self.attempt.run_id).unlink()

    def _give_signs_of_life(self) -> None:
        while not self.has_ended.wait(SECONDS_BETWEEN_SIGNS):
            with suppress(AirlockError):
                self._save()

    def _save(self) -> None:
        with self.saving:
            if self.attempt.datasets == []:
                self.store.remove(self.name)
            else:
                self.store.write(self.name, as_json(asdict(self.attempt)).encode())

    def _forget_outdated(self) -> None:
        """Of the dead attempts on the same datasets, only the last still says anything."""
        dead = [attempt for attempt, is_running in self.attempts.all() if not is_running]
        last = {str(attempt.datasets): attempt for attempt in dead}
        for attempt in dead:
            if attempt not in last.values():
                self.store.remove(f"{self.attempts.folder}/{attempt.run_id}.json")
                self.store.lock_path(attempt.run_id).unlink(missing_ok=True)


@contextmanager
def alone_with_the_store(target: Target) -> Iterator[None]:
    """For a command that removes versions or moves LATEST. Like a build, it shows itself before it looks for others."""
    run_id = uuid.uuid4().hex
    running = Running(target, run_id, UPKEEP)
    _OWN_UPKEEP.add(run_id)
    try:
        refuse_during_upkeep(target)
        if Attempts(target).has_another_at_work():
            raise AirlockError(
                f"a build is at work on the store {running.store.address}. Let it finish, and try again."
            )
        yield
    finally:
        _OWN_UPKEEP.remove(run_id)
        running.note_unfinished([], None)
        running.end()


def refuse_during_upkeep(target: Target) -> None:
    if (upkeep := Attempts(target, UPKEEP)).has_another_at_work():
        raise AirlockError(
            f"`airlock rollback`, `prune` or `erase` is at work on the store {upkeep.store.address}. "
            "Let it finish, and try again."
        )

"""Builds that began and have not finished, as files that can be read while a build holds the warehouse."""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from dbt_airlock.disk import as_json, digest_of, replace_text
from dbt_airlock.engines.locks import Release, lock_file
from dbt_airlock.errors import AirlockError

FOLDER = Path("reports/.status/attempts")
OLD_FOLDER = Path("target/airlock/attempts")
"""Of 0.2.0, where `dbt clean` removed it."""
DATASETS = "datasets.txt"


@dataclass(frozen=True)
class Attempt:
    run_id: str
    began_at: str
    datasets: list[str] | None = None
    """None until the build has got far enough to know."""


def folder_of(project: Path, target: str) -> Path:
    folder, old = (project / each / digest_of(target)[:12] for each in (FOLDER, OLD_FOLDER))
    if old.is_dir() and not folder.exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(old, folder)
        except OSError:  # `status` may have no right to write
            return old
    return folder


def attempts_in(folder: Path) -> list[Attempt]:
    """The oldest first."""
    attempts = []
    for path in folder.glob("*.json"):
        with suppress(FileNotFoundError):  # it has just finished
            attempts.append(_read(path))
    return sorted(attempts, key=lambda attempt: attempt.began_at)


def _read(path: Path) -> Attempt:
    if content := path.read_bytes():
        return Attempt(**json.loads(content))
    return Attempt(path.stem, datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat())


def is_running(folder: Path, attempt: Attempt) -> bool:
    lock = folder / f"{attempt.run_id}.lock"
    if not lock.exists():
        return False
    if release := lock_file(lock):
        release()
    return release is None


def datasets_in(folder: Path) -> list[str] | None:
    """The project's datasets, as the last build knew them."""
    return (folder / DATASETS).read_text(encoding="utf-8").split() if (folder / DATASETS).is_file() else None


class Running:
    """This process's build. Where its files cannot be written, the build still goes on."""

    def __init__(self, project: Path, target: str, run_id: str) -> None:
        self.folder = folder_of(project, target)
        self.attempt = Attempt(run_id, datetime.now(UTC).isoformat())
        self.release: Release | None = None
        with suppress(OSError, AirlockError):
            self.folder.mkdir(parents=True, exist_ok=True)
            self.release = lock_file(self.folder / f"{run_id}.lock")
        with suppress(OSError, AirlockError):
            # A full disk still takes an empty file.
            self._path.touch()
            self._save()
            self._forget_outdated()

    def note_unfinished(self, datasets: list[str], every: list[str] | None) -> None:
        self.attempt = replace(self.attempt, datasets=list(datasets))
        with suppress(OSError):
            self._save()
            if every is not None:
                replace_text(self.folder / DATASETS, "".join(f"{name}\n" for name in every))

    def end(self) -> None:
        if self.release:
            self.release()
        with suppress(OSError):
            (self.folder / f"{self.attempt.run_id}.lock").unlink()

    @property
    def _path(self) -> Path:
        return self.folder / f"{self.attempt.run_id}.json"

    def _save(self) -> None:
        if self.attempt.datasets == []:
            self._path.unlink(missing_ok=True)
        else:
            replace_text(self._path, as_json(asdict(self.attempt)))

    def _forget_outdated(self) -> None:
        """Of the dead attempts on the same datasets, only the last still says anything."""
        dead = [attempt for attempt in attempts_in(self.folder) if not is_running(self.folder, attempt)]
        last = {str(attempt.datasets): attempt for attempt in dead}
        for attempt in dead:
            if attempt not in last.values():
                for path in self.folder.glob(f"{attempt.run_id}.*"):
                    path.unlink()

"""A store in a folder, which several machines may have mounted."""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from dbt_airlock.disk import digest_of, draft_of, link_or_copy, replacing, sync
from dbt_airlock.engines.locks import alone_with
from dbt_airlock.store.base import OWN, LostRace, Store, own_folder

LOCK_WAIT_SECONDS = 30


class Folder(Store):
    def __init__(self, root: Path) -> None:
        super().__init__(str(root), root)

    def lock_path(self, *names: str) -> Path:
        return self._place(f"{OWN}/locks/{digest_of(names)[:16]}.lock")

    def below(self, folder: str) -> "Folder":
        return Folder(self.root / folder)

    def read(self, name: str) -> bytes | None:
        try:
            return (self.root / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def written_at(self, name: str) -> float:
        return (self.root / name).stat().st_mtime

    def write(self, name: str, content: bytes) -> None:
        with replacing(self._place(name), content, uuid.uuid4().hex):
            pass

    @contextmanager
    def swapping(self, name: str, expected: bytes | None, content: bytes) -> Iterator[None]:
        with self.locked(name):
            if self.read(name) != expected:
                raise LostRace(f"another job has changed {self.root / name}")
            with replacing(self._place(name), content):
                yield

    def locked(self, name: str) -> AbstractContextManager[None]:
        return alone_with(
            self.lock_path(name), LostRace(f"another job is writing {self.root / name}"), LOCK_WAIT_SECONDS
        )

    def names(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.root / folder).glob("*"))

    def files(self, folder: str) -> dict[str, float]:
        found, top = {}, self.root / folder
        for path in top.rglob("*"):
            with suppress(FileNotFoundError):  # another job has just removed it
                if path.is_file() and not path.name.endswith(".draft"):
                    found[path.relative_to(top).as_posix()] = path.stat().st_mtime
        return found

    def remove(self, name: str) -> None:
        path = self.root / name
        if not path.is_dir():
            path.unlink(missing_ok=True)
            return
        # It loses its name first, so that no reader finds half of it.
        path.rename(path.with_name(f".removed-{uuid.uuid4().hex}"))
        for each in path.parent.glob(".removed-*"):
            shutil.rmtree(each)

    def fetch(self, folder: str, names: Sequence[str] | None = None) -> Path:
        return self.root / folder

    def put(self, files: Mapping[str, Path]) -> None:
        for name, source in files.items():
            if source != (path := self._place(name)):
                draft = shutil.copy2(source, draft_of(path, uuid.uuid4().hex))
                sync(Path(draft))
                Path(draft).replace(path)

    def share(self, sources: Mapping[str, str]) -> None:
        for name, source in sources.items():
            if not (path := self._place(name)).exists():
                link_or_copy(self.root / source, path)

    def forget_fetched(self, folder: str) -> None:
        pass

    def _place(self, name: str) -> Path:
        if name.startswith(OWN):
            own_folder(self.root)
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

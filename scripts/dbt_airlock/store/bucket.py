"""A store in a bucket of S3, or of a service that has its conditional writes."""

import errno
import os
import posixpath
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from dbt_airlock.disk import digest_of, draft_of
from dbt_airlock.engines.locks import path_on_this_machine
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.feed import remote
from dbt_airlock.store.base import LostRace, Store, StoreError, own_folder

REQUESTS_AT_ONCE = 8


@lru_cache(maxsize=8)
def _system(url: str, environment: frozenset[tuple[str, str]]) -> tuple[Any, str]:
    """Making one takes as long as ten requests."""
    return remote.file_system(url)


class Bucket(Store):
    def __init__(self, url: str, project: Path) -> None:
        """Fetched files are kept in the `project`."""
        url = url.rstrip("/")
        if not url.startswith(("s3://", "s3a://")):
            raise StoreError(
                f"a store is a folder or an s3:// URL, since Airlock knows no conditional write for {url.split(':')[0]}"
            )
        super().__init__(url, own_folder(project) / "fetched" / digest_of(url)[:12])
        self.project = project
        settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
        self.system, self.top = _system(url, settings)

    def lock_path(self, *names: str) -> Path:
        return path_on_this_machine(self.address, Path.home(), *names)

    def below(self, folder: str) -> "Bucket":
        return Bucket(f"{self.address}/{folder}", self.project)

    def _key(self, name: str) -> str:
        return f"{self.top}/{name}"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except AirlockError:
            raise
        except Exception as error:  # the driver has errors of its own
            raise StoreError(f"the store {self.address} cannot be used: {remote.cause_of(error)}") from None

    def _each(self, request: Callable[..., object], arguments: Iterable[tuple[Any, ...]]) -> None:
        """Not by fsspec's calls for many files, which would take a name with brackets for a pattern."""
        with self._reaching(), ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(lambda given: request(*given), arguments))

    def read(self, name: str) -> bytes | None:
        with self._reaching(), suppress(FileNotFoundError):
            try:
                # From a start, or s3fs would first ask for the size, and might join two versions.
                return bytes(self.system.cat_file(self._key(name), start=0))
            except OSError as error:
                # S3 refuses any range of an empty object.
                if error.errno == errno.EINVAL and self.system.size(self._key(name)) == 0:
                    return b""
                raise
        return None

    def written_at(self, name: str) -> float:
        with self._reaching():
            return float(self.system.modified(self._key(name)).timestamp())

    def write(self, name: str, content: bytes) -> None:
        with self._reaching():
            self.system.pipe_file(self._key(name), content)

    @contextmanager
    def swapping(self, name: str, expected: bytes | None, content: bytes) -> Iterator[None]:
        lost = LostRace(f"another job has changed {self.address}/{name}")
        condition = {"IfNoneMatch": "*"}
        if expected is not None:
            # The tag comes first, so that it is never that of later content than was compared.
            with self._reaching(), suppress(FileNotFoundError):
                condition = {"IfMatch": self.system.info(self._key(name))["ETag"]}
            if self.read(name) != expected:
                raise lost
        yield
        try:
            self.write_if(name, content, condition)
        except StoreError:
            found = self.read(name)
            if found == expected:
                raise
            # If the reply was lost, the request was sent again, and has met its own work.
            if found != content:
                raise lost from None

    def write_if(self, name: str, content: bytes, condition: Mapping[str, str]) -> None:
        with self._reaching():
            self.system.pipe_file(self._key(name), content, **condition)

    def names(self, folder: str) -> list[str]:
        with self._reaching(), suppress(FileNotFoundError):
            keys = self.system.ls(self._key(folder))
            return sorted(name for key in keys if (name := key.removeprefix(self._key(folder)).strip("/")))
        return []

    def _listing(self, folder: str) -> dict[str, Any]:
        top = self._key(folder).rstrip("/") + "/"
        with self._reaching(), suppress(FileNotFoundError):
            found = self.system.find(top, detail=True).items()
            return {key.removeprefix(top): info for key, info in found if key.startswith(top) and key[-1] != "/"}
        return {}

    def files(self, folder: str) -> dict[str, float]:
        return {name: info["LastModified"].timestamp() for name, info in self._listing(folder).items()}

    def remove(self, name: str) -> None:
        self._each(self.system.rm_file, [(self._key(f"{name}/{each}"),) for each in self._listing(name)])
        self._each(self.system.rm_file, [(self._key(name),)])
        self.forget_fetched(name)
        (self.root / name).unlink(missing_ok=True)

    def fetch(self, folder: str, names: Sequence[str] | None = None) -> Path:
        top, listed = self.root / folder, self._listing(folder)
        for path in top.rglob("*"):
            if path.is_file() and path.relative_to(top).as_posix() not in listed and path.suffix != ".draft":
                path.unlink()
        asked = set(listed if names is None else names)
        wanted = [name for name in listed if name in asked and not {"", ".."} & {*name.split("/")}]
        lacking = [name for name in wanted if _size_of(top / name) != listed[name]["size"]]
        self._each(self._download, [(posixpath.join(folder, name),) for name in lacking])
        return top

    def _download(self, name: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = draft_of(path, uuid.uuid4().hex)
        try:
            self.system.get_file(self._key(name), str(draft))
            draft.replace(path)
        except FileNotFoundError:  # another job has just removed it, as the caller will find
            pass
        finally:
            draft.unlink(missing_ok=True)

    def put(self, files: Mapping[str, Path]) -> None:
        self._each(self.system.put_file, [(str(path), self._key(name)) for name, path in files.items()])

    def share(self, sources: Mapping[str, str]) -> None:
        self._each(self.system.cp_file, [(self._key(source), self._key(name)) for name, source in sources.items()])

    def forget_fetched(self, folder: str) -> None:
        if (self.root / folder).is_dir():
            shutil.rmtree(self.root / folder)


def _size_of(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None

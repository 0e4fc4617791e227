"""What Airlock needs of a store. A name is a path below it, with slashes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from dbt_airlock.errors import AirlockError

OWN = ".airlock"
"""The folder beside `deliveries` for all that readers do not get."""


class StoreError(AirlockError):
    """The store cannot be reached, or is not there."""


class LostRace(AirlockError):
    """Someone else has changed what was to be replaced."""


class Store(ABC):
    def __init__(self, address: str, root: Path) -> None:
        self.address, self.root = address, root
        """Its files are below `root`: for a bucket, those that were fetched."""

    def read_text(self, name: str) -> str | None:
        content = self.read(name)
        return None if content is None else content.decode("utf-8-sig")

    @abstractmethod
    def lock_path(self, *names: str) -> Path:
        """A bucket's locks are this machine's alone."""

    @abstractmethod
    def below(self, folder: str) -> "Store": ...

    @abstractmethod
    def read(self, name: str) -> bytes | None: ...

    @abstractmethod
    def written_at(self, name: str) -> float: ...

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """A reader gets all of the old content, or all of the new."""

    @abstractmethod
    def swapping(self, name: str, expected: bytes | None, content: bytes) -> AbstractContextManager[None]:
        """Writes when the block ends. Raises LostRace unless the file is as `expected`, where None is no file."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """Those of its files and folders, in order."""

    @abstractmethod
    def files(self, folder: str) -> dict[str, float]:
        """All below it, by their paths from there, with when each was written."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """A file or a whole folder, if it is there."""

    @abstractmethod
    def fetch(self, folder: str, names: Sequence[str] | None = None) -> Path:
        """A folder whose files never change, on this machine: with these of them, or all."""

    @abstractmethod
    def put(self, files: Mapping[str, Path]) -> None:
        """Give each name the content of a file on this machine."""

    @abstractmethod
    def share(self, sources: Mapping[str, str]) -> None:
        """Give each name the content of another, which never changes."""

    @abstractmethod
    def forget_fetched(self, folder: str) -> None:
        """Remove this machine's copy of a bucket's folder."""


def own_folder(root: Path) -> Path:
    """It holds quarantine, so it keeps itself out of git."""
    folder = root / OWN
    if not (folder / ".gitignore").is_file():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    return folder

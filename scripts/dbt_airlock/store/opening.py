"""From an address to a store, and whether that has been set up."""

import atexit
import tempfile
import uuid
from functools import cache
from pathlib import Path

from pydantic import Field

from dbt_airlock.disk import as_json
from dbt_airlock.messages import Message
from dbt_airlock.read.feed.remote import is_url
from dbt_airlock.store.base import OWN, Store, StoreError
from dbt_airlock.store.folder import Folder

MARK = f"{OWN}/store.json"
FORMAT_VERSION = 1


def open_store(address: str, project: Path) -> Store:
    """A relative path starts at the project."""
    address = address.removeprefix("file://")
    if not is_url(address):
        return Folder(project / Path(address).expanduser())
    from dbt_airlock.store.bucket import Bucket

    return Bucket(address, project)


def open_for_reading(address: str) -> Store:
    """Outside any project. What is fetched lasts as long as this process."""
    return open_store(address, Path(_scratch().name) if is_url(address) else Path.cwd())


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    scratch = tempfile.TemporaryDirectory(prefix="airlock-", ignore_cleanup_errors=True)
    atexit.register(scratch.cleanup)
    return scratch


class Mark(Message):
    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    is_whole: bool


def _mark_of(store: Store) -> Mark | None:
    try:
        found = None if (content := store.read(MARK)) is None else Mark.model_validate_json(content)
    except ValueError:
        raise StoreError(f"{store.address}/{MARK} is damaged. Restore it.") from None
    if found and found.format_version > FORMAT_VERSION:
        raise StoreError(f"the store {store.address} has a later format than this Airlock knows. Upgrade Airlock.")
    return found


def identity_of(store: Store) -> str:
    """It stays the same when the store is moved. Empty for one that needed no setting up."""
    return found.id if (found := _mark_of(store)) else ""


def is_set_up(store: Store) -> bool:
    """A folder that an earlier release delivered to has no mark."""
    found = _mark_of(store)
    return found.is_whole if found else isinstance(store, Folder) and (store.root / "deliveries").is_dir()


def mark(store: Store, is_whole: bool) -> None:
    found = (_mark_of(store) or Mark(is_whole=False)).model_copy(update={"is_whole": is_whole})
    store.write(MARK, as_json(found.model_dump()).encode())


def refuse_unless_set_up(store: Store, may_be_new: bool) -> None:
    """A wrong address, or a disk that is not mounted, must not look like a first run."""
    if not (is_set_up(store) or (may_be_new and not identity_of(store))):
        raise StoreError(
            f"the store {store.address} is empty or half set up. If that is the right address, run `airlock store`."
        )

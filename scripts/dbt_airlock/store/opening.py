"""From an address to a store, and whether that has been set up."""

import atexit
import json
import tempfile
from functools import cache
from pathlib import Path

from dbt_airlock.disk import as_json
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


def is_set_up(store: Store) -> bool:
    """A folder that an earlier release delivered to has no mark."""
    text = store.read_text(MARK)
    if text is None:
        return isinstance(store, Folder) and (store.root / "deliveries").is_dir()
    try:
        mark = json.loads(text)
        is_newer, is_whole = mark["format_version"] > FORMAT_VERSION, bool(mark["is_whole"])
    except (ValueError, KeyError, TypeError):
        raise StoreError(f"{store.address}/{MARK} is damaged. Remove it, and run `airlock store`.") from None
    if is_newer:
        raise StoreError(f"the store {store.address} has a later format than this Airlock knows. Upgrade Airlock.")
    return is_whole


def mark(store: Store, is_whole: bool) -> None:
    store.write(MARK, as_json({"format_version": FORMAT_VERSION, "is_whole": is_whole}).encode())


def refuse_unless_set_up(store: Store, project: Path) -> None:
    """A wrong address, or a disk that is not mounted, must not look like a first run."""
    is_the_projects = isinstance(store, Folder) and store.root.resolve().is_relative_to(project.resolve())
    if not (is_the_projects or is_set_up(store)):
        raise StoreError(
            f"the store {store.address} is empty or half set up. If that is the right address, run `airlock store`."
        )

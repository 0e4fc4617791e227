"""Files at a URL, copied through fsspec to a folder of the project. Only what has changed is fetched."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dbt_airlock.disk import as_json, digest_of, replace_text
from dbt_airlock.errors import AirlockError

URL = re.compile(r"[A-Za-z][\w+-]+://")
MIRRORS = Path("inbox/.remote")
INDEX = ".index.json"
VERSION_FIELDS = ("ETag", "etag", "generation", "md5Hash", "LastModified", "last_modified", "updated", "mtime")
SECRET_NAME = re.compile("SECRET|TOKEN|PASSWORD|ACCESS_KEY|_KEY$|CONNECTION_STRING")


def is_url(pattern: str) -> bool:
    return bool(URL.match(pattern))


def mirrored(url: str, root: Path, is_wanted: Callable[[str, str], bool]) -> tuple[Path, str]:
    """The folder that now holds the files, and the pattern that finds them there.

    `is_wanted` takes a file's name and that pattern. Any other file gets an empty stand-in, so that it can be named.
    """
    system, path = file_system(url)
    folder = _mirror_of(url, root)
    try:
        base, pattern, objects = _listing(system, path)
        _bring_up_to_date(system, base, objects, folder, lambda name: is_wanted(name, pattern))
    except AirlockError:
        raise
    except Exception as error:  # each driver has errors of its own
        raise AirlockError(f"{url} cannot be read: {cause_of(error)}") from None
    return folder, pattern


def file_system(url: str) -> tuple[Any, str]:
    """fsspec's, which remembers no listing, and the path in it."""
    parts = urlsplit(url)
    if parts.password is not None or "=" in parts.query:
        raise AirlockError("a URL may hold no password or token. Put those in the environment.")
    # Without credentials, AWS's library would ask a metadata service that nobody configured.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    try:
        import fsspec

        system, path = fsspec.core.url_to_fs(url, skip_instance_cache=True, use_listings_cache=False)
    except ImportError:
        raise AirlockError(
            f"reading {url} needs `pip install 'dbt-airlock[remote]'`, or fsspec's driver for it"
        ) from None
    except ValueError as error:
        raise AirlockError(f"{url} cannot be read: {error}") from None
    return system, path


def last_mirrored(url: str, root: Path) -> tuple[Path, str]:
    """The same, as the last build left it. Nothing is reached or changed."""
    folder, fixed = _mirror_of(url, root), re.split(r"[*?\[]", url)[0]
    rest = url[fixed.rfind("/") + 1 :]
    return folder, rest if fixed != url or (folder / rest).is_file() else "*"


def _mirror_of(url: str, root: Path) -> Path:
    return root / MIRRORS / digest_of(url)[:12]


def _listing(system: Any, path: str) -> tuple[str, str, dict[str, Any]]:
    """The fixed part of the path, the rest, and the objects below the fixed part by name."""
    fixed = re.split(r"[*?\[]", path)[0]
    if fixed == path and (info := system.info(path))["type"] == "file":
        base, _, name = path.rpartition("/")
        return base, name, {name: info}
    base = path.rstrip("/") if fixed == path else fixed.rpartition("/")[0]
    found = system.find(base, detail=True)
    objects = {name.removeprefix(base).lstrip("/"): info for name, info in found.items() if not name.endswith("/")}
    return base, path.removeprefix(base).lstrip("/") or "*", objects


def _bring_up_to_date(
    system: Any, base: str, objects: Mapping[str, Any], folder: Path, is_wanted: Callable[[str], bool]
) -> None:
    before = json.loads((folder / INDEX).read_bytes()) if (folder / INDEX).is_file() else {}
    for path in [path for path in folder.rglob("*") if path.is_file() and path.name != INDEX]:
        if path.relative_to(folder).as_posix() not in objects:
            path.unlink()
    index = {}
    for name, info in objects.items():
        path, wanted = folder / name, is_wanted(name)
        if not path.resolve().is_relative_to(folder.resolve()) or name == INDEX:
            raise AirlockError(f"the object {name!r} has a name that no file can have here")
        version = _version(info)
        if not (version and path.is_file() and before.get(name) == [wanted, *version, _size_and_time(path)]):
            _fetch(system, f"{base}/{name}" if wanted else None, path, info)
        index[name] = [wanted, *version, _size_and_time(path)]
    replace_text(folder / INDEX, as_json(index))


def _version(info: Mapping[str, Any]) -> list[str]:
    return [str(info[field]) for field in VERSION_FIELDS if info.get(field)]


def _fetch(system: Any, source: str | None, path: Path, listed: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".fetching")
    try:
        draft.write_bytes(b"")
        written_at = _written_at({**listed, **_download(system, source, draft)} if source else listed)
        os.utime(draft, (written_at, written_at))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _download(system: Any, source: str, path: Path) -> Mapping[str, Any]:
    """A download may take several requests, which must all get the same version. Returns what is known of that."""
    before: Mapping[str, Any] = system.info(source)
    try:
        with _pinned(system, before.get("ETag")):
            system.get_file(source, str(path))
    finally:
        # For the drivers and servers that cannot pin, and to name the cause where one refused.
        after = system.info(source)
        if (_version(after), after.get("size")) != (_version(before), before.get("size")):
            raise AirlockError(f"{source} changed while it was being fetched. Build again.")
    return before


@contextmanager
def _pinned(system: Any, etag: str | None) -> Iterator[None]:
    """s3fs adds these arguments to each request, also to one that resumes a download or gets a part of it."""
    arguments = getattr(system, "s3_additional_kwargs", {})
    if etag:
        arguments["IfMatch"] = etag
    try:
        yield
    finally:
        arguments.pop("IfMatch", None)


def _size_and_time(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_ctime_ns]


def _written_at(info: Mapping[str, Any]) -> float:
    moment = next((info[field] for field in ("LastModified", "last_modified", "mtime") if info.get(field)), None)
    return moment.timestamp() if isinstance(moment, datetime) else moment if isinstance(moment, float) else time.time()


def cause_of(error: Exception) -> str:
    """Without any secret that it quotes."""
    text = f"{type(error).__name__}: {error}"
    for name, value in os.environ.items():
        if SECRET_NAME.search(name) and len(value) > 3:
            text = text.replace(value, "*****")
    return text

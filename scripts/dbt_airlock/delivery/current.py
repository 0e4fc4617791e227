"""The link `current` in a dataset's folder. Readers open it, so it must show the version that LATEST names."""

import errno
import shutil
import sys
from pathlib import Path

from dbt_airlock.delivery import verify
from dbt_airlock.delivery.manifest import MANIFEST, VERSION_NAME
from dbt_airlock.disk import draft_of

CURRENT = "current"
NO_LINKS_HERE = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL)
PRIVILEGE_NOT_HELD = 1314
"""What Windows says of a symbolic link, outside its developer mode."""


def fault(folder: Path, next_version: str | None = None) -> str | None:
    """Why `current` is not Airlock's to move. Someone may have pointed it at the `next_version` by hand."""
    path = folder / CURRENT
    if not _is_there(path):
        return None
    shown, latest = _version_shown(path), folder / verify.LATEST
    if shown and (is_moving(folder) or not latest.is_file() or shown in (verify.resolve(folder).name, next_version)):
        return None
    return (
        f"{path} is not Airlock's link to the version in LATEST, so its readers would get no new version. "
        "Move it away, and build."
    )


def is_moving(folder: Path) -> bool:
    """The link's draft waits while LATEST moves. In 0.2.0 it was the other way round."""
    return draft_of(folder / CURRENT).is_symlink() or draft_of(folder / verify.LATEST).exists()


def draft_link(folder: Path, version: str) -> bool:
    """False where the disk has no symbolic links. There is then LATEST alone."""
    draft = draft_of(folder / CURRENT)
    draft.unlink(missing_ok=True)
    try:
        draft.symlink_to(version, target_is_directory=True)
    except OSError as error:
        if error.errno in NO_LINKS_HERE or getattr(error, "winerror", None) == PRIVILEGE_NOT_HELD:
            return False
        raise
    return True


def follow_latest(folder: Path) -> None:
    """What someone else has put there is left alone."""
    path = folder / CURRENT
    if _is_there(path) and not (is_moving(folder) and _version_shown(path)):
        return
    if draft_link(folder, verify.resolve(folder).name):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        if sys.platform == "win32":  # it cannot replace a link to a folder in one step
            path.unlink(missing_ok=True)
        draft_of(path).replace(path)
    draft_of(folder / verify.LATEST).unlink(missing_ok=True)


def _is_there(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _version_shown(path: Path) -> str | None:
    """Of a link as Airlock makes them, or of the whole folder that copying a project turns such a link into."""
    if path.is_symlink():
        target = str(path.readlink())
        return target if VERSION_NAME.fullmatch(target) else None
    if (path / MANIFEST).is_file() and not verify.faults(path):
        return str(verify.read_manifest(path)["version"])
    return None

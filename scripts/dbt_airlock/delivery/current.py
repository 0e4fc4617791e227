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
    """Why `current` is not Airlock's to move. It may already show the `next_version`, which LATEST is about to name."""
    path = folder / CURRENT
    if not _is_there(path):
        return None
    shown, latest = _version_shown(path), folder / verify.LATEST
    # The link moves before LATEST, whose draft then waits.
    may_be_ahead = draft_of(latest).exists() or not latest.is_file()
    if shown and (may_be_ahead or shown in (verify.resolve(folder).name, next_version)):
        return None
    return (
        f"{path} is not Airlock's link to the version in LATEST, so its readers would get no new version. "
        "Move it away, and build."
    )


def link(folder: Path, version: str) -> None:
    """What someone else has put there is left alone. Where the disk has no symbolic links, there is LATEST alone."""
    path = folder / CURRENT
    if _is_there(path) and not _version_shown(path):
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    draft = draft_of(path)
    draft.unlink(missing_ok=True)
    try:
        draft.symlink_to(version, target_is_directory=True)
    except OSError as error:
        if error.errno in NO_LINKS_HERE or getattr(error, "winerror", None) == PRIVILEGE_NOT_HELD:
            return
        raise
    if sys.platform == "win32":  # it cannot replace a link to a folder in one step
        path.unlink(missing_ok=True)
    draft.replace(path)


def link_if_missing(folder: Path) -> None:
    """For a build that publishes nothing, after someone has moved away what had the name."""
    if (folder / verify.LATEST).is_file() and not _is_there(folder / CURRENT):
        link(folder, verify.resolve(folder).name)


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

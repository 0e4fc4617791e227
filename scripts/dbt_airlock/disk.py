"""Hashing files, and replacing them so that a reader sees the old one or the new one."""

import csv
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def state_of(path: Path | os.DirEntry[str]) -> tuple[int, ...]:
    """Whatever changes when a file is written to or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_of(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n"


def read_csv_rows(path: Path) -> list[list[str]]:
    """The rows of one of Airlock's own CSV files, which a spreadsheet may have saved since."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.reader(file) if row]


def sync(path: Path) -> None:
    """Put a file or folder on the disk itself, so that a later rename cannot overtake it."""
    if os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def draft_of(path: Path, writer: str = "") -> Path:
    """`writer` tells drafts apart where several processes may write the file at once."""
    return path.with_name(f".{path.name}{writer}.draft")


@contextmanager
def replacing(path: Path, content: bytes, writer: str = "") -> Iterator[None]:
    """The content is safe on the disk when the block begins, and takes the file's place when it ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path, writer)
    try:
        draft.write_bytes(content)
        sync(draft)
        yield
    except OSError:
        draft.unlink(missing_ok=True)
        raise
    draft.replace(path)


def replace_text(path: Path, text: str, writer: str = "") -> None:
    with replacing(path, text.encode(), writer):
        pass


def link_or_copy(source: Path, path: Path) -> None:
    """A hard link, where the disk has such links."""
    try:
        path.hardlink_to(source)
    except OSError:
        draft = draft_of(path)
        shutil.copyfile(source, draft)
        sync(draft)
        draft.replace(path)

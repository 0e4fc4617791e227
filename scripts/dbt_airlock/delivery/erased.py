"""The checksums of the files that erased rows came from. They lie beside the deliveries, and outlive a warehouse."""

from collections.abc import Set
from pathlib import Path

from dbt_airlock.disk import replace_text

LIST = Path("deliveries/.erased")


def checksums(output: Path) -> set[str]:
    path = output / LIST
    return set(path.read_text(encoding="utf-8-sig").split()) if path.exists() else set()


def remember(output: Path, new: Set[str]) -> None:
    if new:
        replace_text(output / LIST, "".join(f"{checksum}\n" for checksum in sorted(checksums(output) | new)))

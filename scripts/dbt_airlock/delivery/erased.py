"""The checksums of the files that erased rows came from. They lie beside the deliveries, and outlive a warehouse."""

from collections.abc import Set

from dbt_airlock.store.base import Store

LIST = "deliveries/.erased"


def checksums(store: Store) -> set[str]:
    return set((store.read_text(LIST) or "").split())


def remember(store: Store, new: Set[str]) -> None:
    if new:
        store.write(LIST, "".join(f"{checksum}\n" for checksum in sorted(checksums(store) | new)).encode())

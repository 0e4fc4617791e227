"""`keep_files`: the store's copies of a seed's accepted files, which stand in for those that have left the inbox."""

import json
from collections.abc import Collection, Iterable, Mapping
from filecmp import cmp
from pathlib import Path

from dbt_airlock.explain.facts import LoadedFile
from dbt_airlock.read.feed.remote import INDEX
from dbt_airlock.read.locate import Export
from dbt_airlock.store.base import OWN, Store

ACCEPTED = ("used", "superseded")


def _folder(seed: str) -> str:
    return f"{OWN}/files/{seed}"


def kept_files(store: Store, seed: str, but: Collection[str] = ()) -> list[Export]:
    """They are read even after the setting is taken away, or readers would lose their rows."""
    names = [name for name in store.files(_folder(seed)) if name not in but and name != INDEX]
    folder = store.mirror(_folder(seed)) if names else Path()
    return [Export(name, folder / name) for name in names]


def sources_of(files: Iterable[LoadedFile], seed: str) -> dict[str, Path]:
    """By name, where a seed's files were read from. An archive stands for its members."""
    stamps = [json.loads(file.stamp) for file in files if file.seed == seed and file.origin == "files"]
    return {stamp["name"]: Path(stamp["path"]) for stamp in stamps}


def keep(store: Store, seed: str, files: Mapping[str, Path]) -> None:
    kept = {export.name: export.path for export in kept_files(store, seed)}
    changed = [name for name, path in files.items() if name not in kept or not cmp(path, kept[name], shallow=False)]
    store.put({f"{_folder(seed)}/{name}": files[name] for name in changed})


def forget(store: Store, seed: str, names: Collection[str]) -> None:
    for name in store.files(_folder(seed)).keys() & names:
        store.remove(f"{_folder(seed)}/{name}")

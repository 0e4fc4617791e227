"""`keep_files`: the store's copies of a seed's accepted files, which stand in for those that have left the inbox.

A copy is named by its content too, so no job overwrites another's. A name has several copies only after a race or a
kill. The one that was published then counts, and the next publication removes the others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from dbt_airlock.delivery.folder import inputs_of
from dbt_airlock.delivery.versions import Versions
from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.locate import Export
from dbt_airlock.store.base import OWN, Store

FOLDER = f"{OWN}/files"
Checksums = Sequence[tuple[str, str]]
"""Those of the files that were read, each after its name. A member of an archive is named below it."""


def _contents(names: Iterable[str], checksums: Checksums) -> dict[str, str]:
    below = defaultdict(set)
    for file, sha256 in checksums:
        for path in (PurePosixPath(file), *PurePosixPath(file).parents):
            below[str(path)].add(sha256)
    return {name: digest_of(sorted(below[name]))[:16] for name in names}


class KeptFiles:
    def __init__(self, store: Store, seed: str) -> None:
        self.store, self.seed, self.folder = store, seed, f"{FOLDER}/{seed}"

    def _copies(self) -> dict[str, list[str]]:
        """For each name its contents, the newest last."""
        copies, written_at = defaultdict(list), self.store.files(self.folder)
        for path in sorted(written_at, key=written_at.__getitem__):
            content, _, name = path.partition("/")
            copies[name].append(content)
        return dict(copies)

    def exports(self, forgotten: Collection[str] = ()) -> list[Export]:
        """They are read even after the setting is taken away, or readers would lose their rows."""
        copies = self._copies()
        for name in self._meant_by(forgotten, copies):
            del copies[name]
        versions = self._published() if any(len(contents) > 1 for contents in copies.values()) else []
        published = {pair for checksums in versions for pair in _contents(copies, checksums).items()}
        paths = {}
        for name, contents in copies.items():
            chosen = [content for content in contents if (name, content) in published] or contents
            paths[name] = f"{chosen[-1]}/{name}"
        folder = self.store.fetch(self.folder, list(paths.values())) if paths else Path()
        return [Export(name, folder / path) for name, path in paths.items()]

    def _published(self) -> list[Checksums]:
        datasets = [Versions(self.store, f"deliveries/{name}") for name in self.store.names("deliveries")]
        versions = [each.described(latest) for each in datasets if (latest := each.latest) and each.has(latest)]
        return [[(file.file, file.sha256) for file in inputs_of(version)] for version in versions]

    def _meant_by(self, forgotten: Collection[str], copies: Collection[str]) -> set[str]:
        """Names such as 2026-01.csv are common, and the store has the only copy."""
        bare = {name for name in forgotten if name in copies}
        for other in self.store.names(FOLDER) if bare else ():
            if other != self.seed and (shared := bare & KeptFiles(self.store, other)._copies().keys()):
                raise AirlockError(
                    f"{self.seed} and {other} both keep {min(shared)}. "
                    f"In airlock_forget_files, write its seed too, as in {self.seed}/{min(shared)}."
                )
        return bare | {name for name in copies if f"{self.seed}/{name}" in forgotten}

    def add(self, files: Mapping[str, Path], checksums: Checksums, may_be_new: bool) -> None:
        """Unless they `may_be_new`, only files that are kept already get their new content."""
        copies = self._copies()
        contents = _contents(files if may_be_new else files.keys() & copies, checksums)
        lacking = {name: content for name, content in contents.items() if content not in copies.get(name, ())}
        self.store.put({f"{self.folder}/{content}/{name}": files[name] for name, content in lacking.items()})

    def keep_only(self, names: Collection[str], checksums: Checksums, forgotten: Collection[str] = ()) -> None:
        """Remove the other contents of these names, and the forgotten files."""
        copies = self._copies()
        contents = _contents(copies.keys() & names, checksums)
        for name in {*contents, *self._meant_by(forgotten, copies)}:
            for content in copies[name]:
                if content != contents.get(name):
                    self.store.remove(f"{self.folder}/{content}/{name}")

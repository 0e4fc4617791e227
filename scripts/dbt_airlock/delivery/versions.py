"""A dataset's delivered versions: which there are, and which of them readers had when."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from dbt_airlock.delivery import current, verify
from dbt_airlock.delivery.manifest import MANIFEST, QUALITY_REPORT, VERSION_NAME
from dbt_airlock.delivery.verify import LATEST
from dbt_airlock.disk import as_json, sync
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.read.feed.remote import is_url
from dbt_airlock.store.base import Store
from dbt_airlock.store.folder import Folder
from dbt_airlock.store.opening import open_for_reading

HISTORY = "HISTORY.json"


class Publication(Message):
    """LATEST came to name a version."""

    version: str
    parent: str | None
    published_at: datetime


def in_utc(moment: str | datetime) -> datetime:
    """One without a zone is taken to be in UTC."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def on_this_machine(address: str) -> Path:
    """A path as it is. For the URL of a version, or of a dataset's folder, a copy of that version."""
    if not is_url(address):
        return Path(address)
    store = open_for_reading(address)
    return store.fetch((store.read_text(LATEST) or "").strip())


def delivered_datasets(deliveries: Store) -> list[str]:
    return [name for name in deliveries.names("") if deliveries.read(f"{name}/{LATEST}") is not None]


class Versions:
    def __init__(self, store: Store, folder: str) -> None:
        self.store, self.folder = store, folder

    @property
    def path(self) -> Path:
        """Of a bucket, it has only what was fetched."""
        return self.store.root / self.folder

    @property
    def address(self) -> str:
        return f"{self.store.address}/{self.folder}"

    @property
    def pointer(self) -> bytes | None:
        return self.store.read(f"{self.folder}/{LATEST}")

    @property
    def latest(self) -> str | None:
        pointer = self.pointer
        return None if pointer is None else pointer.decode().strip()

    def point(self, version: str, expected: bytes | None) -> None:
        """The one write that publishes. Raises LostRace unless LATEST is as `expected`."""
        with self.store.swapping(f"{self.folder}/{LATEST}", expected, f"{version}\n".encode()):
            if isinstance(self.store, Folder):
                current.draft_link(self.path, version)

    def move_link(self) -> None:
        if isinstance(self.store, Folder) and self.latest:
            with self.store.locked(f"{self.folder}/{LATEST}"):
                current.follow_latest(self.path)

    def has(self, version: str) -> bool:
        return self.store.read(f"{self.folder}/{version}/{MANIFEST}") is not None

    def described(self, version: str) -> Path:
        """Its folder, with at least its manifest and its report of quality."""
        return self.store.fetch(f"{self.folder}/{version}", [MANIFEST, QUALITY_REPORT])

    def whole(self, version: str) -> Path:
        return self.store.fetch(f"{self.folder}/{version}")

    def versions(self) -> list[str]:
        """The oldest folder first."""
        written_at = {}
        for name, moment in self.store.files(self.folder).items():
            version, _, rest = name.partition("/")
            if rest == MANIFEST and VERSION_NAME.fullmatch(version):
                written_at[version] = moment
        return sorted(written_at, key=written_at.__getitem__)

    def add(self, draft: Path, manifest: Mapping[str, Any], before: str | None) -> None:
        """Make a whole draft a version, unless that is there already. It may share files with the one `before`."""
        name = manifest["version"]
        if self.has(name) or (isinstance(self.store, Folder) and (self.path / name).exists()):
            if faults := verify.faults(self.whole(name)):
                raise AirlockError(
                    f"{self.address}/{name} was altered ({faults[0]}). Move that folder away and build again."
                )
            return
        self.store.forget_fetched(f"{self.folder}/{name}")
        for folder in [*filter(Path.is_dir, draft.iterdir()), draft]:
            sync(folder)
        draft.rename(self.path / name)
        sync(self.path)
        if not isinstance(self.store, Folder):
            self._send(manifest, before)

    def _send(self, manifest: Mapping[str, Any], before: str | None) -> None:
        name = manifest["version"]
        own = f"{self.folder}/{name}"
        had = verify.manifest_if_whole(self.path / before).get("outputs", []) if before else []
        checksums = {each["file"]: each["sha256"] for each in had}
        equal = [each for each in manifest["outputs"] if checksums.get(each["file"]) == each["sha256"]]
        known = {each["file"] for each in equal if verify.is_whole(self.path / str(before), each)}
        self.store.share({f"{own}/{file}": f"{self.folder}/{before}/{file}" for file in known})
        # The manifest goes last, since it makes the others count.
        for files in ({each["file"] for each in manifest["outputs"]} - known, [MANIFEST]):
            self.store.put({f"{own}/{file}": self.path / name / file for file in files})

    def forget_fetched(self, but: str) -> None:
        for path in self.path.glob("*"):
            if path.name != but:
                self.store.forget_fetched(f"{self.folder}/{path.name}")

    def remove(self, versions: Sequence[str]) -> None:
        """Also what a killed job has left of any other."""
        whole = {*self.versions(), self.latest} - set(versions)
        for name in self.store.names(self.folder):
            if VERSION_NAME.fullmatch(name) and name not in whole:
                self.store.remove(f"{self.folder}/{name}/{MANIFEST}")
                self.store.remove(f"{self.folder}/{name}")

    def history(self) -> list[Publication]:
        """The oldest first. It ends with LATEST, also if a job was killed before it could record that."""
        publications, latest = self._recorded() or [], self.latest
        parent = publications[-1].version if publications else None
        if latest is None or latest == parent:
            return publications
        written_at = datetime.fromtimestamp(self.store.written_at(f"{self.folder}/{LATEST}"), UTC)
        return [*publications, Publication(version=latest, parent=parent, published_at=written_at)]

    def _recorded(self) -> list[Publication] | None:
        content = self.store.read(f"{self.folder}/{HISTORY}")
        with suppress(ValueError):
            return None if content is None else TypeAdapter(list[Publication]).validate_json(content)
        raise AirlockError(f"{self.address}/{HISTORY} is damaged. Remove it, and build.")

    def record_history(self, earlier: Sequence[tuple[str, str]] = ()) -> None:
        """`earlier` are the versions and times that the ledger knows, for deliveries that have no history yet."""
        recorded = self._recorded()
        if recorded is None and earlier:
            publications: list[Publication] = []
            for version, moment in earlier:
                if version != (parent := publications[-1].version if publications else None):
                    publications.append(Publication(version=version, parent=parent, published_at=in_utc(moment)))
            self._keep(publications)
        if (publications := self.history()) != (recorded or []):
            self._keep(publications)

    def _keep(self, publications: Sequence[Publication]) -> None:
        text = as_json([publication.model_dump(mode="json") for publication in publications])
        self.store.write(f"{self.folder}/{HISTORY}", text.encode())

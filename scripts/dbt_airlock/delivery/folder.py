"""A dataset's folder of deliveries: whose it is, and which version it serves."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dbt_airlock.delivery import current, delta, verify
from dbt_airlock.delivery.target import OWNERS, Owner, Target, output_of, read_owner, rivals_of, store_of
from dbt_airlock.delivery.versions import Versions
from dbt_airlock.disk import as_json
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.report import Rollback
from dbt_airlock.messages import Message
from dbt_airlock.store.base import StoreError
from dbt_airlock.store.folder import Folder

ROLLBACK = "ROLLBACK.json"


class DeliveredFile(NamedTuple):
    """One of the files that a version was made from."""

    seed: str
    file: str
    origin: str
    sha256: str
    rows: int
    passed: int
    live: int
    order_key: str | None
    is_copy: bool


class Served(Message):
    version: str | None = None
    fingerprint: str | None = None
    inputs: list[list[str | None]] | None = None
    """The files that the version was made from, unless the warehouse has it."""
    gone_version: str | None = None


class DeliveryFolder(Versions):
    def __init__(self, target: Target, dataset: str, output: str | None = None) -> None:
        self.target, self.dataset = target, dataset
        self.output = output_of(target) if output is None else output
        super().__init__(store_of(target, self.output), f"deliveries/{dataset}")

    @classmethod
    def own(cls, target: Target, dataset: str) -> "DeliveryFolder":
        """Refuses one that is another target's."""
        folder = cls(target, dataset)
        if owner := folder.other_owner():
            raise AirlockError(f"{folder.address} belongs to the target {owner.target} ({owner.warehouse}).")
        return folder

    def shown(self, version: str) -> str:
        """For people: from the project's folder, if it is in that."""
        if isinstance(self.store, Folder) and self.path.is_relative_to(self.target.project):
            return (self.path / version).relative_to(self.target.project).as_posix()
        return f"{self.address}/{version}"

    def other_owner(self) -> Owner | None:
        owner = read_owner(self.store, self.dataset)
        return owner if owner and not owner.is_same(self.target.owner) else None

    def claim(self) -> None:
        if read_owner(self.store, self.dataset) != self.target.owner:
            self.store.write(f"{OWNERS}/{self.dataset}.json", as_json(self.target.owner.model_dump()).encode())

    def move_to(self, version: str, expected: bytes | None) -> None:
        self.record_history()
        self.point(version, expected)
        self.follow_latest()

    def follow_latest(self, delta_tables: Collection[str] = ()) -> None:
        """All that follows from LATEST. After a kill, the next build does it, even if that stops."""
        self.move_link()
        self.record_history()
        delta.follow(self, delta_tables)

    def remove(self, versions: Sequence[str]) -> None:
        delta.follow(self)
        super().remove(versions)
        delta.remove_unused(self)

    def link_fault(self, next_version: str | None = None) -> str | None:
        return current.fault(self.path, next_version) if isinstance(self.store, Folder) else None

    @property
    def rollback(self) -> Rollback | None:
        content = self.store.read(f"{self.folder}/{ROLLBACK}")
        try:
            return None if content is None else Rollback.model_validate_json(content)
        except ValueError:
            raise AirlockError(
                f"{self.address}/{ROLLBACK} is damaged. Remove it, and roll back again if that is still meant."
            ) from None

    def keep_rollback(self, rollback: Rollback | None) -> None:
        if rollback:
            self.store.write(f"{self.folder}/{ROLLBACK}", as_json(rollback.model_dump()).encode())
        else:
            self.store.remove(f"{self.folder}/{ROLLBACK}")

    def served(self, published: Sequence[str], in_tables: tuple[str, str] | None) -> Served:
        """What readers have, beside the versions that the ledger knows, oldest first, and the one in the warehouse."""
        named = self.latest
        self._refuse_if_anothers(is_stranger=named is not None and named not in published)
        if named is None or (named in published and not self.has(named)):
            return Served(gone_version=named or (published[-1] if published else None))
        if in_tables and named == in_tables[0]:
            return Served(version=named, fingerprint=in_tables[1])
        with _reading_manifest():
            manifest = verify.read_manifest(self.described(named))
            inputs: list[list[Any]] = [list(_as_delivered(entry, manifest)[:-1]) for entry in manifest["inputs"]]
            return Served(version=manifest["version"], fingerprint=manifest["fingerprint"], inputs=inputs)

    def _refuse_if_anothers(self, is_stranger: bool) -> None:
        give_output = f"Give the target {self.target.name} a folder of its own, with the plugin's `output`."
        if owner := self.other_owner():
            raise AirlockError(
                f"{self.address} belongs to the target {owner.target} ({owner.warehouse}, schema {owner.schema_name}). "
                f"{give_output} If that warehouse has moved to this one, remove "
                f"{self.store.address}/{OWNERS}/{self.dataset}.json."
            )
        is_contested = self.target.output is None and not self.output and is_stranger
        if is_contested and not read_owner(self.store, self.dataset) and (rivals := rivals_of(self.target)):
            raise AirlockError(
                f"{self.address} has a delivery that this warehouse did not make, and may belong to the target "
                f"{' or '.join(rivals)}. Give the one that it belongs to `output: .` in the plugin's config."
            )


def inputs_of(version: Path) -> list[DeliveredFile]:
    with _reading_manifest():
        manifest = verify.read_manifest(version)
        return [_as_delivered(entry, manifest) for entry in manifest["inputs"]]


@contextmanager
def _reading_manifest() -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except (AirlockError, ValueError, KeyError, TypeError) as error:
        raise AirlockError(f"the last delivery cannot be read: {error}. Restore it, or remove LATEST.") from None


def _as_delivered(entry: Mapping[str, Any], manifest: Mapping[str, Any]) -> DeliveredFile:
    """A manifest of 0.1.0 says only whether a batch was held."""
    rows = 0 if entry["file"] in manifest["held_batches"] else entry["rows"]
    passed, live = (rows if entry.get(key) is None else entry[key] for key in ("passed", "live"))
    seed, file, origin, sha256, rows = (entry[key] for key in ("seed", "file", "origin", "sha256", "rows"))
    is_copy = "copy" in entry.get("skipped", {})
    return DeliveredFile(seed, file, origin, sha256, rows, passed, live, entry.get("order_key"), is_copy)

"""A dataset's folder of deliveries: whose it is, and which version it serves."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from dbt_airlock.delivery import current, verify
from dbt_airlock.delivery.manifest import MANIFEST, VERSION_NAME
from dbt_airlock.delivery.target import OWNERS, Owner, Target, read_owner, rivals_of
from dbt_airlock.disk import as_json, draft_of, replace_text, replacing
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.report import Rollback
from dbt_airlock.messages import Message

ROLLBACK = "ROLLBACK.json"


class Publication(Message):
    version: str
    fingerprint: str
    published_at: str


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
    """The files that the version was made from, if it is not the ledger's last."""
    gone_version: str | None = None
    lagging_since: str | None = None


@dataclass(frozen=True)
class DeliveryFolder:
    target: Target
    output: str
    dataset: str

    @property
    def path(self) -> Path:
        return self.target.project / self.output / "deliveries" / self.dataset

    @property
    def _owner_file(self) -> Path:
        return self.target.project / self.output / OWNERS / f"{self.dataset}.json"

    def _owner(self) -> Owner | None:
        return read_owner(self._owner_file) if self._owner_file.is_file() else None

    def other_owner(self) -> Owner | None:
        owner = self._owner()
        return owner if owner and not owner.is_same(self.target.owner) else None

    def claim(self) -> None:
        if not self._owner():
            replace_text(self._owner_file, as_json(self.target.owner.model_dump()))

    def point(self, version: str, published_at: str) -> None:
        before = self._owner()
        since = before.since if before and self.latest == version else None
        if self.latest == version:
            current.link(self.path, version)
            draft_of(self.path / verify.LATEST).unlink(missing_ok=True)
        else:
            with replacing(self.path / verify.LATEST, version + "\n"):
                current.link(self.path, version)
        owner = self.target.owner.model_copy(update={"published_at": published_at, "since": since or published_at})
        replace_text(self._owner_file, as_json(owner.model_dump()))

    @property
    def latest(self) -> str | None:
        return verify.resolve(self.path).name if (self.path / verify.LATEST).is_file() else None

    @property
    def since(self) -> str | None:
        owner = self._owner()
        return owner.since if owner else None

    def versions(self) -> list[str]:
        """The oldest folder first."""
        folders = [path.parent for path in self.path.glob(f"*/{MANIFEST}") if VERSION_NAME.fullmatch(path.parent.name)]
        return [path.name for path in sorted(folders, key=lambda path: (path / MANIFEST).stat().st_mtime_ns)]

    def remove(self, version: str) -> None:
        """It loses its name first, so that no reader finds half of it."""
        (self.path / version).rename(self.path / f".removed-{version}")
        for path in self.path.glob(".removed-*"):
            shutil.rmtree(path)

    @property
    def rollback(self) -> Rollback | None:
        path = self.path / ROLLBACK
        try:
            return Rollback.model_validate_json(path.read_bytes()) if path.is_file() else None
        except ValueError:
            raise AirlockError(f"{path} is damaged. Remove it, and roll back again if that is still meant.") from None

    def keep_rollback(self, rollback: Rollback | None) -> None:
        if rollback:
            replace_text(self.path / ROLLBACK, as_json(rollback.model_dump()))
        else:
            (self.path / ROLLBACK).unlink()

    def served(self, published: Sequence[Publication]) -> Served:
        """What readers have, beside the ledger's last publications, newest first."""
        named = self.latest
        is_known = any(publication.version == named for publication in published)
        self._refuse_if_anothers(is_stranger=named is not None and not is_known)

        last = published[0] if published else None
        if last and (self.path / last.version).is_dir():
            if named == last.version:
                return Served(version=last.version, fingerprint=last.fingerprint)
            if self._lags_behind(last, is_known or named is None):
                return Served(version=last.version, fingerprint=last.fingerprint, lagging_since=last.published_at)
        if named is None or (is_known and not (self.path / named).is_dir()):
            return Served(gone_version=named or (last.version if last else None))
        with _reading_manifest():
            manifest = verify.read_manifest(self.path / named)
            inputs: list[list[Any]] = [list(_as_delivered(entry, manifest)[:-1]) for entry in manifest["inputs"]]
            return Served(version=manifest["version"], fingerprint=manifest["fingerprint"], inputs=inputs)

    def _lags_behind(self, last: Publication, seems_to: bool) -> bool:
        """Whether a crash kept LATEST from following the ledger. An older ledger, restored, must not pull it back."""
        owner = self._owner()
        if owner and owner.published_at:
            return _moment(owner.published_at) <= _moment(last.published_at)
        return seems_to

    def _refuse_if_anothers(self, is_stranger: bool) -> None:
        give_output = f"Give the target {self.target.name} a folder of its own, with the plugin's `output`."
        if owner := self.other_owner():
            raise AirlockError(
                f"{self.path} belongs to the target {owner.target} ({owner.warehouse}, schema {owner.schema_name}). "
                f"{give_output} If that warehouse has moved to this one, remove {self._owner_file}."
            )
        is_contested = self.target.output is None and not self.output and not self._owner() and is_stranger
        if is_contested and (rivals := rivals_of(self.target)):
            raise AirlockError(
                f"{self.path} has a delivery that this warehouse did not make, and may belong to the target "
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
    except (AirlockError, ValueError, KeyError, TypeError) as error:
        raise AirlockError(f"the last delivery cannot be read: {error}. Restore it, or remove LATEST.") from None


def _as_delivered(entry: Mapping[str, Any], manifest: Mapping[str, Any]) -> DeliveredFile:
    """A manifest of 0.1.0 says only whether a batch was held."""
    rows = 0 if entry["file"] in manifest["held_batches"] else entry["rows"]
    passed, live = (rows if entry.get(key) is None else entry[key] for key in ("passed", "live"))
    seed, file, origin, sha256, rows = (entry[key] for key in ("seed", "file", "origin", "sha256", "rows"))
    is_copy = "copy" in entry.get("skipped", {})
    return DeliveredFile(seed, file, origin, sha256, rows, passed, live, entry.get("order_key"), is_copy)


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)

"""A dataset's folder of deliveries: whose it is, and which version it serves."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dbt_airlock.delivery import verify
from dbt_airlock.delivery.target import OWNERS, Owner, Target, read_owner, rivals_of
from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message

INPUT_COLUMNS = ("seed", "file", "origin", "sha256", "rows")


class Publication(Message):
    version: str
    fingerprint: str
    published_at: str


class Served(Message):
    version: str | None = None
    fingerprint: str | None = None
    inputs: list[list[str]] | None = None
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
        if verify.resolve(self.path).name != version:
            replace_text(self.path / verify.LATEST, version + "\n")
        owner = self.target.owner.model_copy(update={"published_at": published_at})
        replace_text(self._owner_file, as_json(owner.model_dump()))

    def served(self, published: Sequence[Publication]) -> Served:
        """What readers have, beside the ledger's last publications, newest first."""
        named = verify.resolve(self.path).name if (self.path / verify.LATEST).is_file() else None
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
        try:
            manifest = verify.read_manifest(self.path / named)
            inputs = [[entry[key] for key in INPUT_COLUMNS] for entry in manifest["inputs"]]
            return Served(version=manifest["version"], fingerprint=manifest["fingerprint"], inputs=inputs)
        except (AirlockError, ValueError, KeyError, TypeError) as error:
            raise AirlockError(f"the last delivery cannot be read: {error}. Restore it, or remove LATEST.") from None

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


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)

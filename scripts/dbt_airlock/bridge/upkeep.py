"""The jobs behind `airlock rollback` and `airlock prune`. They run while dbt keeps builds out of the warehouse."""

from typing import Any

from dbt_airlock.bridge.job import Job
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.manifest import VERSION_NAME
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.report import Rollback

SHOWN_VERSIONS = 10


class OnDeliveries(Job):
    dataset: str

    @property
    def folder(self) -> DeliveryFolder:
        return DeliveryFolder.own(self.target, self.dataset)


class KeepHistory(OnDeliveries):
    """Before LATEST moves, for deliveries of a release that kept no history beside them."""

    history: list[tuple[str, str]]

    def run(self, warehouse: Warehouse) -> None:
        if (folder := self.folder).latest:
            folder.record_history(self.history)


class ReadVersion(OnDeliveries):
    """The tables of a delivered version, if its files are whole and readers can be given it."""

    version: str

    def run(self, warehouse: Warehouse) -> Any:
        folder = self.folder
        if not (VERSION_NAME.fullmatch(self.version) and folder.has(self.version)):
            known = ", ".join(reversed(folder.versions()[-SHOWN_VERSIONS:])) or "none"
            raise AirlockError(f"{self.dataset} has no version {self.version!r}. The newest are: {known}.")
        path = folder.whole(self.version)
        if faults := verify.faults(path):
            raise AirlockError(f"version {self.version} is damaged: {faults[0]}.")
        if fault := folder.link_fault(self.version):
            raise AirlockError(fault)
        return verify.read_manifest(path)["tables"]


class StageTable(OnDeliveries):
    """Copy one of them to a table of the warehouse."""

    version: str
    table: str
    database: str | None
    schema_name: str
    name: str

    def run(self, warehouse: Warehouse) -> None:
        path = self.folder.whole(self.version) / f"{self.table}.parquet"
        query = f"from {verify.rows_in(path)}"
        warehouse.store(query, self.database, self.schema_name, self.name)


class RollBack(OnDeliveries):
    """The intent is kept first, so that after a kill no build publishes, and each says what is left to do."""

    rollback: Rollback | None
    """None ends one."""
    statements: list[str]

    def run(self, warehouse: Warehouse) -> Any:
        folder, before = self.folder, self.folder.rollback
        if self.rollback is None and before is None:
            raise AirlockError(f"{self.dataset} is not rolled back.")
        if self.rollback:
            folder.keep_rollback(self.rollback)
        warehouse.transact(self.statements)
        if self.rollback:
            folder.move_to(self.rollback.version, folder.pointer)
        folder.keep_rollback(self.rollback and self.rollback.model_copy(update={"is_complete": True}))
        return folder.latest


class Prune(OnDeliveries):
    keep: int
    published: list[str]
    """The ledger's versions, the last published at the end."""
    in_tables: list[str]
    is_dry_run: bool

    def run(self, warehouse: Warehouse) -> Any:
        folder = self.folder
        rank = {version: place for place, version in enumerate(self.published)}
        in_use = {folder.latest, folder.rollback and folder.rollback.version, *self.in_tables}
        versions = sorted(
            folder.versions(), key=lambda version: rank.get(version, len(rank) if version in in_use else -1)
        )
        removed = [version for version in versions[: -self.keep] if version not in in_use]
        if not self.is_dry_run:
            folder.remove(removed)
        return {"removed": removed, "kept": [version for version in versions if version not in removed]}

"""The jobs of a run that have to do with the store, from its start to its publications."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from dbt_airlock.bridge.job import EXPECTED_ERRORS, Job
from dbt_airlock.delivery import erased, write
from dbt_airlock.delivery.attempts import refuse_during_upkeep
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.kept_files import Checksums, KeptFiles
from dbt_airlock.delivery.parts import Partitioned
from dbt_airlock.delivery.plan import Plan, PlannedTable
from dbt_airlock.delivery.staging import staged_for_delivery
from dbt_airlock.delivery.standing import keep_standing, write_report
from dbt_airlock.delivery.target import Target, named_store, owners_in, store_of, store_to_read
from dbt_airlock.engines.duck import DuckDb
from dbt_airlock.engines.locks import alone_with
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.facts import LoadedFile
from dbt_airlock.explain.report import Report
from dbt_airlock.messages import Message
from dbt_airlock.read.feed.stamps import refuse_if_any_changes
from dbt_airlock.store.base import LostRace, Store
from dbt_airlock.store.ledger import Ledger, has_ledger
from dbt_airlock.store.opening import identity_of
from dbt_airlock.terminal import working

RACE = "another job has published or rolled back %s during this one, so this one publishes nothing. Build again."
_POINTERS: dict[str, bytes | None] = {}
"""By dataset, LATEST as it was when this run began. All that the run compares is of that version."""


def _store_of_ledger(target: Target) -> Store | None:
    """None where the ledger stays in the warehouse, or the store is another's."""
    store = store_to_read(target)
    owners = [] if target.original else owners_in(store)
    is_anothers = owners and not any(owner.is_same(target.owner) for owner in owners)
    return store if target.engine == "duckdb" and not is_anothers else None


class Begin(Job):
    """Fails if the store is not there. Returns each dataset's version, and whether the store has a ledger."""

    datasets: list[str]

    def run(self, warehouse: Warehouse) -> Any:
        store, versions = _store_of_ledger(self.target), {}
        _POINTERS.clear()
        if self.datasets:
            refuse_during_upkeep(self.target)
        for name in self.datasets:
            pointer = _POINTERS[name] = DeliveryFolder(self.target, name).pointer
            versions[name] = pointer and pointer.decode().strip()
        return {"versions": versions, "has_ledger": bool(store and has_ledger(store))}


class KeepLedger(Job):
    places: dict[str, str]
    may_write: bool

    def run(self, warehouse: Warehouse) -> None:
        if isinstance(warehouse, DuckDb) and (store := _store_of_ledger(self.target)):
            may_write = self.may_write and not self.target.original
            ledger = Ledger(warehouse.connection, store, self.places)
            if not self.target.original:
                ledger.belong_to(identity_of(named_store(self.target)))
            try:
                ledger.bring_in_step(may_write)
            except EXPECTED_ERRORS as error:
                raise AirlockError(f"the ledger and its copy in the store could not be joined: {error}") from None


class Look(Job):
    """What the dataset's delivery folder serves."""

    dataset: str
    history: list[tuple[str, str]]
    """The versions that the ledger knows readers to have had, and since when. The oldest is first."""
    in_tables: tuple[str, str] | None
    """The version and fingerprint of the last publication, if the warehouse has that."""
    may_publish: bool

    def run(self, warehouse: Warehouse) -> Any:
        folder = DeliveryFolder(self.target, self.dataset)
        served, rollback = folder.served([version for version, _ in self.history], self.in_tables), folder.rollback
        error = folder.link_fault(served.version)
        if self.may_publish and folder.pointer != _POINTERS.get(self.dataset, folder.pointer):
            error = RACE % self.dataset
        elif self.may_publish and served.version:
            with suppress(OSError):  # publishing would meet it too
                folder.record_history(self.history)
        return {"output": folder.output, "rollback": rollback and dict(rollback), "error": error, **dict(served)}


class ErasedFiles(Job):
    def run(self, warehouse: Warehouse) -> list[str]:
        return sorted(erased.checksums(store_of(self.target)))


class CompareParts(Job):
    """On DuckDB, so that the gate need not look for lost rows where parts were only added."""

    dataset: str
    version: str
    table: PlannedTable

    def run(self, warehouse: Warehouse) -> Any:
        assert isinstance(warehouse, DuckDb)
        last = DeliveryFolder(self.target, self.dataset).whole(self.version)
        return Partitioned.of(warehouse.connection, self.table).compared_with(last).model_dump()


class LoadedSeed(Message):
    name: str
    alias: str
    keep_files: bool

    def accepted(self, files: Sequence[LoadedFile]) -> tuple[dict[str, Path], Checksums]:
        """Where its accepted files were read from, and the checksums of all. An archive stands for its members."""
        own = [file for file in files if file.seed == self.name and file.origin == "files"]
        stamps = [json.loads(file.stamp) for file in own if file.fate in ("used", "superseded")]
        return {stamp["name"]: Path(stamp["path"]) for stamp in stamps}, [(file.file, file.sha256) for file in own]


class Deliver(Job, Plan):
    output: str
    files: list[LoadedFile]
    seeds: list[LoadedSeed]

    def run(self, warehouse: Warehouse) -> Any:
        refuse_if_any_changes([file.stamp for file in self.files])
        folder = DeliveryFolder(self.target, str(self.report.dataset), self.output)
        previous = self.report.previous_version
        last = folder.whole(previous) if previous else None
        with (
            working(f"Publishing {folder.dataset}") as say,
            _alone_with_the_draft(folder),
            staged_for_delivery(warehouse, self, last) as (connection, plan),
        ):
            say("writing its files")
            try:
                folder.claim()
                manifest = write.deliver(connection, folder, plan)
                for seed in self.seeds:
                    KeptFiles(folder.store, seed.alias).add(*seed.accepted(self.files), may_be_new=seed.keep_files)
            except EXPECTED_ERRORS as error:
                raise AirlockError(f"the delivery could not be written: {error}") from None
        version = manifest["version"]
        return {"version": version, "fingerprint": manifest["fingerprint"], "delivery": folder.shown(version)}


def _alone_with_the_draft(folder: DeliveryFolder) -> AbstractContextManager[None]:
    taken = LostRace(f"another job is publishing {folder.dataset}, so this one publishes nothing. Build again.")
    return alone_with(folder.store.lock_path(folder.folder, write.DRAFT), taken)


class Finish(Job):
    """Commit the statements, and with them move LATEST if they publish. Returns what went wrong after that."""

    statements: list[str]
    report: Report
    output: str | None
    files: list[LoadedFile] | None
    """Those that the statements publish, if they publish."""
    delivers_files: bool
    delta: list[str]
    """The tables that have that setting."""
    seeds: list[LoadedSeed]
    forgotten: list[str]
    ledger: dict[str, str]

    def run(self, warehouse: Warehouse) -> list[str]:
        refuse_if_any_changes([file.stamp for file in self.files or []])
        if self.files is not None and self.delivers_files:
            self._publish(warehouse, DeliveryFolder(self.target, str(self.report.dataset), self.output))
        else:
            warehouse.transact(self.statements)
        faults = []
        try:
            KeepLedger(target=self.target, places=self.ledger, may_write=True).run(warehouse)
        except AirlockError as error:
            faults.append(str(error))
        try:
            folder = DeliveryFolder(self.target, str(self.report.dataset), self.output)
            if not folder.other_owner():
                faults += self._follow_latest(folder)
                report = self.report.model_copy(update={"faults": faults})
                if not report.not_published_because:
                    keep_standing(folder.store, report, self.delivers_files, self.files)
                write_report(self.target.project / folder.output, report)
        except EXPECTED_ERRORS as error:
            faults.append(f"the report could not be written: {error}")
        return faults

    def _publish(self, warehouse: Warehouse, folder: DeliveryFolder) -> None:
        version, before, has_moved = str(self.report.version), _POINTERS.get(folder.dataset, folder.pointer), False
        try:
            with warehouse.transacting(self.statements):
                if folder.rollback:
                    raise LostRace
                folder.point(version, before)
                has_moved = True
        except LostRace:
            raise AirlockError(RACE % folder.dataset) from None
        except EXPECTED_ERRORS:
            # The commit has failed, so the files go back to what the tables have.
            if has_moved and before:
                folder.point(before.decode().strip(), f"{version}\n".encode())
            raise

    def _follow_latest(self, folder: DeliveryFolder) -> list[str]:
        if self.report.not_published_because or not self.delivers_files or not (latest := folder.latest):
            return []
        try:
            folder.follow_latest(self.delta)
            for seed in self.seeds if self.files else ():
                KeptFiles(folder.store, seed.alias).keep_only(*seed.accepted(self.files or []), self.forgotten)
            folder.forget_fetched(but=latest)
        except EXPECTED_ERRORS as error:
            return [f"what follows from LATEST could not be written: {error}"]
        return []

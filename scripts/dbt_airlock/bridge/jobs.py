"""The jobs that the dbt package hands to Python. Each is a message that knows how to run."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock.bridge.job import Job
from dbt_airlock.bridge.upkeep import Prune, ReadVersion, RollBack, StageTable
from dbt_airlock.delivery import current, erased, write
from dbt_airlock.delivery.folder import DeliveryFolder, Publication
from dbt_airlock.delivery.parts import Partitioned
from dbt_airlock.delivery.plan import Plan, PlannedTable
from dbt_airlock.delivery.readers import what_readers_have
from dbt_airlock.delivery.staging import staged_for_delivery
from dbt_airlock.delivery.standing import keep_standing, write_report
from dbt_airlock.delivery.target import output_of
from dbt_airlock.disk import read_csv_rows
from dbt_airlock.engines import locks
from dbt_airlock.engines.duck import DuckDb
from dbt_airlock.engines.staged import StagedWarehouse
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.facts import LoadedFile
from dbt_airlock.explain.report import Report
from dbt_airlock.messages import as_plain
from dbt_airlock.read.feed.past import Delivered
from dbt_airlock.read.feed.stamps import refuse_if_any_changes
from dbt_airlock.read.locate import Inbox
from dbt_airlock.read.request import SeedRequest
from dbt_airlock.terminal import working

PROTOCOL = 3
EXPECTED_ERRORS = (AirlockError, OSError, ValueError, duckdb.Error)


class Load(Job):
    seed: SeedRequest
    delivered: list[Delivered]
    """By the ledger."""
    datasets: list[str]
    seed_name: str
    forgotten: list[str]
    from_scratch: bool
    as_text: bool
    """For a baseline or the waivers, where dbt's own loader would change them."""
    models: list[tuple[str, str]]
    without_files: bool

    def run(self, warehouse: Warehouse) -> Any:
        request = self.seed
        if isinstance(warehouse, StagedWarehouse):
            warehouse.models = self.models
        if self.as_text and isinstance(warehouse, StagedWarehouse):
            return warehouse.load_text(request.schema_name, request.name, read_csv_rows(request.own_file))
        inbox = Inbox("files", []) if self.without_files else request.inbox(self.target.project)
        return warehouse.load(request.seed(request.contract(), inbox, self._past()), inbox.exports, self.from_scratch)

    def _past(self) -> list[Delivered]:
        """The deliveries know what a new warehouse does not. Why they cannot be read is for the gate to say."""
        files = self.delivered
        with suppress(AirlockError, OSError):
            had = what_readers_have(self.target, output_of(self.target), self.datasets, self.seed_name)
            files = [*had.past, *files]
        kept = [file for file in files if file.file not in self.forgotten and not (self.forgotten and file.is_copy)]
        return list({(file.file, file.sha256): file for file in kept}.values())


class Read(Job):
    path: Path

    def run(self, warehouse: Warehouse) -> Any:
        header, *rows = read_csv_rows(self.path) or [[]]
        return [dict(zip(header, row, strict=False)) for row in rows]


class FirstRow(Job):
    query: str

    def run(self, warehouse: Warehouse) -> Any:
        return warehouse.first_row(self.query)


class Transact(Job):
    statements: list[str]

    def run(self, warehouse: Warehouse) -> None:
        warehouse.transact(self.statements)


class Lock(Job):
    writes: list[str]
    reads: list[str]

    def run(self, warehouse: Warehouse) -> None:
        locks.hold(locks.Claim(self.target.schema_name, self.writes, self.reads), warehouse.take_lock)


class Unlock(Job):
    def run(self, warehouse: Warehouse) -> None:
        locks.release_all()


class Look(Job):
    """What the dataset's delivery folder serves."""

    dataset: str
    published: list[Publication]
    """The ledger's last publications, newest first."""

    def run(self, warehouse: Warehouse) -> Any:
        folder = DeliveryFolder(self.target, output_of(self.target), self.dataset)
        rollback = folder.rollback.model_dump() if folder.rollback else None
        served = folder.served(self.published)
        error = current.fault(folder.path, served.version)
        return {"output": folder.output, "rollback": rollback, "error": error, **served.model_dump()}


class ErasedFiles(Job):
    def run(self, warehouse: Warehouse) -> list[str]:
        return sorted(erased.checksums(self.target.project / output_of(self.target)))


class CompareParts(Job):
    """On DuckDB, so that the gate need not look for lost rows where parts were only added."""

    dataset: str
    version: str
    table: PlannedTable

    def run(self, warehouse: Warehouse) -> Any:
        assert isinstance(warehouse, DuckDb)
        last = DeliveryFolder(self.target, output_of(self.target), self.dataset).path / self.version
        return Partitioned.of(warehouse.connection, self.table).compared_with(last).model_dump()


class Deliver(Job, Plan):
    output: str
    stamps: list[str]

    def run(self, warehouse: Warehouse) -> Any:
        refuse_if_any_changes(self.stamps)
        folder = DeliveryFolder(self.target, self.output, str(self.report.dataset))
        last = folder.path / self.report.previous_version if self.report.previous_version else None
        with (
            working(f"Publishing {folder.dataset}") as say,
            staged_for_delivery(warehouse, self, last) as (connection, plan),
        ):
            say("writing its files")
            try:
                folder.claim()
                manifest = write.deliver(connection, folder.path, plan)
            except EXPECTED_ERRORS as error:
                raise AirlockError(f"the delivery could not be written: {error}") from None
        delivery = Path(self.output, "deliveries", folder.dataset, manifest["version"]).as_posix()
        return {"version": manifest["version"], "fingerprint": manifest["fingerprint"], "delivery": delivery}


class Finish(Job):
    """Once the statements are committed, move LATEST and write the report. Returns what went wrong with those two."""

    statements: list[str]
    report: Report
    output: str | None
    files: list[LoadedFile] | None
    """Those that the statements publish, if they publish."""
    delivers_files: bool
    published_at: str | None
    """When the report's version was published, if LATEST is to name it."""

    def run(self, warehouse: Warehouse) -> list[str]:
        refuse_if_any_changes([file.stamp for file in self.files or []])
        warehouse.transact(self.statements)
        faults = []
        try:
            output = output_of(self.target) if self.output is None else self.output
            folder = DeliveryFolder(self.target, output, str(self.report.dataset))
            if self.delivers_files and self.published_at and self.report.version:
                try:
                    folder.point(self.report.version, self.published_at)
                except OSError as error:
                    faults.append(f"LATEST could not be moved: {error}")
            if not folder.other_owner():
                report, root = self.report.model_copy(update={"faults": faults}), self.target.project / output
                write_report(root, report)
                if not report.not_published_because:
                    keep_standing(root, report, self.delivers_files, self.files)
                    if self.delivers_files:
                        current.link_if_missing(folder.path)
        except EXPECTED_ERRORS as error:
            faults.append(f"the report could not be written: {error}")
        return faults


JOBS: dict[str, type[Job]] = {
    "load": Load,
    "read": Read,
    "first_row": FirstRow,
    "transact": Transact,
    "lock": Lock,
    "unlock": Unlock,
    "look": Look,
    "erased_files": ErasedFiles,
    "compare_parts": CompareParts,
    "deliver": Deliver,
    "finish": Finish,
    "read_version": ReadVersion,
    "stage_table": StageTable,
    "roll_back": RollBack,
    "prune": Prune,
}


def answer(warehouse: Warehouse, request: Mapping[str, Any]) -> dict[str, Any]:
    """`result`, or `error`: Jinja cannot catch an exception, and one dataset's must not stop the next."""
    if request.get("protocol") != PROTOCOL:
        return {"error": "the airlock dbt package and dbt-airlock are of different releases. Run `airlock upgrade`."}
    try:
        return {"result": JOBS[request["job"]].model_validate(as_plain(request)).run(warehouse)}
    except EXPECTED_ERRORS as error:
        return {"error": str(error).split("\n\nLINE ")[0]}

"""The jobs that the dbt package hands to Python. Each is a message that knows how to run."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dbt_airlock.bridge.job import EXPECTED_ERRORS, Job
from dbt_airlock.bridge.publishing import Begin, CompareParts, Deliver, ErasedFiles, Finish, KeepLedger, Look
from dbt_airlock.bridge.upkeep import KeepHistory, Prune, ReadVersion, RollBack, StageTable
from dbt_airlock.delivery.kept_files import KeptFiles
from dbt_airlock.delivery.readers import what_readers_have
from dbt_airlock.delivery.target import output_of, store_to_read
from dbt_airlock.disk import read_csv_rows
from dbt_airlock.engines import locks
from dbt_airlock.engines.staged import StagedWarehouse
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import as_plain
from dbt_airlock.read.feed.past import Delivered
from dbt_airlock.read.locate import Inbox
from dbt_airlock.read.request import SeedRequest

PROTOCOL = 3


class Load(Job):
    seed: SeedRequest
    delivered: list[Delivered]
    """By the ledger."""
    datasets: list[str]
    seed_name: str
    forgotten: list[str]
    forgotten_as_written: list[str]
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
        inbox = Inbox("files", [])
        if not self.without_files:
            kept = KeptFiles(store_to_read(self.target), request.name).exports(self.forgotten_as_written)
            inbox = request.inbox(self.target.project, kept)
        return warehouse.load(request.seed(request.contract(), inbox, self._past()), inbox.exports, self.from_scratch)

    def _past(self) -> list[Delivered]:
        """The deliveries know what a new warehouse does not. Why they cannot be read is for the gate to say."""
        files = self.delivered
        with suppress(AirlockError, OSError):
            had = what_readers_have(self.target, output_of(self.target), self.datasets, self.seed_name).past
            contents, names = {(file.file, file.sha256) for file in had}, {file.file for file in had}
            files = [*had, *(file for file in files if (file.file, file.sha256) in contents or file.file not in names)]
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


JOBS: dict[str, type[Job]] = {
    "load": Load,
    "read": Read,
    "first_row": FirstRow,
    "transact": Transact,
    "lock": Lock,
    "unlock": Unlock,
    "begin": Begin,
    "keep_ledger": KeepLedger,
    "keep_history": KeepHistory,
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

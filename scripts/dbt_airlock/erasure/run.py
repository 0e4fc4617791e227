"""One erasure, from the search to the receipt. Each step can be repeated, so after a kill it is run again."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.target import output_of
from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.engines import duck_file
from dbt_airlock.erasure import reports
from dbt_airlock.erasure.deliveries import Deliveries
from dbt_airlock.erasure.inbox import InboxFile, files_of
from dbt_airlock.erasure.scope import Scope
from dbt_airlock.erasure.subject import Subject
from dbt_airlock.erasure.warehouse import Warehouse
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.project.place import target_of
from dbt_airlock.project.runner import Dbt
from dbt_airlock.templating import counted

LOCK_WAIT_SECONDS = 10
HASH_ROUNDS = 600_000
OUT_OF_REACH = [
    "copies that readers took, backups, git's history, and messages that were sent",
    "other targets, each of which needs an erasure of its own",
    "figures that were computed from the rows, in older versions and until the next build",
    "what the disk itself keeps of deleted files",
]


@dataclass
class Erasure:
    rows: dict[str, int]
    """By table."""
    versions: dict[str, dict[str, int]]
    """By dataset and version."""
    files: list[str]
    out_of_reach: list[str]
    still_in: list[str] = field(default_factory=list)
    receipt: Path | None = None


def erase(dbt: Dbt, dataset: str, where: str, reason: str, is_meant: bool) -> Erasure:
    target = target_of(dbt)
    if target.engine != "duckdb" or not target.path or duck_file.NOT_A_FILE.match(target.path):
        raise AirlockError(f"this command works on a local DuckDB file, and target {target.name} is not one")
    scope, output = dbt.ask("_erasure_scope", dataset, answer=Scope), output_of(target)
    path, root = (dbt.folder / Path(target.path).expanduser()).resolve(), dbt.folder / output
    with closing(duck_file.open_when_free(path, {"autoinstall_known_extensions": False}, LOCK_WAIT_SECONDS)) as own:
        own.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        warehouse = Warehouse(own, path, scope)
        folders = {name: Deliveries(own, DeliveryFolder(target, output, name)) for name in scope.datasets}
        subject = _subject(warehouse, list(folders.values()), where, reason)
        inbox = [file for seed in scope.seeds for file in files_of(seed, dbt.folder, subject)]
        _refuse_while_in(inbox)

        quoting = reports.quoting_files(dbt, root, scope.datasets)
        erasure = Erasure(
            warehouse.counts(subject),
            {name: deliveries.counts(subject) for name, deliveries in folders.items()},
            [_from(dbt.folder, each) for each in quoting],
            [*(f"the source {name}, which Airlock does not write" for name in scope.sources), *OUT_OF_REACH],
        )
        if not is_meant:
            return erasure

        now = datetime.now(UTC)
        reports.erase_in_reports(root, scope.datasets, quoting, subject)
        warehouse.erase(subject)
        successors = {
            name: deliveries.erase(subject, erasure.versions[name], inbox, now.isoformat())
            for name, deliveries in folders.items()
        }
        receipt = _receipt(erasure, where, reason, now) | {"dataset": dataset, "new_versions": successors}
        row = [secrets.token_hex(16), f"{now:%Y-%m-%d %H:%M:%S.%f}", dataset, "erase", successors[dataset], reason]
        sql.insert_rows(own, scope.ledger["interventions"], [[*row, json.dumps(receipt)]])
        erasure.still_in = warehouse.still_holding(subject)
        warehouse.rewrite()
    erasure.receipt = root / "reports" / "erasures" / f"{dataset}-{now:%Y%m%dT%H%M%S.%f}.json"
    replace_text(erasure.receipt, as_json(receipt))
    searched = [dbt.folder, *([] if root.resolve().is_relative_to(dbt.folder.resolve()) else [root])]
    erasure.still_in += [_from(dbt.folder, each) for each in reports.files_holding(searched, subject)]
    return erasure


def _subject(warehouse: Warehouse, folders: Sequence[Deliveries], where: str, reason: str) -> Subject:
    for deliveries in folders:
        if owner := deliveries.folder.other_owner():
            raise AirlockError(f"{deliveries.folder.path} belongs to the target {owner.target}.")
    connection = warehouse.connection
    relations = [*warehouse.relations(), *(rows for deliveries in folders for rows in deliveries.relations())]
    if not any(Subject(where).fits(connection, relation) for relation in relations):
        raise AirlockError("--where fits no table of the dataset. Check its column names, and put text in 'quotes'.")
    subject = Subject.find(connection, where, relations)
    if subject.scrubbed(reason) != reason:
        raise AirlockError("--reason is kept, so it may not quote the rows. Give a ticket's number instead.")
    return subject


def _refuse_while_in(inbox: Sequence[InboxFile]) -> None:
    if holding := [f"{file.name} ({counted(file.rows, 'row')}, for {file.seed})" for file in inbox if file.rows]:
        raise FellShort(
            f"the rows are still in the inbox, and the next build would bring them back: {', '.join(holding)}. "
            "Take them out of those files first. Nothing was erased."
        )


def _receipt(erasure: Erasure, where: str, reason: str, now: datetime) -> dict[str, Any]:
    """The condition's hash is slow and salted, so that a guess is costly to try."""
    salt = secrets.token_hex(16)
    hashed = hashlib.pbkdf2_hmac("sha256", where.encode(), salt.encode(), HASH_ROUNDS).hex()
    return {
        "erased_at": now.isoformat(),
        "reason": reason,
        "condition": {"pbkdf2_sha256": hashed, "salt": salt, "iterations": HASH_ROUNDS},
        "rows": erasure.rows,
        "removed_versions": erasure.versions,
        "cleared_files": erasure.files,
        "out_of_reach": erasure.out_of_reach,
    }


def _from(project: Path, path: Path) -> str:
    return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()

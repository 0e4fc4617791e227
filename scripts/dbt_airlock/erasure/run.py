"""One erasure, from the search to the receipt. Each step can be repeated, so after a kill it is run again."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.checking.cache import cache_of
from dbt_airlock.delivery import erased
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.kept_files import KeptFiles
from dbt_airlock.delivery.target import Target, output_of, store_of
from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.engines import duck_file, locks
from dbt_airlock.erasure import reports, traces
from dbt_airlock.erasure.deliveries import Deliveries
from dbt_airlock.erasure.inbox import InboxFile, files_beside
from dbt_airlock.erasure.mirror import Mirror, mirror_in
from dbt_airlock.erasure.scope import Scope
from dbt_airlock.erasure.search import Stores
from dbt_airlock.erasure.subject import Subject
from dbt_airlock.erasure.warehouse import Warehouse
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import target_of
from dbt_airlock.project.remote import connected
from dbt_airlock.store import ledger
from dbt_airlock.store.base import OWN, Store

LOCK_WAIT_SECONDS = 10
HASH_ROUNDS = 600_000
CODE_ENDINGS = (".sql", ".yml", ".yaml", ".py")
NONE_FOUND = (
    "no row meets the condition, so nothing was erased. Check its spelling and case. To clear free space, "
    "logs and old versions all the same, or to finish an erasure that was killed, add --even-if-none."
)


@dataclass(frozen=True)
class Request:
    dataset: str
    where: str
    seed: str | None
    reason: str
    is_meant: bool
    even_if_none: bool


@dataclass
class Erasure:
    rows: dict[str, int]
    """By table."""
    versions: dict[str, dict[str, int]]
    """By dataset and version. 0 where its rows cannot be told."""
    rebuilt: list[str]
    emptied: list[str]
    files: list[str]
    out_of_reach: list[str]
    still_in: list[str] = field(default_factory=list)
    receipt: Path | None = None


def erase(dbt: Dbt, request: Request) -> Erasure:
    scope = dbt.ask("_erasure_scope", request.dataset, answer=Scope)
    store = store_of(target_of(dbt))
    if scope.unloaded:
        # The rows as they were sent show which tables the condition can be asked of.
        with suppress(AirlockError):
            dbt.run("seed", "--select", *scope.unloaded)
    with _opened(dbt, scope) as stores:
        subject = stores.subject(request.where, request.seed)
        if subject.scrubbed(request.reason) != request.reason:
            raise AirlockError("--reason is kept, so it may not quote the rows. Give a ticket's number instead.")
        files = stores.clean_inbox(dbt.folder, store, subject, reports.samples(store, scope.datasets))
        inbox = {file.sha256 for file in files}
        erasure = _listing(dbt, stores, subject, inbox)
        sources, likenesses = stores.files_behind(subject) - inbox, set(subject.likenesses(stores.everything()))
    is_found = erasure.rows or any(rows for each in erasure.versions.values() for rows in each.values())
    if not is_found and not request.even_if_none:
        raise FellShort(NONE_FOUND)
    if not request.is_meant:
        return erasure
    # First, since a build or a kill from here on would lose the way back to those files.
    erased.remember(store, sources)
    if erasure.rebuilt:
        with suppress(AirlockError):  # what counts is whether it published
            dbt.run("build", "--select", *(f"+{name}" for name in scope.published_models))

    with _opened(dbt, scope) as stores:
        subject = replace(subject, connection=stores.warehouse.connection)
        if in_doubt := stores.to_rebuild(subject, inbox):
            raise FellShort(
                f"the condition cannot tell the rows in {', '.join(in_doubt)}, so readers need a version that is "
                "built without them. The build published none: see `airlock status`. Nothing was erased."
            )
        now = _listing(dbt, stores, subject, inbox)
        erasure = replace(now, rows=erasure.rows | now.rows, rebuilt=erasure.rebuilt)
        _carry_out(dbt, stores, subject, files, request, erasure)
    erasure.still_in += sorted(_files_left(dbt, scope, files, subject, likenesses))
    store.forget_fetched("")
    return erasure


def _files_left(
    dbt: Dbt, scope: Scope, inbox: Sequence[InboxFile], subject: Subject, rows: Collection[traces.Likeness]
) -> Iterator[str]:
    """The files that still have one of the values, or a line that is much like one of the rows."""
    project, output = dbt.folder.resolve(), _output_folder(dbt).resolve()
    beside = [path.resolve() for seed in scope.seeds for path in files_beside(seed, project)]
    asked = {file.path.resolve() for file in inbox if file.path}
    # What was asked needs no guess, and what dbt and Airlock generate is full of small numbers.
    stored = store_of(target_of(dbt)).root.resolve()
    generated = (stored / "deliveries", stored / ledger.FOLDER, dbt.target_folder.resolve())
    for path in {*traces.files_in(project), *traces.files_in(output), *traces.files_in(stored), *beside}:
        is_known = path in asked or path.suffix in CODE_ENDINGS or any(map(path.is_relative_to, generated))
        if traces.holds(path, subject.named or subject.telling) or (not is_known and traces.has_line_like(path, rows)):
            yield _from(project, path)


@contextmanager
def _opened(dbt: Dbt, scope: Scope) -> Iterator[Stores]:
    target = target_of(dbt)
    folders = {name: DeliveryFolder.own(target, name) for name in scope.datasets}
    for folder in folders.values():
        for version in folder.versions():
            folder.whole(version)
    with (_duckdb_file if target.engine == "duckdb" else _mirrored)(dbt, target, scope) as warehouse:
        own = warehouse.connection
        own.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        yield Stores(warehouse, {name: Deliveries(own, folders[name], scope) for name in folders})


@contextmanager
def _duckdb_file(dbt: Dbt, target: Target, scope: Scope) -> Iterator[Warehouse]:
    if not target.path or duck_file.NOT_A_FILE.match(target.path):
        raise AirlockError(f"this command works on a local DuckDB file, and target {target.name} is not one")
    path = (dbt.folder / Path(target.path).expanduser()).resolve()
    with closing(duck_file.open_when_free(path, {"autoinstall_known_extensions": False}, LOCK_WAIT_SECONDS)) as own:
        yield Warehouse(own, path, scope)


@contextmanager
def _mirrored(dbt: Dbt, target: Target, scope: Scope) -> Iterator[Warehouse]:
    with connected(dbt, target.engine) as real, real.staging() as (own, folder):
        locks.hold(locks.Claim(target.schema_name), real.take_lock)
        try:
            yield mirror_in(folder, own, real, scope)
        finally:
            locks.release_all()


def _output_folder(dbt: Dbt) -> Path:
    return dbt.folder / output_of(target_of(dbt))


def _listing(dbt: Dbt, stores: Stores, subject: Subject, inbox: set[str]) -> Erasure:
    warehouse = stores.warehouse
    quoting = reports.quoting_files(dbt, _output_folder(dbt), warehouse.scope.datasets)
    return Erasure(
        warehouse.counts(subject),
        {name: deliveries.counts(subject, inbox) for name, deliveries in stores.deliveries.items()},
        stores.to_rebuild(subject, inbox),
        list(map(str, warehouse.to_empty(subject))),
        [_from(dbt.folder, each) for each in quoting],
        list(stores.out_of_reach(subject)),
    )


def _carry_out(
    dbt: Dbt, stores: Stores, subject: Subject, files: Sequence[InboxFile], request: Request, erasure: Erasure
) -> None:
    warehouse, root, now = stores.warehouse, _output_folder(dbt), datetime.now(UTC)
    scope, dataset, store = warehouse.scope, request.dataset, store_of(target_of(dbt))
    inbox, keys = {file.sha256 for file in files}, {key for file in files for key in file.keys}
    _remove_leftovers(store)
    _replace_kept_files(store, scope, dbt.folder, files)
    reports.erase_in_reports(store, root, scope.datasets, [dbt.folder / name for name in erasure.files], subject)
    # Deliveries come first, since the cached rows tell which of their tables can be asked.
    successors = {
        name: deliveries.erase(subject, erasure.versions[name], inbox) for name, deliveries in stores.deliveries.items()
    }
    warehouse.erase(subject)
    warehouse.ledger.forget_keys(inbox, keys)
    reports.forget_keys(store, scope.datasets, inbox, keys)
    if cache_of(dbt).exists():
        shutil.rmtree(cache_of(dbt))
    receipt = _receipt(erasure, request.where, request.reason, now) | {"dataset": dataset, "new_versions": successors}
    row = [secrets.token_hex(16), f"{now:%Y-%m-%d %H:%M:%S.%f}", dataset, "erase", successors[dataset], request.reason]
    sql.insert_rows(warehouse.connection, scope.ledger["interventions"], [[*row, json.dumps(receipt)]])
    if not isinstance(warehouse, Mirror):
        ledger.Ledger(warehouse.connection, store, scope.ledger).bring_in_step()
    erasure.still_in = warehouse.still_holding(subject.named or subject.telling)
    warehouse.rewrite()
    erasure.receipt = root / "reports" / "erasures" / f"{dataset}-{now:%Y%m%dT%H%M%S.%f}.json"
    replace_text(erasure.receipt, as_json(receipt))


def _replace_kept_files(store: Store, scope: Scope, project: Path, files: Sequence[InboxFile]) -> None:
    """By those that are known to be free of the rows."""
    for seed in scope.seeds:
        kept = KeptFiles(store, seed.name)
        if exports := kept.exports():
            paths = {export.name: export.path for export in seed.inbox(project, exports).exports}
            checksums = [(file.name, file.sha256) for file in files if file.seed == seed.name]
            kept.add(paths, checksums, may_be_new=False)
            kept.keep_only(paths, checksums)


def _remove_leftovers(store: Store) -> None:
    """What killed jobs were writing or removing."""
    for path in [*store.root.glob(f"{OWN}/*/**/.*.draft"), *store.root.glob("deliveries/**/.removed-*")]:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)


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

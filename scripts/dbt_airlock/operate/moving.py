"""Setting a store up, with any history that a folder and the warehouse have. Until it is whole, no command uses it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock.delivery import current, kept_files, standing, verify
from dbt_airlock.delivery.target import VARIABLE, Target, named_store, output_of
from dbt_airlock.engines import duck_file
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import target_of
from dbt_airlock.store import ledger
from dbt_airlock.store.base import Store, StoreError
from dbt_airlock.store.bucket import Bucket
from dbt_airlock.store.opening import MARK, identity_of, is_set_up, mark

LOCK_WAIT_SECONDS = 10
KEPT = ("deliveries", standing.OLD_FOLDER, standing.FOLDER, kept_files.FOLDER)


@dataclass(frozen=True)
class SetUp:
    store: str
    was_set_up: bool
    files: int


def set_up(dbt: Dbt, source: Path | None) -> SetUp:
    """`source` is the folder that has been the store, if not the project's."""
    target = target_of(dbt)
    store, source = named_store(target), (source or target.project).resolve()
    if store.root.resolve() == source:
        raise AirlockError(f"the store is {source}, which needs no setting up. To name another, set {VARIABLE}.")
    if not source.is_dir():
        raise AirlockError(f"{source} is no folder")
    was_set_up, count = is_set_up(store), 0
    if not was_set_up:
        mark(store, is_whole=False)
        if isinstance(store, Bucket):
            _refuse_unless_conditional(store)
        for folder in sorted(source.glob("targets/*")) if target.output is None else ():
            count += _copy(folder, store.below(folder.relative_to(source).as_posix()), KEPT)
        count += _copy(source, store, KEPT)
    own = output_of(target) if target.output is None else ""
    own_store = store.below(own) if own else store
    is_new = not ledger.has_ledger(own_store)
    has_warehouse = _copy_ledger(dbt, target, own_store, identity_of(store))
    if is_new or not was_set_up:
        count += _copy(source / own, own_store, [ledger.FOLDER])
    if not was_set_up:
        mark(store, is_whole=True)
    if count and (has_warehouse or target.engine != "duckdb"):
        dbt.ask("_keep_histories", answer=type(None))
    return SetUp(store.address, was_set_up, count)


def _refuse_unless_conditional(store: Bucket) -> None:
    """Some services that speak S3 ignore the conditions, and two jobs could then overwrite each other."""
    content = store.read(MARK) or b""
    for condition in ({"IfNoneMatch": "*"}, {"IfMatch": '"0"'}):
        with suppress(StoreError):
            store.write_if(MARK, content, condition)
            raise AirlockError(f"{store.address} ignores conditional writes, so it cannot be a store.")
    with store.swapping(MARK, content, content):
        pass


def _copy(source: Path, store: Store, folders: Sequence[str]) -> int:
    """Files that are hard links to each other are sent once."""
    firsts: dict[tuple[int, int], str] = {}
    twins = {}
    for path in _files_in(source, folders):
        name, state = path.relative_to(source).as_posix(), path.stat()
        if (first := firsts.setdefault((state.st_dev, state.st_ino), name)) != name:
            twins[name] = first
    store.put({name: source / name for name in firsts.values()})
    store.share(twins)
    for pointer in [] if isinstance(store, Bucket) else store.root.glob(f"deliveries/*/{verify.LATEST}"):
        current.follow_latest(pointer.parent)
    return len(firsts) + len(twins)


def _files_in(source: Path, folders: Sequence[str]) -> Iterator[Path]:
    """Without the link `current`, locks, and what a killed job has left."""
    for top in folders:
        for folder, below, names in os.walk(source / top):
            is_a_datasets = Path(folder).parent == source / "deliveries"
            below[:] = [name for name in below if not (is_a_datasets and name.startswith((".", current.CURRENT)))]
            yield from (Path(folder, name) for name in sorted(names) if not name.endswith((".draft", ".lock")))


def _copy_ledger(dbt: Dbt, target: Target, store: Store, identity: str) -> bool:
    """From the warehouse, where an earlier release kept it alone. False if there is none."""
    path = target.project / Path(target.path or "").expanduser()
    if target.engine != "duckdb" or not path.is_file():
        return False
    (places,) = dbt.run("run-operation", "airlock._ledger_to_move")
    with closing(duck_file.open_when_free(path, {"autoinstall_known_extensions": False}, LOCK_WAIT_SECONDS)) as own:
        copied = ledger.Ledger(own, store, places)
        copied.belong_to(identity)
        copied.bring_in_step()
    return True

"""A copy of a project's warehouse, in which dbt can build without touching anything that counts."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock import sql
from dbt_airlock.delivery.target import PLUGIN, store_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import rendered_target, target_of
from dbt_airlock.project.remote import Fetched, copy_tables
from dbt_airlock.store.folder import Folder
from dbt_airlock.store.opening import mark


@dataclass(frozen=True)
class Scratch:
    dbt: Dbt
    folder: Path
    warehouse: Path
    target: dict[str, Any]

    def connect(self) -> sql.Connection:
        connection = sql.connect(self.warehouse)
        connection.execute("reset TimeZone")
        for name, value in (self.target.get("settings") or {}).items():
            connection.execute(f"set {sql.identifier(name)} = {sql.literal(str(value))}")
        connection.execute(f"set file_search_path = {sql.literal(str(self.dbt.folder))}")
        for other in self.target.get("attach") or []:
            alias = f" as {sql.identifier(other['alias'])}" if other.get("alias") else ""
            connection.execute(f"attach {sql.literal(str(self.dbt.folder / other['path']))}{alias} (read_only)")
        return connection


def is_local_duckdb(target: dict[str, Any]) -> bool:
    is_service = str(target.get("path")).startswith(("md:", "motherduck:", "ducklake:"))
    return target.get("type") == "duckdb" and not is_service


def _stand_in_for(target: dict[str, Any]) -> dict[str, Any]:
    """A DuckDB target in which the project's tables have the same names."""
    return {
        "type": "duckdb",
        "path": f"{target.get('dbname') or target.get('database') or 'warehouse'}.duckdb",
        "schema": target.get("schema", "main"),
        "threads": 2,
        "config_options": {"autoinstall_known_extensions": False},
        "settings": {"TimeZone": "UTC"},
        "plugins": [{"module": PLUGIN}],
    }


@contextmanager
def scratch_copy(
    dbt: Dbt,
    warehouse_from: Path | None = None,
    judge: bool = False,
    dataset: str | None = None,
    table: str | None = None,
) -> Iterator[Scratch]:
    """With `judge`, each build also runs the gate, which publishes nothing. With `dataset` or `table`, plans have only
    what that needs. `warehouse_from` is the folder that the profile's path is relative to, if not the project's.
    """
    profile, name, target = rendered_target(dbt)
    engine = str(target.get("type"))
    if engine != "duckdb":
        target = _stand_in_for(target)
    elif not is_local_duckdb(target):
        raise AirlockError(f"this command works on a copy of a local DuckDB file, and target {name} is not one")
    store = store_of(target_of(replace(dbt, folder=warehouse_from or dbt.folder))).address
    to_fetch = [] if engine == "duckdb" else dbt.ask("_tables_to_fetch", table, answer=list[Fetched])
    experiment = {"judge": judge, "dataset": dataset, "table": table, "fetched": [each.id for each in to_fetch]}
    with _scratch(dbt, profile, name, target, experiment, store) as scratch:
        original = (warehouse_from or dbt.folder) / str(target.get("path", ":memory:"))
        if to_fetch:
            copy_tables(dbt, engine, to_fetch, scratch.warehouse)
        # Sources may live in the warehouse itself.
        for suffix in ("", ".wal") if engine == "duckdb" else ():
            if Path(f"{original}{suffix}").is_file():
                shutil.copyfile(f"{original}{suffix}", f"{scratch.warehouse}{suffix}")
        yield scratch


def empty_scratch(dbt: Dbt, experiment: dict[str, Any]) -> AbstractContextManager[Scratch]:
    """A warehouse with nothing in it. None of the target's own files is opened, so a build may be holding them."""
    profile, name, target = rendered_target(dbt)
    target = {**target, "attach": []} if is_local_duckdb(target) else _stand_in_for(target)
    return _scratch(dbt, profile, name, target, experiment)


@contextmanager
def _scratch(
    dbt: Dbt, profile: str, name: str, target: dict[str, Any], experiment: dict[str, Any], original: str | None = None
) -> Iterator[Scratch]:
    """Builds in it read the ledger and the kept files of the `original` store."""
    # Windows cannot delete a file that is still open, such as dbt's log.
    with tempfile.TemporaryDirectory(prefix="airlock-", ignore_cleanup_errors=True) as temporary:
        folder, path = Path(temporary), str(target.get("path", ":memory:"))
        warehouse = folder / ("in_memory.duckdb" if path == ":memory:" else Path(path).name)
        own = _redirected(target, warehouse, folder, original)
        mark(Folder(folder), is_whole=True)
        (folder / "profiles.yml").write_text(yaml.safe_dump({profile: {"target": name, "outputs": {name: own}}}))
        options = ("--target-path", str(folder / "target"), "--log-path", str(folder / "logs"))
        trial = dbt.with_variables(airlock_experiment=experiment)
        yield Scratch(replace(trial, profiles_dir=folder, target=name, options=options), folder, warehouse, own)


def _redirected(target: dict[str, Any], warehouse: Path, folder: Path, original: str | None) -> dict[str, Any]:
    config = {"output": str(folder), "original": original}
    plugins = [
        {**plugin, "config": config} if plugin.get("module") == PLUGIN else plugin
        for plugin in target.get("plugins") or []
    ]
    attached = [{**other, "read_only": True} for other in target.get("attach") or []]
    own = {**target, "path": str(warehouse), "plugins": plugins, "attach": attached, "external_root": str(folder)}
    own.pop("database", None)
    return own

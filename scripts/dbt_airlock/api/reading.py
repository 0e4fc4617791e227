"""`dbt_airlock.latest`: opening a delivery from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.manifest import VERSION_NAME
from dbt_airlock.delivery.target import store_of
from dbt_airlock.delivery.versions import Publication, Versions, delivered_datasets, in_utc
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt, StrPath
from dbt_airlock.project.place import target_of
from dbt_airlock.store.base import Store
from dbt_airlock.store.folder import Folder
from dbt_airlock.store.opening import open_for_reading


@dataclass(frozen=True)
class Changes:
    """Parquet files, by their paths in a version's folder. A table that is not in parts is one file."""

    added: Sequence[str]
    replaced: Sequence[str]
    removed: Sequence[str]


@dataclass(frozen=True)
class Delivery:
    """One version of a dataset."""

    dataset: str
    version: str
    published_at: datetime | None
    """When readers last got it, if that is known."""
    parent: str | None
    """The version that they had before that."""
    tables: Mapping[str, int]
    """Their numbers of rows, by name."""
    manifest: Mapping[str, Any] = field(repr=False)
    _versions: Versions = field(repr=False, compare=False)

    @cached_property
    def path(self) -> Path:
        """Its folder, whose files matched their checksums. Those of a bucket are fetched when they are first needed."""
        path = self._versions.whole(self.version)
        if faults := verify.faults(path):
            raise AirlockError(f"{self._versions.address}/{self.version} cannot be trusted: {faults[0]}.")
        return path

    def file(self, table: str | None = None) -> Path:
        """A table's Parquet file, or its folder of parts. The name can be left out if there is only one."""
        names = [name for name in self.tables if table in (None, name)]
        if len(names) != 1:
            raise AirlockError(f"name one of the tables of {self.dataset}: {', '.join(self.tables)}")
        return self.path / f"{names[0]}.parquet"

    def table(self, name: str | None = None) -> duckdb.DuckDBPyRelation:
        """Its `df()`, `pl()` and `to_arrow_table()` give a table of pandas, polars or Arrow."""
        return sql.connect().sql(f"from {verify.rows_in(self.file(name))}")

    def changes(self, since: "str | Delivery") -> Changes:
        """Which parts differ from those of another version."""
        earlier = since.manifest if isinstance(since, Delivery) else _manifest_of(self._versions, since)
        was, now = (
            {each["file"]: each["sha256"] for each in manifest["outputs"] if each["file"].endswith(".parquet")}
            for manifest in (earlier, self.manifest)
        )
        replaced = [name for name in sorted(now.keys() & was) if now[name] != was[name]]
        return Changes(sorted(now.keys() - was), replaced, sorted(was.keys() - now))


def latest(
    dataset: str | None = None,
    *,
    version: str | None = None,
    as_of: datetime | str | None = None,
    deliveries: StrPath | None = None,
    project_dir: StrPath = ".",
    profiles_dir: StrPath | None = None,
    target: str | None = None,
    vars: Mapping[str, Any] | None = None,
) -> Delivery:
    """The version of a dataset that readers have now, or one by name, or the one that they had at a time.
    Raises `AirlockError` if there is none, or it was altered.

    `deliveries` is the folder of that name, or its URL. Without it, the folder is that of the project's target.
    """
    if version is not None and as_of is not None:
        raise AirlockError("give `version` or `as_of`, not both")
    if deliveries is None:
        own = target_of(Dbt.at(project_dir, profiles_dir, target, vars))
        return _opened(DeliveryFolder.own(own, _dataset_in(store_of(own).below("deliveries"), dataset)), version, as_of)
    store = open_for_reading(str(deliveries))
    return _opened(Versions(store, _dataset_in(store, dataset)), version, as_of)


def _dataset_in(deliveries: Store, dataset: str | None) -> str:
    delivered = delivered_datasets(deliveries)
    names = [name for name in delivered if dataset in (None, name)]
    if not delivered:
        raise AirlockError(f"nothing has been delivered to {deliveries.address}. Run `dbt build`.")
    if len(names) != 1:
        raise AirlockError(f"name one of the datasets in {deliveries.address}: {', '.join(delivered)}")
    return names[0]


def _opened(versions: Versions, name: str | None, as_of: datetime | str | None) -> Delivery:
    history = versions.history() if as_of is None else _until(versions.history(), as_of)
    name = history[-1].version if name is None else name
    manifest = _manifest_of(versions, name)
    publication = next((publication for publication in reversed(history) if publication.version == name), None)
    tables = {table["name"]: table["rows"] for table in manifest["tables"]}
    published_at, parent = (publication.published_at, publication.parent) if publication else (None, None)
    delivery = Delivery(manifest["dataset"], name, published_at, parent, tables, manifest, versions)
    if isinstance(versions.store, Folder):
        _ = delivery.path
    return delivery


def _until(history: Sequence[Publication], as_of: datetime | str) -> list[Publication]:
    try:
        moment = in_utc(as_of)
    except (ValueError, AttributeError):
        raise AirlockError(f"`as_of` is a datetime, or a text such as '2026-03-09 06:00', not {as_of!r}") from None
    if moment < history[0].published_at:
        raise AirlockError(f"no version is known before {history[0].published_at:%Y-%m-%d %H:%M:%S} UTC")
    return [publication for publication in history if publication.published_at <= moment]


def _manifest_of(versions: Versions, name: str) -> dict[str, Any]:
    if not (VERSION_NAME.fullmatch(name) and versions.has(name)):
        raise AirlockError(f"{versions.address} has no version {name!r}. It may have been pruned or erased.")
    if not (manifest := verify.manifest_if_whole(path := versions.described(name))):
        fault = next(iter(verify.faults(path)), "it holds another version")
        raise AirlockError(f"{versions.address}/{name} cannot be trusted: {fault}.")
    return manifest

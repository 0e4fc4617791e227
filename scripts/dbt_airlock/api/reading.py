"""`dbt_airlock.latest`: opening the current delivery from Python."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.target import output_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt, StrPath
from dbt_airlock.project.place import target_of


@dataclass(frozen=True)
class Delivery:
    """One version of a dataset, whose files matched their checksums when it was opened."""

    dataset: str
    version: str
    path: Path
    tables: Mapping[str, int]
    """Their numbers of rows, by name."""
    manifest: Mapping[str, Any] = field(repr=False)

    def file(self, table: str | None = None) -> Path:
        """A table's Parquet file, or its folder of parts. The name can be left out if there is only one."""
        names = [name for name in self.tables if table in (None, name)]
        if len(names) != 1:
            raise AirlockError(f"name one of the tables of {self.dataset}: {', '.join(self.tables)}")
        return self.path / f"{names[0]}.parquet"

    def table(self, name: str | None = None) -> duckdb.DuckDBPyRelation:
        """Its `df()`, `pl()` and `to_arrow_table()` give a table of pandas, polars or Arrow."""
        return sql.connect().sql(f"from {verify.rows_in(self.file(name))}")


def latest(
    dataset: str | None = None,
    *,
    deliveries: StrPath | None = None,
    project_dir: StrPath = ".",
    profiles_dir: StrPath | None = None,
    target: str | None = None,
    vars: Mapping[str, Any] | None = None,
) -> Delivery:
    """The version of a dataset that readers have now. Raises `AirlockError` if there is none, or it was altered.

    `deliveries` is the folder of that name. Without it, the folder is that of the project's target.
    """
    if deliveries is None:
        own = target_of(Dbt.at(project_dir, profiles_dir, target, vars))
        output = output_of(own)
        name = _dataset_in(own.project / output / "deliveries", dataset)
        folder = DeliveryFolder(own, output, name)
        if owner := folder.other_owner():
            raise AirlockError(f"{folder.path} belongs to the target {owner.target}.")
        return _opened(folder.path)
    root = Path(deliveries).expanduser().absolute()
    return _opened(root / _dataset_in(root, dataset))


def _dataset_in(root: Path, dataset: str | None) -> str:
    delivered = sorted(path.parent.name for path in root.glob(f"*/{verify.LATEST}"))
    names = [name for name in delivered if dataset in (None, name)]
    if not delivered:
        raise AirlockError(f"nothing has been delivered to {root}. Run `dbt build`.")
    if len(names) != 1:
        raise AirlockError(f"name one of the datasets in {root}: {', '.join(delivered)}")
    return names[0]


def _opened(folder: Path) -> Delivery:
    path = verify.resolve(folder)
    if faults := verify.faults(path):
        raise AirlockError(f"{path} cannot be trusted: {faults[0]}.")
    manifest = verify.read_manifest(path)
    if manifest["version"] != path.name:
        raise AirlockError(f"{path} cannot be trusted: it holds version {manifest['version']}.")
    tables = {table["name"]: table["rows"] for table in manifest["tables"]}
    return Delivery(manifest["dataset"], manifest["version"], path, tables, manifest)

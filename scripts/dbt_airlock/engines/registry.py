"""Which class serves an adapter. A package of someone else's adds its own as an entry point."""

from importlib.metadata import entry_points
from typing import Any

from dbt_airlock.engines.postgres import Postgres
from dbt_airlock.engines.spark import Spark
from dbt_airlock.engines.sqlite import Sqlite
from dbt_airlock.engines.staged import StagedWarehouse
from dbt_airlock.errors import AirlockError

OWN: dict[str, type[Sqlite | Postgres | Spark]] = {"sqlite": Sqlite, "postgres": Postgres, "spark": Spark}


def warehouse_of(adapter: Any) -> StagedWarehouse:
    """On the adapter's connection for this thread."""
    engine = adapter.type()
    if engine in OWN:
        return OWN[engine](adapter)
    for entry in entry_points(group="dbt_airlock.warehouses", name=engine):
        warehouse: StagedWarehouse = entry.load()(adapter)
        return warehouse
    raise AirlockError(f"no installed package gives Airlock a warehouse for {engine}. See docs/reference/engines.md.")

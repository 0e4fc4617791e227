"""Adds `modules.airlock` to dbt's Jinja, on every adapter.

dbt imports each installed package whose name starts with dbt_ and looks for `plugins` in it. So this is a package of
its own, and imports Airlock only when a macro calls.
"""

from collections.abc import Mapping
from typing import Any

from dbt.context import base as jinja_context
from dbt.plugins import dbtPlugin

DBT_MODULES = jinja_context.get_context_modules


class AirlockPlugin(dbtPlugin):
    def initialize(self) -> None:
        jinja_context.get_context_modules = lambda: {**DBT_MODULES(), "airlock": {"answer": answer, "reply": reply}}


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    """A job from an adapter that, unlike dbt-duckdb, takes no plugins of its own."""
    from dbt.adapters.factory import get_adapter_by_type
    from dbt_airlock.bridge import jobs
    from dbt_airlock.engines.postgres import Postgres
    from dbt_airlock.engines.spark import Spark
    from dbt_airlock.engines.sqlite import Sqlite

    engine = request["target"]["engine"]
    warehouses: dict[str, type[Sqlite | Postgres | Spark]] = {"sqlite": Sqlite, "postgres": Postgres, "spark": Spark}
    return jobs.answer(warehouses[engine](get_adapter_by_type(engine)), request)


def reply(value: Any) -> None:
    from dbt_airlock.bridge import replies

    replies.post(value)


plugins = [AirlockPlugin]

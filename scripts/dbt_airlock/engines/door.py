"""How the package reaches Python on adapters that, unlike dbt-duckdb, take no plugins of their own."""

import json
from collections.abc import Mapping
from typing import Any

from dbt.context import base as jinja_context
from dbt.plugins import dbtPlugin

DBT_MODULES = jinja_context.get_context_modules


class AirlockPlugin(dbtPlugin):
    """dbt finds this by the package's name. It only adds `modules.airlock` to Jinja."""

    def initialize(self) -> None:
        jinja_context.get_context_modules = lambda: {**DBT_MODULES(), "airlock": {"answer": answer}}


def answer(engine: str, request: Mapping[str, Any]) -> dict[str, Any]:
    from dbt.adapters.factory import get_adapter_by_type

    from dbt_airlock import requests
    from dbt_airlock.engines.others import WAREHOUSES

    warehouse = WAREHOUSES[engine](get_adapter_by_type(engine))
    return requests.answer(warehouse, json.loads(json.dumps(request, default=str)))

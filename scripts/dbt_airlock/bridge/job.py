"""A message from the dbt package that knows how to run."""

from typing import Any

import duckdb

from dbt_airlock.delivery.target import Target
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message

EXPECTED_ERRORS = (AirlockError, OSError, ValueError, duckdb.Error)


class Job(Message):
    target: Target

    def run(self, warehouse: Warehouse) -> Any:
        raise NotImplementedError

"""The base of all that the dbt package and Python tell each other."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict


class Message(BaseModel):
    # Built on first use, so that a dbt run pays only for the messages that it sends.
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)


def as_plain(value: Any) -> Any:
    """A value from Jinja as JSON would hold it, with YAML's dates and a driver's decimals as text."""
    return json.loads(json.dumps(value, default=str))

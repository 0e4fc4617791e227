"""Which settings travel in a contract, and which parts of one are SQL."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from dbt_airlock.settings import schema
from dbt_airlock.settings.types import settings_of

OWN = "airlock"
"""The engine of Airlock's checks, and the custom property with its settings."""
# Where files are is for each project to say, and a contract must not be able to name an address.
OF_A_FEED = (settings_of(schema.Feed, schema.Layout, schema.Spelling).keys() | {"key"}) - {"files"}
OF_A_COLUMN = set(settings_of(*schema.ON_COLUMNS))
OF_A_DATASET = set(settings_of(schema.Dataset)) - {"deliver_kept_out"}

NEVER_SQL = {
    *("column_name", "columns", "values", "pattern", "min", "max", "reason", "blame", "unknown", "extra", "gaps"),
    *("every", "due", "counted_from", "as_of", "since", "max_age", "except_for", "time_zone", "before"),
    *("taught_until", "revised_in"),
}


def sql_in(arguments: Mapping[str, Any], columns: Collection[str]) -> Iterator[str]:
    """An argument is taken for SQL unless it is known not to be, or is only a number or a column's name."""
    names = {name for name in columns if name.isidentifier()} | {"_batch"}
    for key, value in arguments.items():
        if key not in NEVER_SQL and not str(key).startswith("on_"):
            for part in value if isinstance(value, list) else [value]:
                if not (part is None or isinstance(part, int | float) or str(part) in names):
                    yield str(part)

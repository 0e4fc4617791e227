"""The type of DuckDB's that holds a column of PostgreSQL's with no value changed."""

from typing import Any

from dbt_airlock import sql

FETCHED_AS = {16: "boolean", 20: "bigint", 21: "bigint", 23: "bigint", 700: "float", 701: "double", 1082: "date"}
FETCHED_AS |= {1083: "time", 1114: "timestamp", 1184: "timestamptz"}
"""By the server's number for a type. Any other but numeric is fetched as text."""
NUMERIC = 1700
MOST_DIGITS = 38


def fetched_as(cursor: Any, query: str, column: Any) -> str:
    if column.type_code == NUMERIC:
        return _exact_type(cursor, query, column)
    kind, name = FETCHED_AS.get(column.type_code, "varchar"), sql.identifier(column.name)
    if kind in ("date", "timestamp", "timestamptz"):
        # DuckDB would read a year BC as one AD.
        cursor.execute(f"select from ({query}) as fetched where {name} < '0001-01-01' and isfinite({name}) limit 1")
        return "varchar" if cursor.rowcount else kind
    return kind


def _exact_type(cursor: Any, query: str, column: Any) -> str:
    """A numeric of no stated size gets the places that its values need, and is text if no decimal holds them."""
    name = sql.identifier(column.name)
    cursor.execute(
        f"select max(scale({name})), max(length(cast(trunc(abs({name})) as text))), "
        f"bool_or({name} is not null and scale({name}) is null) from ({query}) as fetched"
    )
    places, digits, has_no_number = cursor.fetchone()
    if not has_no_number and column.precision and column.scale <= column.precision <= MOST_DIGITS:
        return f"decimal({column.precision},{column.scale})"
    fits = not has_no_number and (places or 0) + (digits or 0) <= MOST_DIGITS
    return f"decimal({MOST_DIGITS},{places or 0})" if fits else "varchar"

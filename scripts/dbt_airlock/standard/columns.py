"""A column's type, spelling and constraints, from the standard's fields."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import SQL_TYPES
from dbt_airlock.sql import identifier, literal
from dbt_airlock.standard.document import Property
from dbt_airlock.standard.terms import Term

BY_LOGICAL_TYPE = {"string": "text", "number": "double"}
BY_LOGICAL_TYPE |= {name: name for name in ("integer", "boolean", "date", "timestamp", "time")}
BY_PHYSICAL_TYPE = {
    r"(var)?char|string|text|uuid": "text",
    r"(big)?int(eger|32|64)?|long": "integer",
    r"double(precision)?|float\d*|real": "double",
    r"bool(ean)?": "boolean",
    r"datetime|timestamp.*": "timestamp",
} | {name: name for name in SQL_TYPES}
DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
DATE_PARTS |= {"M": "%m", "d": "%d", "H": "%H", "MMM": "%b", "MMMM": "%B", "'T'": "T"}
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
TIMES = ("date", "timestamp", "time")


def type_of(column: Property) -> tuple[str, bool]:
    """And whether that is all that the contract says of it."""
    physical = re.sub(r"\s", "", column.physical_type or "").lower()
    logical = BY_LOGICAL_TYPE.get(column.logical_type or "")
    decimal = re.fullmatch(r"(?:decimal|numeric|number)\((\d+),(\d+)\)", physical)
    if decimal and logical in (None, "double") and max(int(decimal[2]), 1) <= int(decimal[1]) <= 38:
        return f"decimal({decimal[1]},{decimal[2]})", True
    stored = next((name for pattern, name in BY_PHYSICAL_TYPE.items() if re.fullmatch(pattern, physical)), None)
    # Version 3.0 has no logical type for a timestamp.
    if logical == "date" and stored == "timestamp":
        return stored, True
    chosen = logical or stored or "text"
    return chosen, (stored == chosen or not physical) and bool(logical or not column.logical_type)


def spelling_of(options: dict[str, Any], data_type: str) -> dict[str, Any]:
    """Takes what it understands out of `options`, and turns the limits of a timestamp to UTC."""
    spelling: dict[str, Any] = {}
    if data_type in TIMES and isinstance(options.get("format"), str):
        parts = re.findall(r"'T'|y+|M+|d+|H+|m+|s+|.", options["format"])
        if all(part in DATE_PARTS or part in "-/.:, " for part in parts):
            spelling["date_formats"] = ["".join(DATE_PARTS.get(part, part) for part in parts)]
            del options["format"]
    if data_type == "timestamp" and "defaultTimezone" in options:
        spelling["time_zone"] = options.pop("defaultTimezone")
    for key in options.keys() & BOUNDS if data_type == "timestamp" else ():
        options[key] = _in_utc(options[key], spelling.get("time_zone", "UTC"))
    return spelling


def _in_utc(bound: Any, zone: str) -> Any:
    """As the values are stored."""
    if not isinstance(bound, str):
        return bound
    try:
        moment = datetime.fromisoformat(bound)
        return str(moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None))
    except (ValueError, KeyError, TypeError, OverflowError):
        raise AirlockError(f"the limit {bound!r} is no time such as 2026-05-24 09:30 in the zone {zone}.") from None


def terms_in(column: Property, name: str, options: dict[str, Any]) -> Iterator[Term]:
    """Takes what it understands out of `options`."""
    yield from (Term(flag, (name,)) for flag in ("required", "unique") if getattr(column, flag))
    if column.enum:
        yield Term("values", (name,), [each.get("value") for each in column.enum if each.get("value") is not None])
    for bound, sign in (("minimum", ">"), ("maximum", "<")):
        # Version 3.0 has a flag where later ones have the bound itself.
        open_bound = options.pop(f"exclusive{bound.title()}", False)
        open_bound = options.pop(bound, False) if open_bound is True else open_bound
        if open_bound is not False:
            shown = open_bound if isinstance(open_bound, int | float) else literal(str(open_bound))
            yield Term("expression", (name,), f"{identifier(name)} {sign} {shown}")
    yield from (Term(key, (name,), options.pop(key)) for key in ("minimum", "maximum", "pattern") if key in options)
    for key, sign in (("minLength", ">="), ("maxLength", "<=")):
        if isinstance(options.get(key), int):
            yield Term("expression", (name,), f"length({identifier(name)}) {sign} {options.pop(key)}")

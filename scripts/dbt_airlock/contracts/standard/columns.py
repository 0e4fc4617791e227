"""A column's type, spelling and constraints, from the standard's fields."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dbt_airlock.contracts.standard.document import Property
from dbt_airlock.contracts.standard.terms import Term
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.contract import SQL_TYPES, read_type
from dbt_airlock.settings.schema import Spelling

BY_LOGICAL_TYPE = {"string": "text", "number": "double"}
BY_LOGICAL_TYPE |= {name: name for name in ("integer", "boolean", "date", "timestamp", "time")}
BY_PHYSICAL_TYPE = {
    r"(var)?char|string|text|uuid": "text",
    r"(tiny|small|medium|big)?int(eger|2|4|8|16|32|64)?|(small|big)?serial|short|long": "integer",
    r"double(precision)?|float\d*|real": "double",
    r"bool(ean)?": "boolean",
    r"datetime.*|timestamp.*": "timestamp",
} | {name: name for name in SQL_TYPES}
# Version 3.0 calls timestamps and times dates.
KINDS_OF = {"double": r"integer|decimal.*", "integer": r"decimal\(\d+,0\)", "date": "timestamp|time"}
DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
DATE_PARTS |= {"M": "%m", "d": "%d", "H": "%H", "MMM": "%b", "MMMM": "%B", "'T'": "T"}
UNITS = {"date": "yMd", "timestamp": "yMdHms", "time": "Hms"}
OPTIONS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "pattern")


def type_of(column: Property) -> tuple[str, bool]:
    """The logical type, or the kind of it that the column is. And whether that is all that the contract says of it."""
    logical = BY_LOGICAL_TYPE.get(column.logical_type or "")
    stored = _stored_type(column.physical_type or "")
    chosen = logical or stored or "text"
    for exact in (stored, _type_shown_by(column.logical_type_options.get("format"))):
        if exact and chosen in KINDS_OF and re.fullmatch(KINDS_OF[chosen], exact):
            chosen = exact
    return chosen, (stored == chosen or not column.physical_type) and bool(logical or not column.logical_type)


def _stored_type(physical: str) -> str | None:
    physical = re.sub(r"\s", "", physical).lower()
    if decimal := re.fullmatch(r"(?:decimal|numeric|number)\((\d+)(?:,(\d+))?\)", physical):
        with suppress(AirlockError):
            return read_type(f"decimal({decimal[1]},{decimal[2] or 0})")
    return next((name for pattern, name in BY_PHYSICAL_TYPE.items() if re.fullmatch(pattern, physical)), None)


def _type_shown_by(date_format: object) -> str | None:
    letters = re.sub("'[^']*'", "", date_format) if isinstance(date_format, str) else ""
    if not re.search("[Hh]", letters):
        return None
    return "timestamp" if re.search("[yYu]", letters) else "time"


def spelling_of(options: dict[str, Any], data_type: str) -> dict[str, Any]:
    """Takes what it understands out of `options`."""
    spelling: dict[str, Any] = {}
    if data_type in UNITS and (pattern := _strftime(str(options.get("format", "")), UNITS[data_type])):
        spelling["date_formats"] = [pattern]
        del options["format"]
    if data_type == "timestamp" and "defaultTimezone" in options:
        with suppress(AirlockError):
            spelling["time_zone"] = Spelling(time_zone=str(options["defaultTimezone"])).time_zone
            del options["defaultTimezone"]
    return spelling


def _strftime(date_format: str, units: str) -> str | None:
    """Of a Java format that has the largest of these units, each once. So not of yyyy-mm-dd, whose mm are minutes."""
    parts = re.findall(r"'T'|y+|M+|d+|H+|m+|s+|.", date_format)
    if not all(part in DATE_PARTS or part in "-/.:, " for part in parts):
        return None
    shown = [part[0] for part in parts if part.isalpha()]
    if not shown or sorted(shown) != sorted(units[: len(shown)]):
        return None
    return "".join(DATE_PARTS.get(part, part) for part in parts)


def terms_in(column: Property, name: str, options: dict[str, Any]) -> Iterator[Term]:
    """Takes what it understands out of `options`."""
    yield from (Term(flag, (name,)) for flag in ("required", "unique") if getattr(column, flag))
    if column.enum:
        yield Term("values", (name,), [each.get("value") for each in column.enum])
    for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        # Version 3.0 has a flag where later ones have the bound itself.
        if isinstance(options.get(flag), bool) and options.pop(flag) and bound in options:
            options[flag] = options.pop(bound)
    yield from (Term(key, (name,), options.pop(key)) for key in OPTIONS if key in options)

"""A seed's contract: its columns and their types, and how its files are written."""

import codecs
import difflib
import re
import zoneinfo
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from dbt_airlock.errors import AirlockError

SQL_TYPES = {
    "text": "varchar",
    "integer": "bigint",
    "double": "double",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
}
TYPE_SYNONYMS = {"varchar": "text", "string": "text", "bigint": "integer", "int": "integer"}
DECIMAL = re.compile(r"decimal\((\d+),(\d+)\)")
RESERVED_NAME = re.compile(r"(_row_id|_batch)([_:]\d+)?|_airlock_.*", re.IGNORECASE)


@dataclass(frozen=True)
class Spelling:
    """How a column's values are written."""

    missing: tuple[str, ...] = ()
    trim: bool = False
    decimal_mark: str | None = None
    thousands_mark: str | None = None
    strip_prefix: tuple[str, ...] = ()
    strip_suffix: tuple[str, ...] = ()
    date_formats: tuple[str, ...] = ()
    time_zone: str | None = None

    def __post_init__(self) -> None:
        if self.decimal_mark not in (None, ".", ","):
            raise AirlockError("decimal_mark must be '.' or ','")
        if self.thousands_mark not in (None, ",", ".", " ", "'", "_"):
            raise AirlockError("thousands_mark must be a comma, point, space, apostrophe or underscore")
        if self.thousands_mark == self.point:
            raise AirlockError("thousands_mark and decimal_mark must differ")
        if self.time_zone is not None:
            try:
                zoneinfo.ZoneInfo(self.time_zone)
            except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
                raise AirlockError(f"time_zone {self.time_zone!r} is no zone such as Europe/Berlin") from None
        for pattern in self.date_formats:
            if not re.search("%[Yy]", pattern):
                raise AirlockError(f"date format {pattern!r} has no year (write it like '%d/%m/%Y')")

    @property
    def point(self) -> str:
        return self.decimal_mark or ("," if self.thousands_mark == "." else ".")


@dataclass(frozen=True)
class Layout:
    """How a file holds its table. What is not stated is found from the header."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    quote: str = '"'
    header_line: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise AirlockError(f"encoding {self.encoding!r} is unknown (try cp1252 or utf-16)") from None
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in "\r\n" + self.quote):
            raise AirlockError('delimiter must be one character (write a tab as "\\t")')
        if len(self.quote) > 1:
            raise AirlockError("quote must be one character, or '' for files that quote nothing")


@dataclass(frozen=True)
class Column:
    name: str
    type: str = "text"
    header: str | None = None
    aliases: tuple[str, ...] = ()
    optional: bool = False
    spelling: Spelling = field(default_factory=Spelling)

    @property
    def kind(self) -> str:
        return self.type.partition("(")[0]

    @property
    def sql_type(self) -> str:
        return SQL_TYPES.get(self.type, self.type)

    @property
    def headers(self) -> tuple[str, ...]:
        return (self.header or self.name, *self.aliases)


@dataclass(frozen=True)
class Contract:
    columns: tuple[Column, ...]
    layout: Layout = field(default_factory=Layout)
    files: tuple[str, ...] = ()
    batch: str | None = None


SPELLING_KEYS = [setting.name for setting in fields(Spelling)]
LAYOUT_KEYS = [setting.name for setting in fields(Layout)]
COLUMN_KEYS = ["header", "aliases", "optional"]
GATE_KEYS = ["key", "counts", "publish", "order_by", "allow_empty", "max_set_aside", "max_held"]
GATE_KEYS += ["faults", "model", "source", "licence", "limitations", "deliver_kept_out"]
LISTS = {"files", "aliases", "missing", "strip_prefix", "strip_suffix", "date_formats"}
NOT_TEXT = {"trim": bool, "optional": bool, "header_line": int}


def read_contract(settings: Mapping[str, Any], columns: Iterable[Mapping[str, Any]]) -> Contract:
    """Build a contract from a seed's `meta.airlock` and its YAML columns."""
    _refuse_unknown(settings, ["files", "batch", *LAYOUT_KEYS, *SPELLING_KEYS, *GATE_KEYS])
    read = tuple(_read_column(column, settings) for column in columns)
    if not read:
        raise AirlockError("the contract lists no columns")
    return Contract(read, Layout(**_pick(settings, LAYOUT_KEYS)), **_pick(settings, ["files", "batch"]))


def _read_column(column: Mapping[str, Any], defaults: Mapping[str, Any]) -> Column:
    name, settings = column["name"], column.get("settings") or {}
    try:
        if RESERVED_NAME.fullmatch(name):
            raise AirlockError("this name is Airlock's own: choose another, and put this one under `header`")
        _refuse_unknown(settings, COLUMN_KEYS + SPELLING_KEYS)
        spelling = Spelling(**_pick({**defaults, **settings}, SPELLING_KEYS))
        return Column(name, _read_type(column["data_type"]), spelling=spelling, **_pick(settings, COLUMN_KEYS))
    except AirlockError as error:
        raise AirlockError(f"column {name}: {error}") from None


def _read_type(written: str | None) -> str:
    name = re.sub(r"\s", "", written or "text").lower()
    name = TYPE_SYNONYMS.get(name, name)
    decimal = DECIMAL.fullmatch(name)
    if name in SQL_TYPES or (decimal and max(int(decimal[2]), 1) <= int(decimal[1]) <= 38):
        return name
    raise AirlockError(f"data_type {written!r} is not one of {', '.join(SQL_TYPES)}, decimal(p,s)")


def _refuse_unknown(settings: Mapping[str, Any], known: list[str]) -> None:
    for key in settings:
        if key not in known:
            near = difflib.get_close_matches(str(key), known, n=1)
            hint = f"did you mean {near[0]}?" if near else f"the settings here are {', '.join(known)}"
            raise AirlockError(f"meta.airlock has no setting {key!r} ({hint})")


def _pick(settings: Mapping[str, Any], keys: list[str]) -> dict[str, Any]:
    return {key: _checked(key, settings[key]) for key in keys if settings.get(key) is not None}


def _checked(key: str, value: Any) -> Any:
    if key in NOT_TEXT:
        if not isinstance(value, NOT_TEXT[key]):
            raise AirlockError(f"{key} must be {'a number' if NOT_TEXT[key] is int else 'true or false'}")
        return value
    items = value if key in LISTS and isinstance(value, list) else [value]
    for item in items:
        # YAML has already lost the spelling of null, no and 007, so only text can be trusted.
        if not isinstance(item, str):
            raise AirlockError(f"{key} takes text, and YAML read {item!r}: put it in quotes")
    return tuple(items) if key in LISTS else value

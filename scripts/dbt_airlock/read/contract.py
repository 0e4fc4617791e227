"""A seed's contract: its columns and their types, and how its files are written."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.settings.per_file import PerFile
from dbt_airlock.settings.reading import read_group, refuse_unknown
from dbt_airlock.settings.schema import ON_COLUMNS, ON_SEEDS, ColumnNames, Feed, Layout, Spelling
from dbt_airlock.settings.types import settings_of

SQL_TYPES = {
    "text": "varchar",
    "integer": "bigint",
    "double": "double",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
    "time": "time",
}
TYPE_SYNONYMS = {"varchar": "text", "string": "text", "bigint": "integer", "int": "integer"}
DECIMAL = re.compile(r"decimal\((\d+),(\d+)\)")
RESERVED_NAME = re.compile(r"(_row_id|_batch)([_:]\d+)?|_airlock_.*", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    type: str = "text"
    header: str | None = None
    aliases: tuple[str, ...] = ()
    optional: bool = False
    spelling: Spelling = field(default_factory=Spelling)

    @cached_property
    def kind(self) -> str:
        return self.type.partition("(")[0]

    @property
    def sql_type(self) -> str:
        return SQL_TYPES.get(self.type, self.type)

    @property
    def scale(self) -> int:
        """The places of a decimal, and 0 for any other type."""
        decimal = DECIMAL.fullmatch(self.type)
        return int(decimal[2]) if decimal else 0

    @property
    def headers(self) -> tuple[str, ...]:
        return (self.header or self.name, *self.aliases)


@dataclass(frozen=True)
class Contract:
    columns: tuple[Column, ...]
    layout: Layout = field(default_factory=Layout)
    feed: Feed = field(default_factory=Feed)
    per_file: PerFile = field(default_factory=PerFile)
    key: tuple[str, ...] = ()
    """Those of the columns that it names."""

    @property
    def batch(self) -> str | None:
        return self.feed.batch

    def for_file(self, name: str) -> "Contract":
        if not self.per_file.of(name):
            return self
        columns = (replace(column, spelling=self.per_file.applied(name, column.spelling)) for column in self.columns)
        return replace(self, columns=tuple(columns), layout=self.per_file.applied(name, self.layout))


class WrittenColumn(Message):
    """A column as the seed's YAML has it."""

    name: str
    data_type: str | None
    settings: dict[str, Any]


def read_contract(settings: Mapping[str, Any], columns: Iterable[WrittenColumn]) -> Contract:
    """Build a contract from a seed's `meta.airlock` and its YAML columns."""
    refuse_unknown(settings, settings_of(*ON_SEEDS))
    read = tuple(_read_column(column, settings) for column in columns)
    if not read:
        raise AirlockError("the contract lists no columns")
    feed = read_group(Feed, settings)
    if feed.mode == "upsert":
        _check_updates(settings.get("key"), feed.newest_by, read)
    names = {column.name.lower(): column.name for column in read}
    key = tuple(names[name.lower()] for name in _as_names(settings.get("key")) if name.lower() in names)
    return Contract(read, read_group(Layout, settings), feed, PerFile(feed.per_file or {}), key)


def _as_names(key: Any) -> list[str]:
    return [str(name) for name in (key if isinstance(key, list) else [key]) if name is not None]


def _check_updates(key: Any, newest_by: str | None, columns: Iterable[Column]) -> None:
    if not key:
        raise AirlockError("`mode: upsert` needs a `key`, such as `key: [id]`")
    kinds = {column.name.lower(): column.kind for column in columns}
    for name in _as_names(key):
        if name.lower() not in kinds:
            raise AirlockError(f"the key names {name}, which is not one of the columns")
    if newest_by and kinds.get(newest_by.lower(), "text") in ("text", "boolean"):
        raise AirlockError(f"`newest_by` must name a column of times, dates or numbers, and {newest_by} is none")


def _read_column(column: WrittenColumn, defaults: Mapping[str, Any]) -> Column:
    try:
        if RESERVED_NAME.fullmatch(column.name):
            raise AirlockError("this name is Airlock's own: choose another, and put this one under `header`")
        refuse_unknown(column.settings, settings_of(*ON_COLUMNS))
        names, spelling = (
            read_group(ColumnNames, column.settings),
            read_group(Spelling, {**defaults, **column.settings}),
        )
        return Column(column.name, read_type(column.data_type), names.header, names.aliases, names.optional, spelling)
    except AirlockError as error:
        raise AirlockError(f"column {column.name}: {error}") from None


def read_type(written: str | None) -> str:
    name = re.sub(r"\s", "", written or "text").lower()
    name = TYPE_SYNONYMS.get(name, name)
    decimal = DECIMAL.fullmatch(name)
    if name in SQL_TYPES or (decimal and max(int(decimal[2]), 1) <= int(decimal[1]) <= 38):
        return name
    raise AirlockError(f"data_type {written!r} is not one of {', '.join(SQL_TYPES)}, decimal(p,s)")

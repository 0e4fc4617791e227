"""The settings under which a whole column parses. Each choice has been tried with the loader's own SQL."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dbt_airlock import sql
from dbt_airlock.read import numbers, proposals
from dbt_airlock.read.causes import cause_of
from dbt_airlock.read.cells import NUMERIC, is_present, read_cell, trimmed
from dbt_airlock.read.contract import Column
from dbt_airlock.read.header import Header
from dbt_airlock.read.proposals import Choices
from dbt_airlock.read.table import MARKS, Table
from dbt_airlock.read.typed_rows import text_of

Odd = Mapping[str, Sequence[str]]
"""Examples of the values that need a remedy, by their cause."""

AS_A_TABLE = Table(Header(0, ("value",)), "from cells", frozenset(MARKS.values()))
MOST_TRIES = 40
PROPOSERS: dict[str, Callable[[Sequence[str], Column], Choices]] = {
    "mixed_order": proposals.for_dates,
    "error_cell": proposals.for_missing,
    "missing_word": proposals.for_missing,
    "early_year": proposals.for_missing,
    "affix": proposals.for_affixes,
    "marks": proposals.for_marks,
    "fraction": proposals.for_size,
    "no_fit": proposals.for_size,
    "date_format": proposals.for_dates,
    "clock_format": proposals.for_clocks,
    "time_of_day": lambda values, column: [{"data_type": "timestamp"}],
    "no_day": lambda values, column: [{"data_type": "time"}],
}
"""For each cause that a setting can mend, in the order in which they are taken."""


def next_steps(odd: Odd, column: Column) -> Choices:
    """For the first of the causes. There are none if any cause is beyond mending."""
    steps = [propose(odd[cause], column) for cause, propose in PROPOSERS.items() if cause in odd]
    return steps[0] if len(steps) == len(odd) and all(steps) else []


def applied(settings: Mapping[str, Any], column: Column) -> Column:
    changes: dict[str, Any] = {key: tuple(to) if isinstance(to, list) else to for key, to in settings.items()}
    changes |= {key: (changes[key],) for key in ("strip_prefix", "strip_suffix") if key in changes}
    return replace(column, type=changes.pop("data_type", column.type), spelling=replace(column.spelling, **changes))


class Cells:
    """One column of some files, as it is written, to be read under other settings."""

    def __init__(self, connection: sql.Connection) -> None:
        self.connection = connection
        self._unread: dict[Column, list[tuple[str, str, list[str]]]] = {}
        self._with_floats: list[str] = []
        connection.execute("create or replace table cells (file varchar, c0 varchar, marks varchar)")

    def add_column(self, file: str, table: Table, position: int) -> None:
        label = sql.literal(table.header.labels[position])
        self.connection.execute(f"""
            insert into cells select distinct {sql.literal(file)}, c{position}, substr(marks, {position + 1}, 1)
            from ({table.query}) where misfit is null and not {table.is_questioned} and c{position} <> {label}""")
        if table.declared.get(position) == "double":
            self._with_floats.append(file)

    def add_values(self, file: str, values: Sequence[str]) -> None:
        sql.insert_rows(self.connection, "cells", [(file, value, "") for value in values])

    def remedies(self, column: Column, files: Collection[str], known: Odd) -> Choices:
        """Every way to make these files parse. `known` is what the loader found odd in them."""
        # A cell's text alone does not show these.
        unseen = {cause: known[cause] for cause in ("mixed_order", "error_cell") if cause in known}
        waiting: Choices = [{}]
        found: Choices = []
        for tries, settings in enumerate(waiting):
            if tries == MOST_TRIES:
                return []
            tried = applied(settings, column)
            if odd := {**({} if settings else unseen), **self.unread(tried, files)}:
                for step in next_steps(odd, tried):
                    waiting += [] if settings | step in waiting else [settings | step]
            elif settings and not self._strips_from_some(settings.get("strip_suffix", ""), tried, files):
                found += [] if _as_sets(settings) in map(_as_sets, found) else [settings]
        plainest = min(map(_intricacy, found), default=None)
        return [settings for settings in found if _intricacy(settings) == plainest]

    def unread(self, column: Column, files: Collection[str]) -> Odd:
        if column not in self._unread:
            self._unread[column] = self.connection.execute(_unread_query(column, self._with_floats)).fetchall()
        odd: dict[str, list[str]] = {}
        for file, cause, values in self._unread[column]:
            if file in files:
                odd.setdefault(cause, []).extend(values)
        return odd

    def _strips_from_some(self, unit: str, column: Column, files: Collection[str]) -> bool:
        """A number with no unit beside one with a unit, such as 0.15 beside 12%, may be of another size."""
        if not proposals.UNIT.fullmatch(unit):
            return False
        is_bare = f"{is_present('c0', column)} and not contains(c0, {sql.literal(unit)})"
        query = f"select count(*) > 0 from cells where {is_bare} and file in ({sql.literals(files)})"
        return bool(sql.first_row(self.connection, query)[0])


def _unread_query(column: Column, with_floats: Sequence[str]) -> str:
    """The file and cause of what does not parse, with a value for each way in which it is written."""
    text, example = text_of(AS_A_TABLE, 0, column), trimmed("text")
    if with_floats:
        as_float = text_of(replace(AS_A_TABLE, declared={0: "double"}), 0, column)
        text = f"case when file in ({sql.literals(with_floats)}) then {as_float} else {text} end"
    if column.kind in NUMERIC:
        number = numbers.respelled(example, column.spelling)
        example = f"case when cause in ('fraction', 'no_fit') then {number} else {example} end"
    return rf"""
        with unread as (
            select file, min(text) as text from (select file, {text} as text from cells)
            where {is_present("text", column)} and {read_cell("text", column)} is null
            group by file, regexp_replace(text, '\d', '9', 'g')
        )
        select file, cause, list({example} order by text)
        from (select *, {cause_of("text", column)} as cause from unread)
        group by file, cause order by file, cause"""


def _as_sets(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: set(value) if isinstance(value, list) else value for key, value in settings.items()}


def has_both_orders(settings: Mapping[str, Any]) -> bool:
    starts = {re.sub(r"\W", "", pattern)[:2] for pattern in settings.get("date_formats", ())}
    return {"dm", "md"} <= starts


def _intricacy(settings: Mapping[str, Any]) -> tuple[bool, int]:
    return has_both_orders(settings), len(settings.get("date_formats", ()))

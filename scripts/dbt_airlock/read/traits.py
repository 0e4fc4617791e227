"""How each date or time was written, stored beside its value: two ways in one column are a finding."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.read import times
from dbt_airlock.read.cells import TEMPORAL
from dbt_airlock.read.contract import Column, Contract


@dataclass(frozen=True)
class Trait:
    what: str
    type: str
    column: Column
    noted: Callable[[Column, str, str], str]
    """SQL for it, from the column as one file has it, the cell's text, and whether that `is_common`."""

    @property
    def name(self) -> str:
        return sql.identifier(f"_airlock_{self.what}_{self.column.name}")


def traits_of(contract: Contract) -> Iterator[Trait]:
    for column in contract.columns:
        if column.kind == "timestamp" and not column.spelling.time_zone:
            yield Trait("offset", "boolean", column, _has_offset)
        if column.kind in TEMPORAL and not times.day_formats(column):
            yield Trait("order", "varchar", column, _if_it_shows_its_order)


def _has_offset(column: Column, cell: str, is_common: str) -> str:
    if column.spelling.time_zone:
        return "null"
    return f"case when {is_common} then ends_with({cell}, 'Z') else {sql.matches(cell, times.WITH_OFFSET)} end"


def _if_it_shows_its_order(column: Column, cell: str, is_common: str) -> str:
    """The text of a date that can only have its day first, or only its month."""
    if times.day_formats(column):
        return "null"
    shows_order = sql.matches(cell, f"{times.DAY_FIRST}|{times.MONTH_FIRST}")
    return f"case when {is_common} then null when {shows_order} then {cell} end"

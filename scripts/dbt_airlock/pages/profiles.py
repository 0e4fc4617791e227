"""What the dbt package hands over for the page's charts."""

from typing import NamedTuple

from dbt_airlock.messages import Message

PairedBin = tuple[str, str, float | None, float, float | None]
"""A column, a bin's label and upper edge, the baseline's share, and the table's."""
OwnBar = tuple[str, str | None, int, float, float | None, float | None, int]
"""A column, a category or else a bar's number, its share, the least and greatest value, and how many bars there are."""


class Measured(NamedTuple):
    rule: str
    column: str | None
    statistic: str
    place: int
    batch: str
    figure: float
    low: float | None
    high: float | None
    outcome: str


class Profile(Message):
    table: str
    types: dict[str, str]
    bars: int
    paired: list[PairedBin]
    alone: list[OwnBar]


class ChartData(Message):
    profiles: list[Profile]
    column_failures: list[tuple[str, int]]
    bands: list[Measured]

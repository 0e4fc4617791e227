"""What the ledger says of a dataset's last judged run, as the dbt package hands it over."""

from typing import NamedTuple

from dbt_airlock.messages import Message
from dbt_airlock.report import Report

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


class Run(Message):
    run_id: str
    at: str
    status: str
    command: str


class FailingRow(Message):
    action: str
    batch: str | None
    file: str | None
    line: int | None
    row_key: str | None
    column_name: str | None
    reason: str
    row_json: str


class Profile(Message):
    table: str
    types: dict[str, str]
    bars: int
    paired: list[PairedBin]
    alone: list[OwnBar]


class PageData(Message):
    report: Report
    runs: list[Run]
    samples: dict[str, list[FailingRow]]
    profiles: list[Profile]
    quarantine: str
    quarantine_open: str
    batches_table: str
    published: list[str]
    roots: list[str]
    sql: list[tuple[str, str]]
    history: list[tuple[str, str, str, int]]
    batches: list[tuple[str, str, int]]
    batch_failures: list[tuple[str, str, str]]
    column_failures: list[tuple[str, int]]
    open: list[tuple[str, str, int, int, str]]
    bands: list[Measured]
    published_at: list[tuple[str | None]]

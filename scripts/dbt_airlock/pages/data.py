"""What the ledger says of a dataset's last judged run, as the dbt package hands it over."""

from dbt_airlock.messages import Message
from dbt_airlock.pages.profiles import ChartData
from dbt_airlock.report import Report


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


class PageData(Message):
    report: Report
    runs: list[Run]
    samples: dict[str, list[FailingRow]]
    charts: ChartData
    quarantine: str
    quarantine_open: str
    batches_table: str
    published: list[str]
    roots: list[str]
    sql: list[tuple[str, str]]
    history: list[tuple[str, str, str, int]]
    batches: list[tuple[str, str, int]]
    batch_failures: list[tuple[str, str, str]]
    open: list[tuple[str, str, int, int, str]]
    published_at: list[tuple[str | None]]

"""What the ledger says of a dataset's last judged run, as the dbt package hands it over."""

from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from dbt_airlock.explain.report import Report
from dbt_airlock.messages import Message
from dbt_airlock.pages.profiles import ChartData


class Run(Message):
    run_id: str
    at: str
    status: str
    command: str


class RecordedNode(Message):
    """A table or a rule."""

    id: str
    name: str
    materialized: str | None
    parents: Annotated[list[str], BeforeValidator(lambda ids: ids.split("|") if ids else [])]
    is_published: bool
    was_built: bool


class FailingRow(Message):
    rule_id: str
    action: str
    batch: str | None
    file: str | None
    line: int | None
    row_key: str | None
    column_name: str | None
    value: str | None
    reason: str
    row_json: str


class Tally(NamedTuple):
    """Some of a rule's failures: how many there are, and then the first of them."""

    rule_id: str
    action: str
    failures: int
    files: int
    batches: int
    batch: str | None
    file: str | None
    line: int | None
    column_name: str | None
    value: str | None
    reason: str


class PageData(Message):
    report: Report
    runs: list[Run]
    nodes: list[RecordedNode]
    later_rollbacks: list[tuple[str, str]]
    samples: list[FailingRow]
    by_rule: list[Tally]
    by_column: list[Tally]
    by_batch: list[Tally]
    charts: ChartData
    quarantine: str
    quarantine_open: str
    batches_table: str
    sql: list[tuple[str, str]]
    history: list[tuple[str, str, str, int]]
    batches: list[tuple[str, str, int]]
    open: list[tuple[str, str, int, int, str]]
    publication: list[tuple[str, str]]
    """The time and the report of the run that first published the version in use, if it is on record."""
    published_batches: list[tuple[str, str, str | None]]
    """That run's batches which passed, each with its table and period."""

    @property
    def rollback(self) -> tuple[str, str] | None:
        """The version that readers were put back to, before this run or after it, and the reason."""
        if self.later_rollbacks:
            return self.later_rollbacks[0]
        return (self.report.rollback.version, self.report.rollback.reason) if self.report.rollback else None

    @property
    def missing_batches(self) -> list[str]:
        """Those that stand for a period whose file has not come."""
        missing = {failure.batch for failure in self.report.failures if failure.kinds == ["missing_period"]}
        return [batch for batch in self.report.undecided_batches if batch in missing]

    @property
    def held_batches(self) -> list[str]:
        """Those that came, and await a decision."""
        missing = set(self.missing_batches)
        return [batch for batch in self.report.undecided_batches if batch not in missing]

    @property
    def emptied_rows(self) -> int:
        """Those that have a value which could not be read, and were let through."""
        return sum(each.failed for each in self.charts.column_failures if each.fate == "emptied")

    @property
    def published(self) -> list[str]:
        return sorted(node.name for node in self.nodes if node.is_published)

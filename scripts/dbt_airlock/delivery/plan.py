"""All that goes into a delivery, as the dbt package describes it."""

from pathlib import Path
from typing import Any

from pydantic import Field, Json

from dbt_airlock.explain.report import Report, Step
from dbt_airlock.messages import Message


class PlannedColumn(Message):
    name: str
    type: str


class PlannedTable(Message):
    name: str
    source: str
    staged: str
    """Where its copy waits to be swapped in."""
    columns: list[PlannedColumn]
    order_by: list[str]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


class InputFile(Message):
    seed: str
    file: str
    origin: str
    rows: int = Field(validation_alias="row_count")
    skipped: Json[dict[str, int]]
    sha256: str | None = None
    passed: int | None = None
    live: int | None = None
    order_key: str | None = None
    path: Path | None = None
    """Of a seed that dbt loaded, and that is yet to be hashed."""


class PlannedStep(Message):
    account: Step
    definition: str
    relation: str
    content_hash: str | None
    """From an engine other than DuckDB."""


class PlannedRule(Message):
    name: str
    table: str
    action: str
    definition: str


class AboutTable(Message):
    description: str
    columns: dict[str, str]


class About(Message):
    tables: dict[str, AboutTable]
    steps: dict[str, str]
    splits: list[str]
    source: list[str]
    licence: list[str]
    limitations: list[str]


class Plan(Message):
    report: Report
    tables: list[PlannedTable]
    inputs: list[InputFile]
    steps: list[PlannedStep]
    rules: list[PlannedRule]
    about: About
    kept_out_query: str | None
    vars: dict[str, Any]

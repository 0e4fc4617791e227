"""All that goes into a delivery, as the dbt package describes it."""

from pathlib import Path
from typing import Any

from pydantic import Field, Json

from dbt_airlock.explain.report import Report, Step
from dbt_airlock.messages import Message


class PlannedColumn(Message):
    name: str
    type: str


class Part(Message):
    name: str
    rows: int = 0
    content: str = ""
    """A quick hash of all that decides its bytes."""
    code: int = 0
    """How SQL knows it: a hash of its value."""
    sum: int = 0
    """Of its rows' hashes."""
    outputs: list[dict[str, Any]] = Field(default_factory=list)
    """Its files in the last version, if they can be used again."""


class Comparison(Message):
    """Of a table in parts, with the version before."""

    kept: list[Part] = Field(default_factory=list)
    """The parts that have not changed."""
    leaving: str | None = None
    """If the published table can be changed in place, a condition on the rows that it must lose."""
    lacking: str | None = None
    """A query for the rows of the kept parts that the published table would then lack."""


class PlannedTable(Message):
    name: str
    source: str
    staged: str
    """Where its copy waits to be swapped in."""
    columns: list[PlannedColumn]
    order_by: list[str]
    partition_by: str | None
    delta: bool = False
    published: str | None = None
    """The table that readers have, if it may be changed in place."""
    comparison: Comparison | None = None
    parts: list[Part] = Field(default_factory=list)
    """They are known once it is staged."""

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


class LeakageTest(Message):
    """What `airlock leakage` found, in sentences that quote no data."""

    sql: str
    """The mark of the SQL that it is about."""
    cuts: int = 0
    """None were made if that SQL was not tested."""
    is_complete: bool = False
    leaks: list[str] = Field(default_factory=list)
    doubts: list[str] = Field(default_factory=list)


class Plan(Message):
    report: Report
    tables: list[PlannedTable]
    inputs: list[InputFile]
    steps: list[PlannedStep]
    rules: list[PlannedRule]
    about: About
    sql_mark: str | None
    """None unless the dataset has features."""
    target_folder: Path
    kept_out_query: str | None
    vars: dict[str, Any]

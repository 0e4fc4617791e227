"""What the dbt package hands over beside a report, in macros/report/facts.sql."""

from typing import Any

from pydantic import Json

from dbt_airlock.explain.causes import Cause, FileCause
from dbt_airlock.explain.report import Failure, FileChange, Hold, Measurement, Releasable, Waiver
from dbt_airlock.messages import Message


class TableFacts(Message):
    unique_id: str
    name: str
    parents: list[str]
    columns: dict[str, Any]
    """Those that its YAML describes."""
    was_built: bool
    is_loaded: bool
    was_loaded: bool


class RuleFacts(Message):
    unique_id: str
    subject_id: str
    original_file_path: str
    rule_type: str | None
    config: dict[str, Any]
    settings: dict[str, Any]
    written: dict[str, Any]
    sql: str | None
    has_looked: bool
    waivers: list[Waiver]
    waived: list[Waiver]
    """Those whose batch is as it was released."""


class Members(Message):
    tables: list[TableFacts]
    nodes: list[TableFacts]
    rules: list[RuleFacts]


class Coverage(Message):
    columns: dict[str, list[str]]
    unguarded: dict[str, list[str]]


class Result(Message):
    id: str
    content: str | None = None
    """A hash of its failures, if a release would accept them all at once."""


class HeldBatch(Hold):
    rows: str | None
    """A hash of them, if any was read."""


class Problem(Message):
    reason: str
    subject: str | None
    message: str | None
    summary: str | None
    names: list[str]
    hold: Releasable | None


class Count(Message):
    """Of the rows in quarantine that one rule has in one place."""

    rule_id: str
    rule: str
    table_name: str
    action: str
    batch: str | None
    file: str | None
    column_name: str | None
    is_cause: bool
    reason: str | None
    failures: int
    is_open: bool
    is_missing: bool
    needs_attention: bool


class HadFile(Message):
    seed: str
    file: str
    sha256: str
    row_count: int


class LoadedFile(HadFile):
    origin: str
    order_key: str | None
    fate: str
    skipped: Json[dict[str, int]]
    profile: str
    stamp: str


class Remark(FileChange):
    table_name: str
    batch: str


class Measured(Measurement):
    rule_id: str
    measured_count: int


class Lasting(Message):
    """A held batch with which all later ones agree."""

    batch: str
    later: int


class Facts(Members):
    is_trial: bool
    is_check_only: bool
    builds_no_rows: bool
    delivers_files: bool
    results: list[Result]
    holds: list[HeldBatch]
    problems: list[Problem]
    failures: list[Count]
    causes: list[Cause]
    lasting: list[Lasting]
    file_faults: dict[str, list[FileCause]]
    kinds: dict[str, list[tuple[str | None, str | None, str, str | None]]]
    """The batch, file, action and kind of each fault of a whole file, by rule."""
    measurements: list[Measured]
    coverage: Coverage
    files: list[LoadedFile]
    remarks: list[Remark]
    had_files: list[HadFile]
    had_batches: list[str]
    previous_fingerprint: str | None
    earlier_failures: list[Failure]

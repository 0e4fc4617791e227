"""What a run found for a dataset: reports/<dataset>.json, and `report` in the ledger's `runs`.

A field has a default where a report lacks it: one of format 1, or one that the dbt package made without Python.
"""

from typing import Literal

from dbt_airlock.explain.finding import Finding
from dbt_airlock.messages import Message

Action = Literal["stop", "hold_batch", "set_aside", "warn"]
Returns = Literal["rows", "other_rows", "measurements", "columns", "files"]
LIMITS_ON_LOSS = {"max_shrink", "max_set_aside"}
"""The gate's limits that a waiver can overrule."""


class Measurement(Message):
    batch: str | None
    column_name: str | None
    label: str | None
    measure: str
    measured: float | None
    min_allowed: float | None
    max_allowed: float | None
    outcome: str
    note: str | None


class RuleResult(Message):
    name: str
    label: str | None = None
    """What a message calls it: its name, unless dbt made that up."""
    id: str
    type: str
    table: str
    action: Action
    status: str
    claim: str
    description: str
    where: str | None
    mostly: int | float
    kind: str = "consistency"
    returns: Returns = "rows"
    is_measured: bool
    is_on_files: bool = False
    remembers: bool = False
    uses_baseline: bool = False
    failures: int
    failed_batches: list[str] = []
    rows_examined: int | None
    message: str | None
    blocks: bool
    findings: list[Finding] = []
    measured_count: int = 0
    measurements: list[Measurement] = []
    columns: list[str] = []


class FileReason(Message):
    rule: str
    action: str
    reason: str | None
    failures: int


class FileChange(Message):
    kind: str
    column_name: str | None
    message: str


class FileResult(Message):
    file: str
    origin: str
    sha256: str
    row_count: int
    seed: str
    verdict: Literal["pass", "warn", "stop"] | None
    reasons: list[FileReason]
    changes: list[FileChange]
    skipped: dict[str, int] = {}
    fate: Literal["used", "held", "dismissed", "superseded", "copy"] = "used"


class ChangedFile(Message):
    file: str
    rows: int
    rows_before: int


class Step(Message):
    name: str
    id: str
    rows: int
    kept: int
    set_aside: int
    held: int
    superseded: int = 0
    dropped: dict[str, int] = {}
    counts: dict[str, int]


class Waiver(Message):
    dataset: str | None
    batch: str
    table_name: str
    rule: str
    content: str | None
    reason: str


class Hold(Message):
    """A batch or file that is out of the dataset."""

    table_name: str
    batch: str
    content: str
    dismissal: str | None
    """Why that was accepted, if it was."""


class PassedOver(Hold):
    kind: str
    message: str
    remedy: str | None
    is_harmless: bool


class Releasable(Message):
    table_name: str
    batch: str
    rule: str
    content: str | None


class Failure(Message):
    key: str = ""
    state: Literal["new", "continuing", "resolved"] = "new"
    since: str = ""
    needs_attention: bool = True
    source: str
    action: str = "stop"
    table: str | None = None
    rule: str | None = None
    batch: str | None = None
    columns: list[str] = []
    count: int | None = None
    summary: str
    kinds: list[str] = []
    """Of the faults of a whole file or period."""
    is_releasable: bool = False


class Rollback(Message):
    version: str
    reason: str
    at: str
    is_complete: bool


class PublishedTable(Message):
    name: str
    rows: int


class Report(Message):
    format_version: int
    dataset: str | None
    status: Literal["published", "stopped", "checked", "rolled_back"]
    outcome: Literal["pass", "warn", "stop"]
    not_published_because: str | None
    command: str
    run_id: str
    recorded_at: str
    version: str | None
    previous_version: str | None
    fingerprint: str | None
    gone_version: str | None = None
    published_schema: str
    tables: list[PublishedTable] = []
    delivery: str | None = None
    output: str | None = None
    quarantine: str
    problems: list[str]
    faults: list[str]
    changed_files: list[ChangedFile] = []
    retired_tables: list[str] = []
    rules: list[RuleResult]
    held_batches: list[str] = []
    withdrawn_batches: list[str] = []
    dismissed_batches: list[str] = []
    holds: list[Hold] = []
    passed_over: list[PassedOver] = []
    releasable: list[Releasable] = []
    needs_attention: bool = False
    failures: list[Failure] = []
    resolved: list[Failure] = []
    rollback: Rollback | None = None
    waivers: list[Waiver]
    void_waivers: list[Waiver] = []
    unguarded_columns: dict[str, list[str]] = {}
    steps: list[Step]
    files: list[FileResult] = []

    @property
    def undecided_batches(self) -> list[str]:
        dismissed = set(self.dismissed_batches)
        return [batch for batch in self.held_batches if batch not in dismissed]

    @property
    def unread_files(self) -> list[PassedOver]:
        """Those that someone must remove or dismiss."""
        return [file for file in self.passed_over if not (file.is_harmless or file.dismissal)]

    @property
    def stand_ins(self) -> list[str]:
        """The files that were judged in place of the usual ones."""
        return [file.file for file in self.files if file.origin == "airlock_files"]

    @property
    def readers(self) -> str:
        """What they have after this run, as a sentence without its full stop."""
        if self.version:
            return f"Readers {'have' if self.status == 'published' else 'still have'} version {self.version}"
        if self.gone_version:
            return f"Readers have no files: the delivery of version {self.gone_version} is gone"
        return "Readers have no version yet"

    @property
    def stops(self) -> list[str]:
        """Why the dataset stops, in words."""
        found = [(rule.name, finding) for rule in self.rules for finding in rule.findings]
        return [*(f"{name}: {finding.message}" for name, finding in found if finding.action == "stop"), *self.problems]

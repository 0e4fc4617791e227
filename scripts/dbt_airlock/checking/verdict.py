"""What a check found, and the words for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from dbt_airlock.explain.finding import Finding
from dbt_airlock.explain.verdict import lines_of
from dbt_airlock.words import counted, some

Action = Literal["stop", "hold_batch", "set_aside", "warn", "pass"]
Status = Literal["stop", "hold_batch", "set_aside", "warn", "pass", "error", "not_applied"]

ACTIONS: tuple[Action, ...] = ("stop", "hold_batch", "set_aside", "warn", "pass")
"""From the gravest on."""
HEADLINES = {
    "stop": "FAILED",
    "hold_batch": "FAILED, and would be held",
    "set_aside": "PASSED, with rows set aside",
    "warn": "PASSED, with warnings",
    "pass": "PASSED",
}
TALLY: dict[str, tuple[Status, ...]] = {
    "failed": ("stop", "error"),
    "would hold a batch": ("hold_batch",),
    "set rows aside": ("set_aside",),
    "warned": ("warn",),
    "passed": ("pass",),
    "could not be applied": ("not_applied",),
}
MOST_FINDINGS = 20


@dataclass(frozen=True)
class RuleResult:
    name: str
    label: str
    """Its name, or a shorter one if dbt made that up."""
    table: str
    claim: str
    status: Status
    failures: int
    why: str | None
    """Why it was not applied, or could not run."""


@dataclass(frozen=True)
class Failure:
    """One row, batch or file that breaks one rule."""

    rule: str
    action: str
    table: str
    batch: str | None
    file: str | None
    line: int | None
    key: str | None
    column: str | None
    value: str | None
    reason: str


@dataclass(frozen=True, repr=False)
class Verdict:
    feeds: Sequence[str]
    files: Sequence[str]
    rows: int
    earlier_files: int
    """How many files that readers have were judged together with these."""
    left_out: Sequence[str]
    """The other files of the inbox. Readers do not have them, so they were not looked at."""
    rules: Sequence[RuleResult]
    findings: Sequence[Finding]

    @property
    def verdict(self) -> Action:
        """The gravest thing that a build would do."""
        found = {finding.action for finding in self.findings}
        return next((action for action in ACTIONS if action in found), "pass")

    @property
    def ok(self) -> bool:
        """Whether a build would neither stop nor hold a batch."""
        return self.verdict not in ("stop", "hold_batch")

    @property
    def not_applied(self) -> list[RuleResult]:
        return [rule for rule in self.rules if rule.status == "not_applied"]

    @property
    def headline(self) -> str:
        tally = {words: sum(rule.status in statuses for rule in self.rules) for words, statuses in TALLY.items()}
        parts = ", ".join(f"{count} {words}" for words, count in tally.items() if count) or "none ran"
        return f"{some(self.files, 2)}: {HEADLINES[self.verdict]}. Of {counted(len(self.rules), 'rule')}, {parts}."

    @property
    def basis(self) -> str:
        beside = (
            f"together with {counted(self.earlier_files, 'file')} that readers have" if self.earlier_files else "alone"
        )
        return f"Judged {counted(self.rows, 'row')} as {some(self.feeds)}, {beside}. Nothing was changed."

    @property
    def gaps(self) -> list[str]:
        """What this check could not tell, in sentences."""
        names: dict[str | None, list[str]] = {}
        for rule in self.not_applied:
            names.setdefault(rule.why, []).append(rule.label)
        waiting = [f"Not compared with {some(self.left_out)} in the inbox, which readers do not have."]
        return [f"Not applied, since {why}: {some(own)}." for why, own in names.items()] + waiting * bool(self.left_out)

    def lines(self) -> Iterator[str]:
        yield self.headline
        shown = self.findings[:MOST_FINDINGS]
        for lines in lines_of(shown):
            yield from lines
        if more := len(self.findings) - len(shown):
            yield f"        ... and {counted(more, 'more finding')}."
        yield from (f"  {gap}" for gap in self.gaps)
        yield f"  {self.basis}"

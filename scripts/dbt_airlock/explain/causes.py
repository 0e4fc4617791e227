"""One finding for each cause, from the rows of the queries in macros/report/causes.sql."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from dbt_airlock.explain.finding import Finding, likewise
from dbt_airlock.messages import Message

LONGEST_VALUE = 200
LONGEST_ROW = 80


class Broken(NamedTuple):
    """What the words need to know of the rule that was broken."""

    name: str
    label: str
    table: str
    returns: str
    remedy: str | None
    path: str
    rows_examined: int | None = None


class Cause(Message):
    """How many of a rule's failures are alike, and the first of them."""

    rule_id: str
    action: str
    reason: str
    failures: int
    wordings: int
    batch: str | None
    last_batch: str | None
    file: str | None
    line: int | None
    row_key: str | None
    value: str | None
    row_json: str | None
    most_repeating: str | None


class FileCause(Message):
    file: str
    kind: str
    column_name: str | None
    message: str
    remedy: str | None
    cause: str
    action: str


def finding_of(rule: Broken, cause: Cause) -> Finding:
    told: dict[str, Any] = {"table": rule.table, "reason": cause.reason, "is_released": cause.action == "waived"}
    if cause.action != "tolerated":
        told["remedy"] = rule.remedy
    if cause.action == "stop":
        told |= {"lacks_remedy": not rule.remedy, "label": rule.label, "path": rule.path}
    first = _first(cause)
    if rule.returns in ("measurements", "columns") or not first:
        others = likewise(cause.failures - 1, cause.last_batch)
        return Finding.of("broken_whole", cause.action, rule.name, **told, batch=cause.batch, **others)
    told |= {"varies": cause.wordings > 1, "failures": cause.failures, "first": first, "also": cause.most_repeating}
    if rule.rows_examined and rule.returns == "rows":
        return Finding.of("broken_rows", cause.action, rule.name, **told, examined=rule.rows_examined)
    return Finding.of("broken_some_rows", cause.action, rule.name, **told)


def _first(cause: Cause) -> str:
    line = f"{cause.file} line {cause.line}" if cause.file and cause.line else cause.file
    row = cause.row_json or ""
    if len(row) > LONGEST_ROW + 5:
        row = row[: LONGEST_ROW - 3].rsplit(" ", 1)[0] + "..."
    place = ", ".join(filter(None, [line, cause.row_key])) or row
    return ", ".join(filter(None, [place, None if cause.value is None else repr(cause.value[:LONGEST_VALUE])]))


def findings_on_files(rule: str, causes: Iterable[FileCause]) -> list[Finding]:
    """A cause that many files have is told once. One that a file has twice is told twice."""
    seen: Counter[object] = Counter()
    alike: dict[object, list[FileCause]] = defaultdict(list)
    for each in causes:
        same = each.action, each.kind, each.column_name, each.cause, (each.remedy or "").replace(each.file, "")
        seen[same, each.file] += 1
        alike[same, seen[same, each.file]].append(each)
    findings = []
    for first, *others in alike.values():
        told = likewise(len(others), others[-1].file if others else None)
        told |= {"file": first.file, "fault": first.message, "remedy": first.remedy}
        findings.append(Finding.of("bad_file", first.action, rule, **told))
    return findings

"""The parts of a report that are only for people: findings, tallies by file and batch, and what is new."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dbt_airlock.explain.causes import Broken, finding_of, findings_on_files
from dbt_airlock.explain.facts import Count, Facts, RuleFacts
from dbt_airlock.explain.failures import failures_since_last_build
from dbt_airlock.explain.finding import Finding
from dbt_airlock.explain.report import ChangedFile, FileReason, FileResult, Report, RuleResult, Step

KEEPING_A_BATCH_OUT = ("hold_batch", "dismissed")


def with_details(report: Report, facts: Facts) -> Report:
    rules = [
        _with_findings(result, rule, report, facts) for result, rule in zip(report.rules, facts.rules, strict=True)
    ]
    held = {count.batch for count in facts.failures if count.batch is not None and count.action in KEEPING_A_BATCH_OUT}
    undecided = {hold.batch for hold in report.holds if not hold.dismissal}
    failures, resolved = failures_since_last_build(report, facts)
    details = {
        "rules": rules,
        "held_batches": sorted(held),
        "withdrawn_batches": sorted(held.intersection(facts.had_batches)),
        "dismissed_batches": sorted({hold.batch for hold in report.holds} - undecided),
        "unguarded_columns": facts.coverage.unguarded,
        "steps": [_with_dropped(step, facts) for step in report.steps],
        "files": _files(facts),
        "changed_files": list(_changed_files(facts)),
        "failures": failures,
        "resolved": resolved,
    }
    return report.model_copy(update=details | _waivers(report, rules, facts))


def _with_findings(result: RuleResult, rule: RuleFacts, report: Report, facts: Facts) -> RuleResult:
    counts = [each for each in facts.failures if each.rule_id == result.id]
    batches = {each.batch for each in counts if each.action not in ("tolerated", "superseded")}
    measured = [each for each in facts.measurements if each.rule_id == result.id]
    details = {
        "failed_batches": sorted(batch for batch in batches if batch is not None),
        "measurements": measured,
        "measured_count": measured[0].measured_count if measured else 0,
        "columns": facts.coverage.columns.get(result.id, []),
    }
    result = result.model_copy(update=details)
    return result.model_copy(update={"findings": list(_findings(result, rule, report, facts))})


def _findings(result: RuleResult, rule: RuleFacts, report: Report, facts: Facts) -> Iterator[Finding]:
    name, label, path = result.name, result.label or result.name, rule.original_file_path
    if result.status == "error":
        yield Finding.of("rule_error", "stop", name, label=label, error=result.message, path=path)
    elif rule.has_looked and result.is_on_files:
        yield from findings_on_files(name, facts.file_faults.get(result.id, []))
    elif rule.has_looked:
        broken = Broken(
            name, label, result.table, result.returns, rule.settings.get("remedy"), path, result.rows_examined
        )
        yield from (finding_of(broken, cause) for cause in facts.causes if cause.rule_id == result.id)
        # That a rule found nothing to judge is no news beside the file's own fault.
        if result.status != "not_judged" or not _has_only_bad_files(result.table, report):
            yield from _without_stored_rows(result, rule, facts)


def _has_only_bad_files(table: str, report: Report) -> bool:
    on_files = [rule for rule in report.rules if rule.table == table and rule.returns == "files"]
    return any(rule.failures and rule.action != "warn" and rule.rows_examined == 0 for rule in on_files)


def _without_stored_rows(result: RuleResult, rule: RuleFacts, facts: Facts) -> Iterator[Finding]:
    named = {"table": result.table, "label": result.label}
    if unjudged := [each for each in result.measurements if each.outcome == "not_judged"]:
        first = ": ".join(filter(None, [unjudged[0].batch, unjudged[0].note]))
        yield Finding.of("unjudged_measurements", "not_judged", result.name, **named, count=len(unjudged), first=first)
    elif result.status == "not_judged" and not facts.builds_no_rows:
        yield Finding.of("no_values" if result.rows_examined else "no_rows", "not_judged", result.name, **named)
    elif result.failures and not rule.config.get("store_failures"):
        action = "stop" if result.status == "fail" else "warn"
        yield Finding.of("unstored_rows", action, result.name, **named, failures=result.failures)


def _waivers(report: Report, results: list[RuleResult], facts: Facts) -> dict[str, Any]:
    """Those that let a batch through, and those whose batch has changed and is held."""
    used, void = [], []
    for result, rule in zip(results, facts.rules, strict=True):
        for waiver in (waiver for waiver in rule.waivers if waiver.batch in result.failed_batches):
            if waiver in rule.waived:
                used.append(waiver)
            elif all(waiver.batch != each.batch for each in rule.waived):
                void.append(waiver)
    return {"waivers": used + report.waivers, "void_waivers": void}


def _with_dropped(step: Step, facts: Facts) -> Step:
    rules = [rule.unique_id for rule in facts.rules if rule.subject_id == step.id]
    reasons = [each for id in rules for each in facts.measurements if (each.rule_id, each.measure) == (id, "dropped")]
    return step.model_copy(update={"dropped": {str(each.label): int(each.measured or 0) for each in reasons}})


def _files(facts: Facts) -> list[FileResult]:
    is_judged = all(rule.has_looked for rule in facts.rules if rule.settings.get("by_kind"))
    reasons, changes = _reasons_by_file(facts), defaultdict(list)
    for remark in facts.remarks:
        changes[remark.table_name, remark.batch].append(remark)
    files = []
    for file in facts.files:
        own = reasons[file.seed, file.file]
        is_out = any(reason.action in ("stop", *KEEPING_A_BATCH_OUT) for reason in own)
        verdict = "stop" if is_out else "warn" if own else "pass" if is_judged else None
        details = {"verdict": verdict, "reasons": own, "changes": changes[file.seed, file.file]}
        files.append(FileResult.model_validate(dict(file) | details))
    return files


def _reasons_by_file(facts: Facts) -> dict[tuple[str, str], list[FileReason]]:
    """By seed and file. A failure in a model counts against each file of that name."""
    seeds_with, alike = defaultdict(list), defaultdict[tuple[str, str, str, str], list[Count]](list)
    for file in facts.files:
        seeds_with[file.file].append(file.seed)
    for count in facts.failures:
        if count.is_cause and count.action not in ("tolerated", "waived", "superseded"):
            alike[count.file or count.batch or "", count.rule, count.action, count.table_name].append(count)
    reasons = defaultdict(list)
    for (name, rule, action, table), counts in sorted(alike.items()):
        first = min((each.reason for each in counts if each.reason is not None), default=None)
        reason = FileReason(rule=rule, action=action, reason=first, failures=sum(each.failures for each in counts))
        for seed in [table] if table in seeds_with[name] else seeds_with[name]:
            reasons[seed, name].append(reason)
    return reasons


def _changed_files(facts: Facts) -> Iterator[ChangedFile]:
    """Those that were delivered, and now have other content."""
    had = {(file.seed, file.file): file for file in facts.had_files}
    for file in facts.files:
        before = had.get((file.seed, file.file))
        if before and file.origin == "files" and before.sha256 != file.sha256:
            yield ChangedFile(file=file.file, rows=file.row_count, rows_before=before.row_count)

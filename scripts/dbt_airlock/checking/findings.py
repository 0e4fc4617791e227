"""From what the rules returned to a verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from dbt_airlock import sql
from dbt_airlock.checking.check import Check, Outcome
from dbt_airlock.checking.limits import findings_of_limits
from dbt_airlock.checking.shares import own_batches
from dbt_airlock.checking.verdict import ACTIONS, Action, RuleResult, Status, Verdict
from dbt_airlock.delivery import erased
from dbt_airlock.delivery.target import store_of
from dbt_airlock.explain.causes import Broken, Cause, FileCause, finding_of, findings_on_files
from dbt_airlock.explain.finding import Finding, gravest_first
from dbt_airlock.run.plan import Rule


def verdict_of(check: Check) -> Verdict:
    plan, feeds = check.plan, {id: check.feeds[id] for id in check.given}
    rules = [rule for rule in plan.rules.values() if check.concerns_given(rule)]
    names = [plan.nodes[id].name for id in feeds]
    files = [name for feed in feeds.values() for name in feed.own]
    findings = [
        *(Finding.of("problem", "stop", problem=sentence) for name, sentence in plan.unguarded if name in names),
        *(Finding.of("problem", "stop", problem=cause) for cause in check.errors),
        *_of_erased_files(check),
        *_of_archives(check),
        *_of_copies(check),
        *_of_dismissals(check),
        *_of_files(check, rules, files),
        *(_of_rows(check) if check.has_failures else []),
        *findings_of_limits(check),
    ]
    return Verdict(
        names,
        files,
        sum(feed.own_row_count for feed in feeds.values()),
        sum(len(feed.others) for feed in feeds.values()),
        [name for feed in feeds.values() for name in feed.waiting],
        [_result(rule, plan.nodes[rule.subject].name, check.outcomes[rule.id]) for rule in rules],
        gravest_first(dict.fromkeys(replace(each, action=_as_action(each.action)) for each in findings)),
    )


def _as_action(action: str) -> Action:
    """What is tolerated or waived is only noted."""
    return cast(Action, action) if action in ACTIONS else "pass"


def _result(rule: Rule, table: str, outcome: Outcome) -> RuleResult:
    gravest: Action = min(map(_as_action, outcome.counts), key=ACTIONS.index, default="pass")
    status: Status = "error" if outcome.error else "not_applied" if outcome.not_applied else gravest
    failures, why = sum(outcome.counts.values()), outcome.error or outcome.not_applied
    return RuleResult(rule.name, rule.label, table, rule.claim, status, failures, why)


def _of_erased_files(check: Check) -> Iterator[Finding]:
    known = erased.checksums(store_of(check.project.target, check.project.output))
    for id in check.given:
        for file in check.feeds[id].own_files:
            if file.sha256 in known:
                words = {"subject": check.plan.nodes[id].name, "items": file.name, "detail": file.sha256}
                yield Finding.of("problem", "stop", problem=check.plan.erased_file % words)


def _of_archives(check: Check) -> Iterator[Finding]:
    for id, exports in check.given.items():
        feed = check.feeds[id]
        for export in exports if feed.contract.feed.mode != "snapshot" else []:
            if gone := [name for name in feed.lacking if name.startswith(f"{export.name}/")]:
                yield Finding.of("shrunken_archive", "stop", gone=gone, archive=export.name)


def _of_copies(check: Check) -> Iterator[Finding]:
    for feed in check.feeds.values():
        for copy in feed.own_copies:
            action, found = "pass" if copy.is_named_so else "hold_batch", copy.finding
            yield Finding.of("not_read", action, file=copy.name, fault=found.message, remedy=found.remedy)


def _of_dismissals(check: Check) -> Iterator[Finding]:
    for node in check.made:
        if node.dismissed and check.concerns_given(node):
            own = own_batches(check, check.feeds_above(node))
            query = f"select unnest([{sql.literal(node.dismissed)}]) intersect select unnest([{sql.literals(own)}])"
            for (batch,) in sorted(check.rows(query)):
                yield Finding.of("dismissed_batch", "hold_batch", table=node.name, batch=batch)


def _of_files(check: Check, rules: list[Rule], files: list[str]) -> Iterator[Finding]:
    check.rows(f"create view _airlock_check.given as select unnest([{sql.literals(files)}]) as file")
    for rule in rules:
        feed = check.feeds.get(rule.subject)
        if rule.file_findings and feed and feed.own and not check.outcomes[rule.id].error:
            yield from findings_on_files(rule.name, map(FileCause.model_validate, _records(check, rule.file_findings)))


def _of_rows(check: Check) -> Iterator[Finding]:
    for cause in map(Cause.model_validate, _records(check, check.plan.groups)):
        rule = check.plan.rules[cause.rule_id]
        feed, table = check.feeds.get(rule.subject), check.plan.nodes[rule.subject].name
        if not (rule.is_on_files and feed and cause.file in feed.own):
            yield finding_of(
                Broken(rule.name, rule.label, table, rule.returns, rule.settings.get("remedy"), rule.file), cause
            )


def _records(check: Check, query: str) -> list[dict[str, Any]]:
    found = check.connection.execute(query)
    names = [name for name, *_ in found.description]
    return [dict(zip(names, row, strict=True)) for row in found.fetchall()]

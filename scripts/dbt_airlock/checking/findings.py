"""From what the rules returned to a verdict."""

from collections.abc import Iterator
from typing import Any, cast

from dbt_airlock import sql
from dbt_airlock.checking.check import Check, Outcome
from dbt_airlock.checking.limits import findings_of_limits
from dbt_airlock.checking.shares import own_batches
from dbt_airlock.checking.verdict import ACTIONS, Action, Finding, RuleResult, Status, Verdict
from dbt_airlock.delivery import erased
from dbt_airlock.run.plan import Rule
from dbt_airlock.words import counted, same_goes_for, some


def verdict_of(check: Check) -> Verdict:
    plan, feeds = check.plan, {id: check.feeds[id] for id in check.given}
    rules = [rule for rule in plan.rules.values() if check.concerns_given(rule)]
    names = [plan.nodes[id].name for id in feeds]
    files = [name for feed in feeds.values() for name in feed.own]
    findings = [
        *(Finding("stop", None, sentence) for name, sentence in plan.unguarded if name in names),
        *(Finding("stop", None, cause) for cause in check.errors),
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
        sorted(dict.fromkeys(findings), key=lambda finding: ACTIONS.index(finding.action)),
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
    known = erased.checksums(check.project.target.project / check.project.output)
    for id in check.given:
        for file in check.feeds[id].own_files:
            if file.sha256 in known:
                words = {"subject": check.plan.nodes[id].name, "items": file.name, "detail": file.sha256}
                yield Finding("stop", None, check.plan.erased_file % words)


def _of_archives(check: Check) -> Iterator[Finding]:
    for id, exports in check.given.items():
        feed = check.feeds[id]
        for export in exports if feed.contract.feed.mode != "snapshot" else []:
            if gone := [name for name in feed.lacking if name.startswith(f"{export.name}/")]:
                yield Finding("stop", None, f"readers have {some(gone)}, which {export.name} no longer holds")


def _of_copies(check: Check) -> Iterator[Finding]:
    for feed in check.feeds.values():
        for copy in feed.own_copies:
            message = f"{copy.name}: {copy.finding.message}"
            yield Finding("pass" if copy.is_named_so else "hold_batch", None, message, copy.finding.remedy)


def _of_dismissals(check: Check) -> Iterator[Finding]:
    for node in check.made:
        if node.dismissed and check.concerns_given(node):
            own = own_batches(check, check.feeds_above(node))
            query = f"select unnest([{sql.literal(node.dismissed)}]) intersect select unnest([{sql.literals(own)}])"
            for (batch,) in sorted(check.rows(query)):
                yield Finding("hold_batch", None, f"{node.name} {batch}: it was dismissed, and so stays out")


def _of_files(check: Check, rules: list[Rule], files: list[str]) -> Iterator[Finding]:
    check.rows(f"create view _airlock_check.given as select unnest([{sql.literals(files)}]) as file")
    for rule in rules:
        feed = check.feeds.get(rule.subject)
        if rule.file_findings and feed and feed.own and not check.outcomes[rule.id].error:
            for action, message, remedy in check.rows(rule.file_findings):
                yield Finding(_as_action(action), rule.name, message, remedy)


def _of_rows(check: Check) -> Iterator[Finding]:
    found = check.connection.execute(check.plan.groups)
    names = [name for name, *_ in found.description]
    for row in found.fetchall():
        group = dict(zip(names, row, strict=True))
        rule, action = check.plan.rules[group["rule_id"]], group["action"]
        feed = check.feeds.get(rule.subject)
        if not (rule.is_on_files and feed and group["file"] in feed.own):
            remedy = rule.remedy_at_stop if action == "stop" else rule.remedy
            message = _in_words(check.plan.nodes[rule.subject].name, rule, group)
            yield Finding(_as_action(action), rule.name, message + {"waived": " (released)"}.get(action, ""), remedy)


def _in_words(table: str, rule: Rule, group: dict[str, Any]) -> str:
    count = group["failures"]
    if rule.returns in ("measurements", "columns"):
        place = " ".join(filter(None, [table, group["batch"]]))
        return f"{place}: {group['reason']}{same_goes_for(count - 1, 'batch', group['last_batch'])}"
    line = f" line {group['line']}" if group["line"] else ""
    places = [group["file"] and group["file"] + line, group["row_key"], (group["row_json"] or "")[:80]]
    value = [] if group["value"] is None else [repr(group["value"][:200])]
    first = ", ".join([*filter(None, places), *value])
    if group["most_repeating"]:
        first += f"; also in {group['most_repeating']}"
    reason = group["reason"] + (", or the like" if group["wordings"] > 1 else "")
    return f"{table}: {reason}" + (f": {counted(count, 'row')} (first: {first})" if first else "")

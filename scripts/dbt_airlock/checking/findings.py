"""From what the rules returned to a verdict."""

from collections.abc import Iterator
from typing import Any, cast

from dbt_airlock import sql
from dbt_airlock.checking.plan import Rule
from dbt_airlock.checking.replay import Outcome, Replay
from dbt_airlock.checking.verdict import ACTIONS, Action, Finding, RuleResult, Status, Verdict
from dbt_airlock.delivery import erased
from dbt_airlock.words import counted, same_goes_for, some

DELIVERED_COLUMNS = (
    "seed varchar, file varchar, origin varchar, sha256 varchar, row_count bigint, passed bigint, live bigint, "
    "order_key varchar"
)
NO_STEPS = "select '' as table_name, 0 as row_count, 0 as set_aside, 0 as superseded where false"
NO_BATCHES = "select '' as table_name, '' as batch, 0 as row_count, false as is_held where false"


def verdict_of(replay: Replay) -> Verdict:
    graph, feeds = replay.graph, {id: replay.feeds[id] for id in replay.given}
    rules = [rule for rule in graph.rules.values() if replay.concerns_given(rule)]
    names = [graph.nodes[id].name for id in feeds]
    files = [name for feed in feeds.values() for name in feed.own]
    findings = [
        *(Finding("stop", None, sentence) for name, sentence in graph.unguarded if name in names),
        *(Finding("stop", None, cause) for cause in replay.errors),
        *_of_erased_files(replay),
        *_of_archives(replay),
        *_of_copies(replay),
        *_of_files(replay, rules, files),
        *(_of_rows(replay) if replay.has_failures else []),
        *_of_limits(replay),
    ]
    return Verdict(
        names,
        files,
        sum(feed.own_row_count for feed in feeds.values()),
        sum(len(feed.others) for feed in feeds.values()),
        [name for feed in feeds.values() for name in feed.waiting],
        [_result(rule, graph.nodes[rule.subject].name, replay.outcomes[rule.id]) for rule in rules],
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


def _of_erased_files(replay: Replay) -> Iterator[Finding]:
    known = erased.checksums(replay.plan.target.project / replay.plan.output)
    for id in replay.given:
        for file in replay.feeds[id].own_files:
            if file.sha256 in known:
                words = {"subject": replay.graph.nodes[id].name, "items": file.name, "detail": file.sha256}
                yield Finding("stop", None, replay.graph.erased_file % words)


def _of_archives(replay: Replay) -> Iterator[Finding]:
    for id, exports in replay.given.items():
        feed = replay.feeds[id]
        for export in exports if feed.contract.feed.mode != "snapshot" else []:
            if gone := [name for name in feed.lacking if name.startswith(f"{export.name}/")]:
                yield Finding("stop", None, f"readers have {some(gone)}, which {export.name} no longer holds")


def _of_copies(replay: Replay) -> Iterator[Finding]:
    for feed in replay.feeds.values():
        for copy in feed.own_copies:
            is_harmless = copy.is_named_so and copy.original in feed.own
            message = f"{copy.name}: {copy.finding.message}"
            yield Finding("pass" if is_harmless else "hold_batch", None, message, copy.finding.remedy)


def _of_files(replay: Replay, rules: list[Rule], files: list[str]) -> Iterator[Finding]:
    replay.bench.rows(f"create view _airlock_check.given as select unnest([{sql.literals(files)}]) as file")
    for rule in rules:
        feed = replay.feeds.get(rule.subject)
        if rule.file_findings and feed and feed.own and not replay.outcomes[rule.id].error:
            for action, message, remedy in replay.bench.rows(rule.file_findings):
                yield Finding(_as_action(action), rule.name, message, remedy)


def _of_rows(replay: Replay) -> Iterator[Finding]:
    found = replay.bench.connection.execute(replay.graph.groups)
    names = [name for name, *_ in found.description]
    for row in found.fetchall():
        group = dict(zip(names, row, strict=True))
        rule, action = replay.graph.rules[group["rule_id"]], group["action"]
        feed = replay.feeds.get(rule.subject)
        if not (rule.is_on_files and feed and group["file"] in feed.own):
            remedy = rule.remedy_at_stop if action == "stop" else rule.remedy
            message = _in_words(replay.graph.nodes[rule.subject].name, rule, group)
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


def _of_limits(replay: Replay) -> Iterator[Finding]:
    """The gate's limits on how much of a file may be lost."""
    graph, feeds = replay.graph, [replay.feeds[id] for id in replay.given]
    losing = replay.tables_with("set_aside", "hold_batch")
    may_shrink = any(feed.had.files or feed.contract.feed.mode == "snapshot" for feed in feeds)
    tables = [node for node in replay.made if replay.concerns_given(node) or node.id in losing]
    files = [node.files for node in tables if node.files and node.id in replay.given]
    if replay.errors or not (files and (losing or may_shrink)):
        return
    batches = [node.batches for node in tables if node.batches and node.id in losing]
    steps = [node.step for node in tables if node.step and node.id in replay.tables_with("set_aside")]
    for name, queries in {"files": files, "batches": [NO_BATCHES, *batches], "steps": [NO_STEPS, *steps]}.items():
        replay.bench.rows(f"create table _airlock_check.{name} as ({') union all ('.join(queries)})")
    replay.bench.rows(f"create table _airlock_check.delivered ({DELIVERED_COLUMNS})")
    delivered = [file[:-1] for feed in feeds for file in feed.had.files]
    sql.insert_rows(replay.bench.connection, "_airlock_check.delivered", delivered)
    for name in sorted({name for id in replay.given for name in graph.datasets_with(graph.nodes[id])}):
        for sentence, subject, item, detail in sorted(replay.bench.rows(graph.datasets[name].limits), key=str):
            yield Finding("stop", None, sentence % {"subject": subject, "items": item, "detail": detail})

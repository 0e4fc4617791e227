"""What is wrong, with one entry for each rule and place and for each problem, and whether it is new.

No entry quotes a value, other than the name of a file or batch.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator

from dbt_airlock.explain.facts import Count, Facts
from dbt_airlock.explain.report import Failure, Report


def failures_since_last_build(report: Report, facts: Facts) -> tuple[list[Failure], list[Failure]]:
    """Those that stand, and those that the last real build had and that are gone."""
    before = {failure.key: failure for failure in facts.earlier_failures}
    contents = {result.id: result.content for result in facts.results}
    standing, resolved = {}, []
    for failure in [*_of_rules(report, facts), *_of_the_gate(report, facts)]:
        # With the content, so that nobody releases more than they were told of.
        same = [
            failure.source,
            failure.action,
            failure.batch,
            failure.columns,
            failure.kinds,
            contents.get(failure.source),
        ]
        key = hashlib.md5(json.dumps(same).encode(), usedforsecurity=False).hexdigest()
        state, since = ("continuing", before[key].since) if key in before else ("new", report.recorded_at)
        standing[key] = failure.model_copy(update={"key": key, "state": state, "since": since})

    # What a rule found stands until that rule looks again.
    blind = {rule.id for rule in report.rules if rule.status in ("skipped", "not_selected", "error")}
    unloaded = {node.name for node in facts.nodes if node.is_loaded and not node.was_loaded}
    for key, failure in before.items():
        if key in standing:
            continue
        if failure.source in blind or (failure.action == "passed_over" and failure.table in unloaded):
            standing[key] = failure.model_copy(update={"state": "continuing"})
        else:
            resolved.append(failure.model_copy(update={"state": "resolved"}))
    return list(standing.values()), resolved


def _of_rules(report: Report, facts: Facts) -> Iterator[Failure]:
    results, by_place = {rule.id: rule for rule in report.rules}, _by_place(facts)
    described = {node.unique_id: node.columns for node in facts.nodes}
    known = {rule.unique_id: described[rule.subject_id] for rule in facts.rules}
    releasable = {result.id for result in facts.results if "content" in result.model_fields_set}
    kinds = defaultdict(set)
    for id, faults in facts.kinds.items():
        for batch, file, action, kind in faults:
            kinds[id, action, batch if action in ("stop", "hold_batch") else file].add(kind)

    for (id, action, place), counts in by_place.items():
        rule = results[id]
        # A file's header may be a row of data, so only the contract's names are repeated.
        lists = [each.column_name for each in counts if rule.returns != "files" or each.column_name in known[id]]
        yield Failure(
            source=id,
            action=action,
            needs_attention=counts[0].needs_attention,
            summary=f"expected that {rule.claim}",
            table=rule.table,
            rule=rule.name,
            batch=place,
            columns=sorted({name for names in filter(None, lists) for name in names.split(", ")}, key=str.lower),
            count=sum(each.failures for each in counts),
            kinds=["missing_period"] if counts[0].is_missing else sorted(filter(None, kinds[id, action, place])),
            is_releasable=id in releasable,
        )
    told = {id for id, action, _ in by_place if action == "stop"}
    for rule in (rule for rule in report.rules if rule.blocks and rule.id not in told):
        summary = "the rule could not run" if rule.status == "error" else f"expected that {rule.claim}"
        count = rule.failures or None
        yield Failure(source=rule.id + rule.status, summary=summary, table=rule.table, rule=rule.name, count=count)


def _by_place(facts: Facts) -> dict[tuple[str, str, str | None], list[Count]]:
    """Failures that keep no batch out are counted by file, since there may be one in every batch."""
    files, found = {file.file for file in facts.files}, defaultdict(list)
    for count in (count for count in facts.failures if count.is_open):
        if count.action in ("stop", "hold_batch"):
            place = count.file if count.batch is None else count.batch
        else:
            place = count.file or (count.batch if count.batch in files else None)
        found[count.rule_id, count.action, place].append(count)
    return {key: found[key] for key in sorted(found, key=lambda key: (*key[:2], key[2] is None, key[2]))}


def _of_the_gate(report: Report, facts: Facts) -> Iterator[Failure]:
    for problem in facts.problems:
        if problem.summary:
            source, batch = f"{problem.reason}:{problem.subject or problem.message}", ", ".join(problem.names) or None
            yield Failure(source=source, summary=problem.summary, batch=batch, is_releasable=bool(problem.hold))
    for file in report.unread_files:
        source, summary = f"{file.kind}:{file.table_name}", f"{file.message}. {file.remedy}"
        yield Failure(source=source, action="passed_over", summary=summary, table=file.table_name, batch=file.batch)

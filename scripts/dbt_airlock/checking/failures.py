"""Keeping what a rule returned, and marking the failures that the given files have or cause."""

from collections.abc import Sequence

from dbt_airlock import sql
from dbt_airlock.checking.database import FAILURES
from dbt_airlock.checking.feeds import LoadedFeed
from dbt_airlock.checking.shares import Share, has_rows
from dbt_airlock.delivery.readers import Failed
from dbt_airlock.run.plan import Rule
from dbt_airlock.run.runner import Runner


def query_for(runner: Runner, rule: Rule, returned: int) -> str | None:
    """None if nothing counts against it."""
    if rule.is_airlocks:
        return rule.failing if returned else None
    action = runner.value(rule.outcome_of(rule.relation))
    if action is None:
        return None
    # Its thresholds may fail it for returning nothing.
    name, id, reason = map(sql.literal, (rule.name, rule.id, f"{rule.name} returned no rows"))
    nothing = f"select {name} as rule, {id} as rule_id, {reason} as reason, true as is_cause"
    rows = rule.failing if returned else f"{rule.failing} union all by name {nothing}"
    return f"select * replace ({sql.literal(action)} as action) from ({rows})"


def why_unjudged(runner: Runner, rule: Rule, share: Share) -> str | None:
    """Why a rule that has looked could not judge the given files. Only Airlock's generic rules say so themselves."""
    subject = runner.plan.nodes[rule.subject]
    if rule.type:
        batch = "_batch" if "_batch" in runner.types_of(rule.relation) else "null"
        reasons = runner.values(f"""
            select _airlock_reason
            from (select {batch}::text as batch, _airlock_reason, _airlock_action from {rule.relation})
            where _airlock_action = 'not_judged' and {share.has_batch}
            order by 1 limit 1""")
        return (reasons[0] or "it found no values to judge") if reasons else None
    if rule.where and not subject.is_ephemeral and not has_rows(runner, subject, rule.where):
        return "it had no rows to judge"
    return None


def keep(
    runner: Runner, rule: Rule, failing: str, share: Share, feeds: Sequence[LoadedFeed], is_replaced: bool
) -> dict[str, int]:
    """Returns the marked ones' number by action. Where rows are replaced, a delivery did not count the old ones."""
    before = next((feed.had.failed[rule.name] for feed in feeds if rule.name in feed.had.failed), Failed())
    out_before = before.failed_batches.union(*(feed.had.unused_files for feed in feeds))
    runner.rows(f"insert into {FAILURES} select *, {share.has_failure(out_before)} from ({failing})")
    if not is_replaced and any(feed.others for feed in feeds):
        elsewhere = f"where rule_id = {sql.literal(rule.id)} and not is_own and action <> 'hold_batch'"
        # If more of the other rows fail than when they were delivered, the given files have made them.
        if runner.value(f"select count(*) from {FAILURES} {elsewhere}") > before.failures:
            runner.rows(f"update {FAILURES} set is_own = true {elsewhere}")
    return _counts(runner, rule)


def keep_of_other_feed(runner: Runner, rule: Rule, failing: str) -> dict[str, int]:
    """For a rule that does not read the given files. It matters only if it would stop the build."""
    runner.rows(f"insert into {FAILURES} select *, action = 'stop' from ({failing})")
    return _counts(runner, rule)


def _counts(runner: Runner, rule: Rule) -> dict[str, int]:
    own = f"from {FAILURES} where rule_id = {sql.literal(rule.id)} and is_own"
    return dict(runner.rows(f"select action, count(*) {own} group by action"))

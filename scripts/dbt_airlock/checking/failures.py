"""Keeping what a rule returned, and marking the failures that the given files have or cause."""

from collections.abc import Sequence

from dbt_airlock import sql
from dbt_airlock.checking.bench import FAILURES, Bench
from dbt_airlock.checking.feeds import Feed
from dbt_airlock.checking.plan import Rule
from dbt_airlock.checking.shares import Share
from dbt_airlock.delivery.readers import Failed


def query_for(bench: Bench, rule: Rule, returned: int) -> str | None:
    """None if it is a test of another kind, and within its thresholds."""
    if not rule.gravity:
        return rule.failing
    ((action,),) = bench.rows(rule.gravity)
    if action is None:
        return None
    # Its thresholds may fail it for returning nothing.
    name, id, reason = map(sql.literal, (rule.name, rule.id, f"{rule.name} returned no rows"))
    nothing = f"select {name} as rule, {id} as rule_id, {reason} as reason, true as is_cause"
    rows = rule.failing if returned else f"{rule.failing} union all by name {nothing}"
    return f"select * replace ({sql.literal(action)} as action) from ({rows})"


def keep(
    bench: Bench, rule: Rule, failing: str, share: Share, feeds: Sequence[Feed], is_replaced: bool
) -> dict[str, int]:
    """Returns the marked ones' number by action. Where rows are replaced, a delivery did not count the old ones."""
    before = next((feed.had.failed[rule.name] for feed in feeds if rule.name in feed.had.failed), Failed())
    out_before = before.failed_batches.union(*(feed.had.unused_files for feed in feeds))
    bench.rows(f"insert into {FAILURES} select *, {share.has_failure(out_before)} from ({failing})")
    if not is_replaced and any(feed.others for feed in feeds):
        elsewhere = f"where rule_id = {sql.literal(rule.id)} and not is_own and action <> 'hold_batch'"
        # If more of the other rows fail than when they were delivered, the given files have made them.
        if bench.rows(f"select count(*) from {FAILURES} {elsewhere}")[0][0] > before.failures:
            bench.rows(f"update {FAILURES} set is_own = true {elsewhere}")
    return _counts(bench, rule)


def keep_of_other_feed(bench: Bench, rule: Rule, failing: str) -> dict[str, int]:
    """For a rule that does not read the given files. It matters only if it would stop the build."""
    bench.rows(f"insert into {FAILURES} select *, action = 'stop' from ({failing})")
    return _counts(bench, rule)


def _counts(bench: Bench, rule: Rule) -> dict[str, int]:
    own = f"from {FAILURES} where rule_id = {sql.literal(rule.id)} and is_own"
    return dict(bench.rows(f"select action, count(*) {own} group by action"))

"""The rows of the given files that pass, and those that do not."""

from collections.abc import Iterator

from dbt_airlock import sql
from dbt_airlock.checking.check import Check
from dbt_airlock.checking.database import FAILURES
from dbt_airlock.checking.feeds import LoadedFeed
from dbt_airlock.checking.shares import FILE_OF_ROW, LINE_OF_ROW, keeps_key
from dbt_airlock.checking.verdict import Failure, Verdict
from dbt_airlock.run.plan import Node
from dbt_airlock.run.saved import BATCH_OF_ROW

REASONS = "airlock_reasons"
HELD = "'its batch is held'"
KEEPING_OUT = f"select * from {FAILURES} where is_own and action in ('stop', 'hold_batch', 'set_aside')"
PLACE = "_airlock_file, _airlock_line"


def failures_of(check: Check, most: int | None = None) -> list[Failure]:
    columns = "rule, action, table_name, batch, file, line, row_key, column_name, value, reason"
    order = "file, line, batch, rule, row_key, reason"
    query = f"select {columns} from {FAILURES} where is_own order by {order} limit {most or 'null'}"
    return [Failure(*row) for row in check.rows(query)]


def passed_and_failed(check: Check, id: str, verdict: Verdict) -> tuple[str, str]:
    """Queries for both, in the contract's columns and the order of the files."""
    feed = check.feeds[id]
    columns = ", ".join(sql.identifier(column.name) for column in feed.contract.columns)
    joined = f"join ({_reasons(check, id, verdict)}) as why using ({PLACE}) order by {PLACE}"
    added = f"_airlock_file as airlock_file, _airlock_line as airlock_line, why.{REASONS}"
    return (
        f"select {columns} from ({feed.own_rows}) anti {joined}",
        f"select {columns}, {added} from ({feed.own_rows}) inner {joined}",
    )


def reasons_by_line(check: Check, count: int, verdict: Verdict) -> dict[int, str]:
    """For one file of `count` rows. If it could not be read, none of them passes."""
    (id,) = check.given
    feed = check.feeds[id]
    if feed.own_row_count != count:
        reason = verdict.findings[0].message if verdict.findings else "the table was not read"
        return dict.fromkeys(range(1, count + 1), reason)
    if verdict.verdict in ("warn", "pass") and not feed.own_copies:
        return {}
    query = f"select _airlock_line, {REASONS} from ({_reasons(check, id, verdict)}) order by 1"
    return dict(check.rows(query))


def _reasons(check: Check, id: str, verdict: Verdict) -> str:
    """A query for the place of each row that does not pass, with why. A fault of a batch or a file fails all of it."""
    of_files = sql.literals(["", *(rule.id for rule in check.plan.rules.values() if rule.returns == "files")])
    files = sql.literals(check.feeds[id].own)
    gravest = sql.literal(verdict.findings[0].message if verdict.findings else "")
    # Data that fails must not come back whole as the rows that pass.
    otherwise = f"{gravest} from own where {not verdict.ok} and not exists (from causes)"
    return f"""
        with own as not materialized (
            select _airlock_file as file, _airlock_line as line, {BATCH_OF_ROW} as batch
            from ({check.feeds[id].own_rows})
        ),
        kept_out as (
            select *, rule_id in ({of_files}) as is_of_file, line is not null and not is_of_file as is_of_row
            from ({KEEPING_OUT})
        ),
        wider as (
            select distinct
                table_name, batch, if(is_of_file, file, null) as file, if(is_of_row, {HELD}, reason) as reason
            from kept_out
            where action = 'hold_batch' or (action = 'stop' and not is_of_row)
        ),
        causes as (select * from ({" union all ".join(_causes(check, id))}) where file in ({files}))

        select
            file as _airlock_file,
            line as _airlock_line,
            coalesce(string_agg(distinct reason, '; ' order by reason) filter (reason <> {HELD}), {HELD}) as {REASONS}
        from (select * from causes union all select file, line, {otherwise})
        group by file, line"""


def _causes(check: Check, id: str) -> Iterator[str]:
    yield "select file, line, reason from kept_out where is_of_row"
    yield "select file, line, reason from own inner join wider using (file)"
    yield "select own.file, line, reason from own cross join wider where wider.batch is null"
    for node in check.made:
        if "_batch" in node.columns and check.concerns_given(node):
            # A model may have batches of its own.
            places = f"{FILE_OF_ROW} as file, {LINE_OF_ROW} as line, {BATCH_OF_ROW} as batch"
            rows = f"(select {places} from {node.relation})" if "_row_id" in node.columns and not node.load else "own"
            in_batches = f"inner join wider using (batch) where table_name = {sql.literal(node.name)}"
            yield f"select placed.file, line, reason from {rows} as placed {in_batches}"
        if "_row_id" not in node.columns and node.id in check.tables_with("set_aside"):
            yield from _by_key(check, node, check.feeds[id])
    for copy in check.feeds[id].own_copies:
        yield f"select file, line, {sql.literal(copy.finding.message)} from own where file = {sql.literal(copy.name)}"
    for cause in check.errors:
        yield f"select file, line, {sql.literal(cause)} from own"


def _by_key(check: Check, node: Node, feed: LoadedFeed) -> Iterator[str]:
    """For rows that a model with no row ids sets aside. If their key does not lead back, any row may be the one."""
    aside = f"select row_key, reason from kept_out where action = 'set_aside' and table_name = {sql.literal(node.name)}"
    key = node.key_text if keeps_key(check, node, feed) else "cast(null as varchar)"
    keyed = f"select _airlock_file as file, _airlock_line as line, {key} as row_key from ({feed.own_rows})"
    yield f"select file, line, reason from ({keyed}) inner join ({aside}) using (row_key)"
    untraced = sql.literal(f", in a row of {node.name} that cannot be traced, since it has no _row_id")
    lost = f"select distinct reason from ({aside}) anti join ({keyed}) using (row_key)"
    yield f"select file, line, reason || {untraced} from own cross join ({lost})"

"""The gate's limits on how many rows may be kept out or lost, for the given files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import duckdb

from dbt_airlock import sql
from dbt_airlock.checking.check import Check, only_passes
from dbt_airlock.checking.feeds import LoadedFeed
from dbt_airlock.delivery.verify import read_manifest, rows_in
from dbt_airlock.explain.finding import Finding

DELIVERED_COLUMNS = (
    "seed varchar, file varchar, origin varchar, sha256 varchar, row_count bigint, passed bigint, live bigint, "
    "order_key varchar"
)
NO_STEPS = "select '' as table_name, 0 as row_count, 0 as set_aside, 0 as superseded where false"
NO_BATCHES = "select '' as table_name, '' as batch, 0 as row_count, false as is_held where false"
TABLES_COLUMNS = "name varchar, had bigint, lost bigint, how varchar, fingerprint varchar"


def findings_of_limits(check: Check) -> Iterator[Finding]:
    plan, feeds = check.plan, [check.feeds[id] for id in check.given]
    losing = check.tables_with("set_aside", "hold_batch")
    may_shrink = any(feed.had.files or feed.contract.feed.mode == "snapshot" for feed in feeds)
    tables = [node for node in check.made if check.concerns_given(node) or node.id in losing]
    files = [node.files for node in tables if node.files and node.id in check.given]
    if check.errors or not (files and (losing or may_shrink)):
        return
    batches = [node.batches for node in tables if node.batches and node.id in losing]
    steps = [node.step for node in tables if node.step and node.id in check.tables_with("set_aside")]
    overwritten = [node.overwritten for node in tables if node.overwritten and node.id in check.given]
    facts = {"files": files, "overwritten": overwritten, "batches": [NO_BATCHES, *batches], "steps": [NO_STEPS, *steps]}
    for name, queries in facts.items():
        check.rows(f"create table _airlock_check.{name} as ({') union all ('.join(queries)})")
    check.rows(f"create table _airlock_check.delivered ({DELIVERED_COLUMNS})")
    delivered = [file[:-1] for feed in feeds for file in feed.had.files]
    sql.insert_rows(check.connection, "_airlock_check.delivered", delivered)
    for name in sorted({name for id in check.given for name in plan.datasets_with(plan.nodes[id])}):
        _compare_tables(check, name, feeds)
        for sentence, subject, item, detail in sorted(check.rows(plan.datasets[name].limits), key=str):
            yield Finding.of(
                "problem", "stop", problem=sentence % {"subject": subject, "items": item, "detail": detail}
            )


def _compare_tables(check: Check, dataset: str, feeds: Sequence[LoadedFeed]) -> None:
    """Only a file that takes the place of another can take rows away."""
    check.rows(f"create or replace table _airlock_check.tables ({TABLES_COLUMNS})")
    opener = next((feed.had.versions[dataset] for feed in feeds if dataset in feed.had.versions), None)
    if not opener or not any(feed.replaces_files for feed in feeds) or not all(feed.is_whole for feed in feeds):
        return
    version = opener()
    fingerprint = sql.literal(read_manifest(version)["fingerprint"])
    for id in check.plan.datasets[dataset].members:
        node = check.plan.nodes.get(id)
        if not (node and node.loss and check.concerns_given(node)):
            continue
        rows = rows_in(version / f"{node.alias}.parquet")
        # A table that is new, has other columns now, or could not be made here, is left to the build.
        with suppress(duckdb.Error):
            check.rows(f"create or replace view _airlock_check.published as from {rows}")
            if only_passes(node):
                check.rows(f"create view if not exists {node.relation} as {node.sql}")
            check.rows(f"insert into _airlock_check.tables select *, {fingerprint} from ({node.loss})")

"""What a change does to the data: the verdicts, the rows kept out, and the published tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dbt_airlock import sql
from dbt_airlock.explain.report import Report
from dbt_airlock.read.contract import RESERVED_NAME
from dbt_airlock.review.revisions import Revision
from dbt_airlock.run.plan import Node

SHOWN_ROWS = 20


def effects(base: Revision, head: Revision) -> list[dict[str, Any]]:
    names = [name for name in {**base.build.datasets, **head.build.datasets} if name]
    with sql.connect() as connection:
        for side, revision in (("base", base), ("head", head)):
            _export(connection, side, revision, names)
        return [_effect(connection, base, head, name, number) for number, name in enumerate(names)]


def _published(revision: Revision, dataset: str) -> dict[str, Node]:
    members = revision.build.datasets.get(dataset)
    nodes = [revision.build.nodes[key] for key in members.tables] if members else []
    return {node.name: node for node in nodes}


def _table(side: str, name: str) -> str:
    return f"{side}.{sql.identifier('table ' + name)}"


def _export(connection: sql.Connection, side: str, revision: Revision, datasets: Sequence[str]) -> None:
    """Into a file of its own: both warehouses have one name, and their views read it."""
    path = sql.literal(str(revision.scratch.folder / "review.duckdb"))
    with revision.scratch.connect() as own:
        own.execute(f"attach {path} as airlock_review")
        for number, dataset in enumerate(datasets):
            own.execute(f"create table airlock_review.kept_out_{number} as {_kept_out(revision, dataset)}")
            for name, node in _published(revision, dataset).items():
                if node.exists:
                    own.execute(f"create table {_table('airlock_review', name)} as from {node.relation}")
        own.execute("detach airlock_review")
    connection.execute(f"attach {path} as {side} (read_only)")


def _kept_out(revision: Revision, dataset: str) -> str:
    """From the last build that it took, which went on past any rule that stops."""
    report = next((reports[dataset] for reports in reversed(revision.build.reports) if dataset in reports), None)
    if not report:
        return "select '' as identity, '' as row, '' as place, '' as reason where false"
    measured = sql.literals(["", *(rule.id for rule in report.rules if rule.is_measured)])
    return f"""
        select
            coalesce(file || ':' || line, table_name || ':' || coalesce(row_key, row_json)) as identity,
            coalesce(min(row_key), left(min(row_json), 200)) as row,
            coalesce(min(file) || ' line ' || min(line), min(table_name)) as place,
            string_agg(distinct reason, '; ' order by reason) as reason
        from {report.quarantine}
        where run_id = {sql.literal(report.run_id)} and dataset = {sql.literal(dataset)}
            and action in ('set_aside', 'hold_batch', 'dismissed') and not (is_cause and rule_id in ({measured}))
        group by 1"""


def _effect(connection: sql.Connection, base: Revision, head: Revision, name: str, number: int) -> dict[str, Any]:
    def only_in(side: str, other: str) -> dict[str, Any]:
        rows = f"from {side}.kept_out_{number} anti join {other}.kept_out_{number} using (identity)"
        shown = connection.execute(
            f"select row, place, reason {rows} order by length(identity), identity limit {SHOWN_ROWS}"
        )
        first = [dict(zip(("row", "place", "reason"), row, strict=True)) for row in shown.fetchall()]
        return {"count": sql.first_row(connection, f"select count(*) {rows}")[0], "first": first}

    before, after = (_verdict(revision.build.reports[0].get(name)) for revision in (base, head))
    return {
        "dataset": name,
        "before": before,
        "after": after,
        "let_through": only_in("base", "head"),
        "kept_out": only_in("head", "base"),
        "tables": list(_table_changes(connection, _published(base, name), _published(head, name))),
    }


def _verdict(report: Report | None) -> dict[str, Any]:
    if report is None:
        return {"outcome": "absent", "why": [], "held_batches": []}
    outcome = "stopped" if report.outcome == "stop" else "published"
    return {"outcome": outcome, "why": report.stops, "held_batches": report.held_batches}


def _table_changes(
    connection: sql.Connection, old: Mapping[str, Node], new: Mapping[str, Node]
) -> Iterator[dict[str, Any]]:
    for name in {**old, **new}:
        if name not in old or name not in new:
            yield {"table": name, "note": "is no longer published" if name in old else "is newly published"}
        elif not (old[name].exists and new[name].exists):
            yield {"table": name, "note": "could not be built on both revisions"}
        elif change := _compare_table(connection, new[name]):
            yield change


def _compare_table(connection: sql.Connection, node: Node) -> dict[str, Any] | None:
    tables = [_table(side, node.name) for side in ("base", "head")]
    before, after = ({row[0]: row[1] for row in connection.execute(f"describe {table}").fetchall()} for table in tables)
    shared = [name for name in after if name in before and not RESERVED_NAME.fullmatch(name)]

    def cell(side: str, name: str) -> str:
        value = f"{side}.{sql.identifier(name)}"
        return value if before[name] == after[name] else f"cast({value} as varchar)"

    changed: dict[str, int] = {}
    if key := _key(connection, node, tables, before.keys() & after):
        same = " and ".join(f"{cell('was', name)} is not distinct from {cell('now', name)}" for name in key)
        counts = ", ".join(
            ["count(*)", *(f"count(*) filter ({cell('was', n)} is distinct from {cell('now', n)})" for n in shared)]
        )
        matched, *differing = sql.first_row(
            connection, f"select {counts} from {tables[0]} as was join {tables[1]} as now on {same}"
        )
        changed = {name: count for name, count in zip(shared, differing, strict=True) if count}
    else:
        was, now = (
            f"select {', '.join(cell('t', name) for name in shared) or 1} from {table} as t" for table in tables
        )
        (matched,) = sql.first_row(connection, f"select count(*) from ({was} intersect all {now})")
    lost, gained = (sql.first_row(connection, f"select count(*) from {table}")[0] - matched for table in tables)
    columns = {
        "added": [name for name in after if name not in before and not RESERVED_NAME.fullmatch(name)],
        "removed": [name for name in before if name not in after and not RESERVED_NAME.fullmatch(name)],
        "retyped": [name for name in shared if before[name] != after[name]],
    }
    if not (gained or lost or changed or any(columns.values())):
        return None
    return {"table": node.name, "gained": gained, "lost": lost, "changed": changed, "columns": columns}


def _key(connection: sql.Connection, node: Node, tables: Sequence[str], shared: set[str]) -> list[str]:
    """The first of its key, its row id and its order that tells the rows apart on both sides."""
    for stated in (node.settings.get("key"), ["_row_id"], node.settings.get("order_by")):
        key = [stated] if isinstance(stated, str) else list(stated or [])
        if key and shared.issuperset(key):
            repeats = f"count(*) - count(distinct row({', '.join(map(sql.identifier, key))}))"
            if not any(sql.first_row(connection, f"select {repeats} from {table}")[0] for table in tables):
                return key
    return []

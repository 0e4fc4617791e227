"""The cells that did not parse or that break the rules which warn, each with one reason."""

from collections.abc import Sequence
from typing import Any

from dbt_airlock import sql
from dbt_airlock.learn.candidate import Candidate
from dbt_airlock.learn.history import TABLE, History
from dbt_airlock.run.plan import Rule
from dbt_airlock.run.runner import SCHEMA
from dbt_airlock.run.saved import ROW

LISTED = f"{SCHEMA}.listed"
FIELDS = ("file", "line", "row", "column", "value", "reason", "likely")


def suspect_cells(history: History, warnings: Sequence[Candidate], of_strays: Rule | None) -> list[dict[str, Any]]:
    """A rule on several columns blames its first, unless one of them is suspect already."""
    sandbox = history.sandbox
    sandbox.rows(f"create table {LISTED} ({ROW} ubigint, name text, value text, reason text, likely text)")
    if history.facts.unparsed:
        sandbox.rows(f"""
            insert into {LISTED}
            select hash(row_id), column_name, value, column_name || ' ' || problem, null from {history.facts.unparsed}
            where column_name is not null and kind in ('unreadable', 'fraction')""")
    if of_strays:
        sandbox.rows(f"""
            insert into {LISTED}
            select distinct {history.row_hash}, _airlock_column, _airlock_value, _airlock_reason, _airlock_likely
            from {of_strays.relation} where _airlock_column is not null""")
    for candidate in sorted(warnings, key=lambda candidate: len(candidate.columns)):
        if candidate.fault and candidate.breaks:
            name, fault = candidate.columns[0], candidate.fault
            sandbox.rows(f"""
                insert into {LISTED}
                select distinct {ROW}, {sql.literal(name)}, {sql.identifier(name)},
                    {sql.literal(fault.reason)}, {fault.likely or "null"}
                from {TABLE}
                where {ROW} not in (select {ROW} from {LISTED} where name in ({sql.literals(candidate.columns)}))
                    and ({fault.condition})""")
    file, line, row = _whereabouts(history)
    rows = sandbox.rows(f"""
        select distinct file, line, row, name, value, reason, likely from {LISTED}
        inner join (select {ROW}, {file} as file, {line} as line, {row} as row from {TABLE}) using ({ROW})
        order by all""")
    return [dict(zip(FIELDS, cell, strict=True)) for cell in rows]


def _whereabouts(history: History) -> tuple[str, str, str]:
    """SQL for a row's file and line, or else for its key."""
    if history.node.load:
        return "left(_row_id, -11)", "right(_row_id, 10)::bigint", "null"
    names = history.key or list(history.facts.types)[:1]
    parts = [f"{sql.literal(f'{name}=')} || {sql.identifier(name)}::text" for name in names]
    return "null", "null", f"concat_ws(', ', {', '.join(parts)})"

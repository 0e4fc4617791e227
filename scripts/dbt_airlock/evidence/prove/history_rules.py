"""Damage for the rules that compare a batch with earlier ones. It goes into a late batch, which has a history."""

from collections.abc import Iterator
from typing import Any

from dbt_airlock.evidence.faults import Fault
from dbt_airlock.evidence.prove.damage import Demand, Target, for_each_column
from dbt_airlock.read.cells import NUMERIC
from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.saved import BATCH, ROW
from dbt_airlock.sql import identifier

ROWS_TO_TRY = 3


def unusual(target: Target, harm: Harm) -> list[Demand]:
    """For the whole batch and for each column, in the last batch that passes."""

    def faults(name: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
        if name is None:
            yield "half the rows", {"kind": "drop"}
            yield "every row twice", {"kind": "repeat", "share": 1}
            return
        for share in (0.1, 0.5, 1):
            yield f"{name} missing in {share:.0%} of rows", {"kind": "blank", "column": name, "share": share}
        if target.saved.kind(name) in NUMERIC:
            yield f"{name} * 1000", {"kind": "scale", "column": name, "by": 1000}

    # A column that is always empty cannot be damaged.
    passing = target.sandbox.rows(f"""
        select column_name, arg_max(_batch, try_cast(label as int))
        from (from {target.rule.measurements} qualify bool_and(outcome <> 'fail') over (partition by _batch))
        where outcome = 'pass' and (measure = 'rows' or (measure = 'missing' and measured < 1))
        group by 1 order by 1""")
    return [
        [
            target.damage(words, Fault(words, terms).query_in(target.saved, [batch]), batch=batch)
            for words, terms in faults(name)
        ]
        for name, batch in passing
    ]


@for_each_column
def fall(target: Target, harm: Harm, name: str) -> Demand:
    return _in_last_rows(target, name, f"-1 - abs({identifier(name)})", f"{name} below zero in one row")


@for_each_column
def other_value(target: Target, harm: Harm, name: str) -> Demand:
    cell = identifier(name)
    ends = f"(select min({cell}) as low, max({cell}) as high from {target.saved.table})"
    other = f"(select case when {cell} = low then high else low end from {ends})"
    return _in_last_rows(target, name, other, f"another row's {name} in one row")


def _in_last_rows(target: Target, name: str, value: str, description: str) -> Demand:
    """In each of the last batches, one row that has a value gets this one."""
    rows = target.sandbox.values(f"""
        select min({ROW}) from {target.saved.table} where {target.in_scope} and {identifier(name)} is not null
        group by {BATCH} order by length({BATCH}) desc, {BATCH} desc limit {ROWS_TO_TRY}""")
    for row in rows:
        yield target.damage(description, target.saved.changed({name: value}, f"{ROW} = {row}"), [row])

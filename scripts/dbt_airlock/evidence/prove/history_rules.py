"""Damage for the rules that compare a batch with earlier ones. It goes into a late batch, which has a history."""

from collections.abc import Iterator
from typing import Any

from dbt_airlock.evidence.faults import Fault
from dbt_airlock.evidence.prove.damage import Damage, Demand, Target
from dbt_airlock.intake.cells import NUMERIC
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
        select column_name, arg_max(_batch, label::int)
        from (from {target.rule.measurements} qualify bool_and(outcome <> 'fail') over (partition by _batch))
        where outcome = 'pass' and (measure = 'rows' or (measure = 'missing' and measured < 1))
        group by 1 order by 1""")
    return [
        [
            target.damage(f"{words} in batch {batch}", Fault(words, terms).query_in(target.saved, [batch]))
            for words, terms in faults(name)
        ]
        for name, batch in passing
    ]


def fall(target: Target, harm: Harm) -> list[Demand]:
    def lowered(name: str) -> Iterator[Damage]:
        for row in _last_rows(target, name):
            query = target.saved.changed({name: f"-1 - abs({identifier(name)})"}, f"{ROW} = {row}")
            yield Damage(f"{name} below zero in one row", {target.node.id: query}, [row])

    return [lowered(name) for name in target.columns_for(harm)]


def other_value(target: Target, harm: Harm) -> list[Demand]:
    def changed(name: str) -> Iterator[Damage]:
        cell = identifier(name)
        ends = f"(select min({cell}) as low, max({cell}) as high from {target.saved.table})"
        other = f"(select case when {cell} = low then high else low end from {ends})"
        for row in _last_rows(target, name):
            query = target.saved.changed({name: other}, f"{ROW} = {row}")
            yield Damage(f"another row's {name} in one row", {target.node.id: query}, [row])

    return [changed(name) for name in target.columns_for(harm)]


def _last_rows(target: Target, name: str) -> list[int]:
    """From each of the last batches, one that has a value."""
    return target.sandbox.values(f"""
        select min({ROW}) from {target.saved.table} where {target.in_scope} and {identifier(name)} is not null
        group by {BATCH} order by length({BATCH}) desc, {BATCH} desc limit {ROWS_TO_TRY}""")

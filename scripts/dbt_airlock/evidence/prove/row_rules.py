"""The smallest damage that should break a rule that returns rows."""

import datetime
import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

from dbt_airlock.evidence.prove.damage import Damage, Demand, Target, among, for_each_column
from dbt_airlock.evidence.prove.general import STRANGE_TEXT, general_damages
from dbt_airlock.evidence.tables import baseline_figures, baselines_read
from dbt_airlock.read.cells import NUMERIC, TEMPORAL
from dbt_airlock.read.contract import DECIMAL
from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.saved import ROW, Saved
from dbt_airlock.sql import identifier, literal

ROWS_TO_LOSE = 5


@for_each_column
def missing(target: Target, harm: Harm, name: str) -> Demand:
    yield target.set_cells(name, "null", "missing")


@for_each_column
def value(target: Target, harm: Harm, name: str) -> Demand:
    yield target.set_cells(name, str(harm.value))


def repeat(target: Target, harm: Harm) -> list[Demand]:
    return [[target.damage("a key repeated", target.saved.repeating(among(target.victims)), target.victims)]]


def past_bounds(target: Target, harm: Harm) -> list[Demand]:
    own = {target.saved.named(name): bounds for name, bounds in harm.bounds.items()}
    return [
        [target.set_cells(name, just_past(target, name, bound, direction))]
        for name, bounds in (own or dict.fromkeys(target.columns_for(harm), harm)).items()
        for bound, direction in ((bounds.min, -1), (bounds.max, 1))
        if bound is not None
    ]


def just_past(target: Target, name: str, bound: Any, direction: int) -> str:
    """The nearest value beyond `bound` that the column's type can hold."""
    kind = target.saved.kind(name)
    if kind == "double":
        step = 2**29 if target.saved.types[name] == "FLOAT" else 1
        return literal(repr(float(bound) + direction * max(step * math.ulp(float(bound)), 1e-30)))
    if kind in NUMERIC:
        decimal = DECIMAL.fullmatch(target.saved.types[name].lower())
        unit = Decimal(1).scaleb(-int(decimal[2]) if decimal else 0)
        units = (Decimal(str(bound)) / unit).to_integral_value(ROUND_FLOOR if direction > 0 else ROUND_CEILING)
        return f"{(units + direction) * unit:f}"
    if kind in TEMPORAL:
        moment = datetime.datetime.fromisoformat(str(bound))
        moment = moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment
        moment += direction * (datetime.timedelta(days=1) if kind == "date" else datetime.timedelta(seconds=1))
        return literal(str(moment.date() if kind == "date" else moment))
    if kind == "time":
        return literal(target.sandbox.value(f"select ({literal(str(bound))}::time + to_seconds({direction}))::text"))
    return literal(f"{bound} " if direction > 0 else str(bound)[:-1])


def _unknown_values(target: Target, name: str) -> Iterator[Damage]:
    kind, cell = target.saved.kind(name), identifier(name)
    if kind == "boolean":
        values = ["true", "false"]
    elif kind == "time":
        values = ["'03:14:15'", "'23:59:59'"]
    elif kind in NUMERIC or kind in TEMPORAL:
        steps = ["1", "1000003"] if kind in NUMERIC else ["interval 1 day", "interval 100 years"]
        ends = [
            f"(select {end}({cell}) from {target.saved.table}) {sign}" for end, sign in (("max", "+"), ("min", "-"))
        ]
        values = [literal(str(target.sandbox.value(f"select {end} {step}"))) for step in steps for end in ends]
    else:
        values = [literal(STRANGE_TEXT), "''", "'a'", "'0'", literal("A" * 300)]
    return (target.set_cells(name, value) for value in values)


def unknown_value(target: Target, harm: Harm) -> list[Demand]:
    return [_unknown_values(target, name) for name in target.columns_for(harm)]


def _frozen(target: Target, statistic: str) -> dict[str, str]:
    baseline = baselines_read(target.sandbox.plan, target.rule)[0]
    return baseline_figures(target.sandbox, baseline, statistic)


def unknown_category(target: Target, harm: Harm) -> list[Demand]:
    frozen = [name for name, role in _frozen(target, "role").items() if role == "category"]
    names = target.columns_for(harm) or [
        name for name in frozen if name in target.saved.types and target.saved.kind(name) == "text"
    ]
    return [_unknown_values(target, name) for name in names]


def past_baseline(target: Target, harm: Harm) -> list[Demand]:
    lows, highs, margin = _frozen(target, "minimum"), _frozen(target, "maximum"), harm.size or 0
    demands: list[Demand] = []
    for name in (str(name) for name, _ in target.measured):
        if target.saved.kind(name) in TEMPORAL:
            low, high = (datetime.datetime.fromisoformat(ends[name]) for ends in (lows, highs))
            bounds: list[Any] = [low - margin * (high - low), high + margin * (high - low)]
        else:
            slack = margin * (float(highs[name]) - float(lows[name])) * (1 + 1e-9)
            bounds = [float(lows[name]) - slack, float(highs[name]) + slack]
        demands += [
            [target.set_cells(name, just_past(target, name, bound, direction))]
            for bound, direction in zip(bounds, (-1, 1), strict=True)
        ]
    return demands


@for_each_column
def reversed_values(target: Target, harm: Harm, name: str) -> Demand:
    """The least value takes the place of the greatest, and so on."""
    cell = identifier(name)
    values = f"select distinct {cell} as _airlock_was from {target.saved.table} where {cell} is not null"
    ranked = f"(select *, row_number() over (order by _airlock_was) as nth, count(*) over () as n from ({values}))"
    pairs = f"""
        select low._airlock_was, high._airlock_was as _airlock_now
        from {ranked} as low inner join {ranked} as high on low.nth = high.n + 1 - high.nth"""
    now = f"(select _airlock_now from ({pairs}) where _airlock_was = {cell})"
    yield target.damage(f"the order of {name} reversed", target.saved.changed({name: now}))
    yield from general_damages(target, cell)


def lose_row(target: Target, harm: Harm) -> list[Demand]:
    rows = f"select {ROW} from {target.saved.table} where {target.in_scope} order by hash({ROW}) limit {ROWS_TO_LOSE}"
    return [
        [target.damage("a row lost", target.saved.without(f"{ROW} = {row}")) for row in target.sandbox.values(rows)]
    ]


def lose_or_repeat_in(target: Target, harm: Harm) -> list[Demand]:
    splits = [(split, target.sandbox.saved(split)) for split in map(target.sandbox.plan.named, harm.tables)]
    return [
        [Damage(f"a row {how} in {split.name}", {split.id: change(saved, f"{ROW} = 1")}) for split, saved in splits]
        for how, change in (("lost", Saved.without), ("repeated", Saved.repeating))
    ]


def copy_between(target: Target, harm: Harm) -> list[Demand]:
    first, *later = map(target.sandbox.plan.named, harm.tables)
    row = f"from {target.sandbox.saved(first).table} where {ROW} = 1"
    demands: list[Demand] = []
    for split in later:
        query = f"from {target.sandbox.saved(split).table} union all by name {row}"
        demands.append([Damage(f"a row of {first.name} in {split.name} too", {split.id: query})])
    return demands

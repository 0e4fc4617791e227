"""Damage for the rules on whole tables and batches: derived from their limits, or grown until it is caught."""

import itertools
import math
from collections.abc import Iterator

from dbt_airlock.evidence.prove.damage import Damage, Demand, Target, for_each_measured_column
from dbt_airlock.evidence.prove.general import STRANGE_TEXT, general_damages
from dbt_airlock.read.cells import NUMERIC, TEMPORAL
from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.saved import ROW
from dbt_airlock.sql import identifier, literal

SPREADS = (0.1, 0.3, 1, 3, 10, 100)
SHARES = (0.02, 0.05, 0.1, 0.2, 0.5, 1)
MOST_ADDED_ROWS = 20_000_000


def _beyond_first(target: Target, where: str, count: int | str) -> str:
    """The rows that meet `where`, after the first `count` of them."""
    return f"{ROW} in (select {ROW} from {target.saved.table} where {where} order by {ROW} offset {count})"


@for_each_measured_column
def value(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    yield target.set_in_batch(name, str(harm.value), batch, f"{name} = {harm.value}")


def row_count(target: Target, harm: Harm) -> list[Demand]:
    low, high = harm.min, harm.max
    demands: list[Demand] = []
    for _, batch in target.measured:
        here, table = target.in_batch(batch), target.saved.table
        if low:
            query = target.saved.without(_beyond_first(target, here, math.ceil(low) - 1))
            demands.append([target.damage(f"only {math.ceil(low) - 1} rows", query, batch=batch)])
        if high is not None:
            rows = target.sandbox.value(f"select count(*) from {table} where {here}")
            extra = math.floor(high) + 1 - (1 if target.rule.listed("group_by") else rows)
            copies = f"select one.* from (select * from {table} where {here} limit 1) as one, range({max(extra, 1)})"
            damage = target.damage(f"{math.floor(high) + 1} rows", f"from {table} union all {copies}", batch=batch)
            demands.append([damage] if extra <= MOST_ADDED_ROWS else [])
    return demands


def aggregate(target: Target, harm: Harm) -> list[Demand]:
    """An expression may be of the number of rows, of their values, or both."""

    def sizes() -> Iterator[Damage]:
        here, table = target.in_scope, target.saved.table
        yield target.damage("every row repeated", target.saved.repeating(here))
        yield target.damage("all rows but one dropped", target.saved.without(_beyond_first(target, here, 1)))
        rows = target.sandbox.value(f"select count(*) from {table}")
        for times in (10, 1000):
            if times * rows <= MOST_ADDED_ROWS:
                yield target.damage(f"every row {times:,} times", f"select own.* from {table} as own, range({times})")

    offsets = (_offsets(target, name, None) for name in target.saved.mentioned_in(harm.condition or ""))
    return [itertools.chain(*offsets, sizes(), general_damages(target, harm.condition))]


def rate(target: Target, harm: Harm) -> list[Demand]:
    condition = f"({harm.condition}\n)"
    demands: list[Demand] = []
    for _, batch in target.measured:
        hits, misses = (f"{target.in_batch(batch)} and {negation}{condition}" for negation in ("", "not "))
        for key, limit, thinned, other in (("min", harm.min, hits, misses), ("max", harm.max, misses, hits)):
            share = 0 if limit is None else limit if key == "min" else 1 - limit
            if share > 0:
                others = target.sandbox.value(f"select count(*) from {target.saved.table} where {other}")
                left = max(math.ceil(share * others / max(1 - share, 1e-9) - 1e-9) - 1, 0)
                query = target.saved.without(_beyond_first(target, thinned, left))
                damage = target.damage(f"rows dropped until the rate is just past its {key}", query, batch=batch)
                demands.append(itertools.chain([damage] if others else [], general_damages(target, harm.condition)))
    return demands


@for_each_measured_column
def stuck(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    is_one_enough = harm.min == 1
    value = "null" if is_one_enough else f"(select min({identifier(name)}) from {target.saved.table})"
    yield target.set_in_batch(name, value, batch, f"{name} stuck")


def _just_longer(target: Target, name: str) -> str:
    """A span just longer than the rule's limit. That is in seconds, unless its measure says otherwise."""
    ((limit, measure),) = target.sandbox.rows(f"select max(max_allowed), max(measure) from {target.rule.measurements}")
    unit = measure.rpartition("_")[2]
    if target.saved.kind(name) in NUMERIC:
        return str(int(limit) + 1)
    if unit in ("months", "quarters", "years"):
        return f"interval {int(limit) + 1} {unit}"
    if target.saved.kind(name) == "date":
        return f"interval {int(limit // 86400) + 1} day"
    return f"interval {int(limit) + 1} second"


@for_each_measured_column
def gap(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    cell, span = identifier(name), _just_longer(target, name)
    later = f"{cell} >= (select max({cell}) from {target.saved.table} where {target.in_batch(batch)})"
    # A short one may fall on days that are excused.
    for step in (span, *(f"{times} * {span}" for times in (4, 16, 64, 256))):
        yield target.damage(f"a gap of {step}", target.saved.changed({name: f"{cell} + {step}"}, later), batch=batch)


@for_each_measured_column
def too_old(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    newest = f"cast({literal(str(harm.value))} as timestamptz) - {_just_longer(target, name)}"
    query = target.saved.changed({name: newest}, f"{identifier(name)} > {newest}")
    yield target.damage(f"the newest {name} just too old", query)


def _offsets(target: Target, name: str, batch: str | None) -> Iterator[Damage]:
    cell, kind = identifier(name), target.saved.kind(name)
    if kind not in NUMERIC + TEMPORAL:
        value = f"not {cell}" if kind == "boolean" else literal(STRANGE_TEXT)
        yield from _shares(target, name, batch, value)
        yield from _shares(target, name, batch, "true") if kind == "boolean" else ()
        return
    axis = f"epoch({cell})" if kind in TEMPORAL else cell
    spread = target.sandbox.value(f"select stddev_pop({axis}) from {target.saved.table}") or (
        86400 if kind in TEMPORAL else 1
    )
    for times, sign in itertools.product(SPREADS, "+-"):
        step = f"{times * spread:.2g}"
        moved = f"{cell} {sign} to_seconds({step})" if kind in TEMPORAL else f"{cell} {sign} {step}"
        yield target.set_in_batch(name, moved, batch, f"{name} {sign} {float(step):g}{' seconds' * (kind in TEMPORAL)}")


def _shares(target: Target, name: str, batch: str | None, value: str) -> Iterator[Damage]:
    for share in SHARES:
        query = target.saved.changed({name: value}, f"{target.in_batch(batch)} and hash({ROW}) % 100 < {100 * share}")
        yield target.damage(f"{name} = {value} in about {share:.0%} of rows", query, batch=batch)


@for_each_measured_column
def shift(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    return _offsets(target, name, batch)


@for_each_measured_column
def shift_every_batch(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    return _offsets(target, name, None)


@for_each_measured_column
def scale(target: Target, harm: Harm, name: str, batch: str | None) -> Demand:
    factor = harm.size or 10
    for change in (f"* {factor}", f"/ {factor}", f"* {2 * factor}", f"/ {2 * factor}", "* 0", "+ 1"):
        yield target.set_in_batch(name, f"{identifier(name)} {change}", batch, f"{name} {change}")


def share(target: Target, harm: Harm) -> list[Demand]:
    def in_any_column(value: str) -> Demand:
        for name, batch in target.measured_for(harm):
            yield from _shares(target, name, batch, value)

    return [in_any_column("null" if special == "missing" else literal(special)) for special in harm.values]


def giveaway(target: Target, harm: Harm) -> list[Demand]:
    (label,) = map(target.saved.named, target.rule.listed("column_name"))
    rank = f"dense_rank() over (order by {identifier(label)})"
    features = [(name, batch) for name, batch in target.measured_for(harm) if target.saved.kind(name) not in TEMPORAL]
    return [(target.set_in_batch(name, rank, batch, f"{name} made from {label}") for name, batch in features)]

"""Where to cut. A row's own moment shows the most, since nothing that came after it is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from dbt_airlock.leakage.changes import Moment
from dbt_airlock.leakage.comparison import MOMENT, Expected
from dbt_airlock.leakage.pipeline import Pipeline, Table
from dbt_airlock.run.runner import SCHEMA, Runner
from dbt_airlock.sql import identifier, literal

EVEN_ROWS = 20_000
CROWDING = 12
"""A cut costs as much as the rows that it keeps. So beyond EVEN_ROWS, cuts crowd towards the start by this power."""
MOST_LABEL_VALUES = 12
RARE = 0.25
CUTS_FOR_A_RARE_KIND = 3
STRETCHES = f"{SCHEMA}.stretches"


@dataclass(frozen=True)
class Kind:
    """Of row."""

    share: float
    firsts: dict[int, Moment]
    """The time of its first row in each stretch that has one."""


def moments_of(pipeline: Pipeline, expected: Expected, count: int) -> list[Moment]:
    """One in each of `count` stretches of time.

    Some leaks show only in a rare kind of row, as a backward fill does where a value is missing. Those kinds get up to
    half of the stretches, and the labels' values take turns in the others.
    """
    runner, rows = pipeline.runner, f"(select *, {MOMENT} as _airlock_time from {expected.rows})"
    _lay_out_stretches(runner, expected, count)
    (ordinary,) = _kinds(runner, rows, ["true"])
    unusual = _kinds(runner, rows, list(_unusual_features(runner, expected)))
    for table in pipeline.dated:
        unusual += _unusual_inputs(pipeline, table)
    rare = sorted((kind for kind in unusual if 0 < kind.share <= RARE), key=lambda kind: kind.share)
    labels = _kinds(runner, rows, list(_label_values(runner, expected))) or [ordinary]

    chosen: dict[int, Moment] = {}
    for kind in rare * CUTS_FOR_A_RARE_KIND:
        free = sorted(kind.firsts.keys() - chosen.keys())
        if free and len(chosen) < len(ordinary.firsts) // 2:
            chosen[free[len(free) // 2]] = kind.firsts[free[len(free) // 2]]
    for stretch, kind in zip(sorted(ordinary.firsts.keys() - chosen.keys()), cycle(labels)):
        chosen[stretch] = kind.firsts.get(stretch, ordinary.firsts[stretch])
    following = [_first(runner, expected, f"{MOMENT} >= {chosen[stretch]}") for stretch in sorted(chosen)]
    return list(dict.fromkeys(following))


def later_by(runner: Runner, expected: Expected, moment: Moment, rows: int) -> Moment:
    """The moment that many rows later, or else the last."""
    following = f"(select {MOMENT} from {expected.rows} where {MOMENT} >= {moment} order by 1 limit {rows + 1})"
    return Moment(runner.value(f"select max({MOMENT})::varchar from {following}"), moment.type)


def _first(runner: Runner, expected: Expected, condition: str) -> Moment:
    first = f"min({MOMENT})"
    return Moment(*runner.rows(f"select {first}::varchar, typeof({first}) from {expected.rows} where {condition}")[0])


def _lay_out_stretches(runner: Runner, expected: Expected, count: int) -> None:
    even = min(1, EVEN_ROWS / runner.value(f"select count(*) from {expected.rows}"))
    ends = [min(1, even * (nth / count) + (1 - even) * (nth / count) ** CROWDING) for nth in range(1, count + 1)]
    untils = f"select distinct unnest(quantile_disc({MOMENT}, {ends}::double[])) as _airlock_until from {expected.rows}"
    runner.replace(STRETCHES, f"select *, row_number() over (order by _airlock_until) as _airlock_nth from ({untils})")


def _kinds(runner: Runner, rows: str, conditions: Sequence[str]) -> list[Kind]:
    """For each condition on these rows, which have an `_airlock_time`."""
    if not conditions:
        return []
    counts = ", ".join(f"count(*) filter ({condition})" for condition in conditions)
    firsts = ", ".join(f"(min(_airlock_time) filter ({condition}))::varchar" for condition in conditions)
    found = runner.rows(f"""
        select _airlock_nth, any_value(typeof(_airlock_time)), count(*), [{counts}], [{firsts}]
        from {rows} asof join {STRETCHES} on _airlock_time <= _airlock_until
        group by 1""")
    total = sum(count for _, _, count, _, _ in found) or 1
    return [
        Kind(
            share=sum(counts[at] for _, _, _, counts, _ in found) / total,
            firsts={stretch: Moment(firsts[at], kind) for stretch, kind, _, _, firsts in found if firsts[at]},
        )
        for at in range(len(conditions))
    ]


def _label_values(runner: Runner, expected: Expected) -> Iterator[str]:
    for cell in map(identifier, expected.labels):
        values = runner.values(f"select distinct {cell}::varchar from {expected.rows} limit {MOST_LABEL_VALUES + 1}")
        if len(values) <= MOST_LABEL_VALUES:
            yield from sorted(_is(cell, value) for value in values)


def _unusual_features(runner: Runner, expected: Expected) -> Iterator[str]:
    """A missing value, and any value but the commonest."""
    sample = f"(from {expected.rows} where hash(rowid) % (select count(*) // {EVEN_ROWS} + 1 from {expected.rows}) = 0)"
    for cell in map(identifier, expected.features):
        commonest = runner.value(f"select {cell}::varchar from {sample} group by 1 order by count(*) desc, 1 limit 1")
        yield f"{cell} is null"
        yield f"not {_is(cell, commonest)}"


def _unusual_inputs(pipeline: Pipeline, table: Table) -> list[Kind]:
    """A missing value, and a row whose key comes again later."""
    assert table.times
    rows = f"(select *, ({table.times.row}\n) as _airlock_time from {table.node.relation})"
    conditions = [f"{identifier(name)} is null" for name in table.columns]
    if key := ", ".join(map(identifier, pipeline.key_in(table))):
        rows = f"(select *, max(_airlock_time) over (partition by {key}) as _airlock_latest from {rows})"
        conditions.append("_airlock_time < _airlock_latest")
    return _kinds(pipeline.runner, rows, conditions)


def _is(cell: str, value: str | None) -> str:
    return f"({cell}::varchar is not distinct from {'null' if value is None else literal(value)})"

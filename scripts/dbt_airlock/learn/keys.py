"""Candidates that compare rows: keys, one column fixed by another, and totals that never fall for a key."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from dbt_airlock.learn.candidate import Candidate, Fault, Search
from dbt_airlock.learn.history import GLIMPSE, PLACE, TABLE, History
from dbt_airlock.learn.roles import MOMENTS, NAMED_AS_ID, TIMES, Column
from dbt_airlock.run.saved import ROW

MOST_KEY_PARTS = 12
MOST_DEPENDENTS = 60
FEWEST_ROWS = 5
SAMPLE_ROWS = 20_000
MOST_FIXERS = 3
MOST_DISAGREEMENT = 0.12
FEWEST_TESTS, FEWEST_TESTS_OF_A_VALUE = 1000, 20
"""With fewer rows that could have broken it, that one column fixes another may be chance."""
TOLERANCES = (0, 0.01, 0.05, 0.2, 0.5, 0.9)
"""Small revisions foretell larger ones, so a tolerance is trusted only if no fall reached its square."""

Fixers = Mapping[Column, Sequence[Column]]


def key_candidates(search: Search, fixers: Fixers) -> Iterator[Candidate]:
    lasting = list(_lasting_keys(search))
    if search.history.is_short:
        yield from lasting
        return
    in_batch = [] if any(not key.broken - set(search.odd) for key in lasting) else list(_keys_in_a_batch(search))
    yield from lasting + in_batch
    yield from _fixed(search, fixers)
    by_name = {column.name: column for column in search.columns}
    owners = [key.columns for key in sorted(in_batch, key=lambda key: len(key.broken))]
    owners = [names for names in owners if all(by_name[name].kind not in (*MOMENTS, "time") for name in names)]
    if owners or search.history.usual_rows == 1:
        yield from _totals(search, [by_name[name] for name in (owners[0] if owners else ())])


def _repeats(search: Search, cells: str, scope: str) -> Counter[int]:
    counted = f"(select {PLACE}, count(*) over (partition by {scope} order by {PLACE}) as n from {TABLE} where {cells})"
    return search.history.where("n > 1", counted)


def _lasting_keys(search: Search) -> Iterator[Candidate]:
    history = search.history
    for column in search.columns:
        is_whole = column.distinct > 0.8 * history.rows and column.present > 0.9 * history.rows
        if is_whole and column.role == "id" and history.node.settings.get("mode", "append") == "append":
            broken = _repeats(search, f"{column.cell} is not null", column.cell)
            arguments = {"columns": [column.name]} | ({} if history.is_short else {"blame": "later"})
            repeated = f"select {column.cell} from {TABLE} group by 1 having count(*) > 1"
            fault: Fault | None = Fault(f"{column.cell} in ({repeated})", f"another row has the same {column.name}")
            # Other values may come twice by chance.
            fault = fault if NAMED_AS_ID.fullmatch(column.name) else None
            yield Candidate("key", "unique_key", (column.name,), "unique", broken, arguments, fault)


def _keys_in_a_batch(search: Search) -> Iterator[Candidate]:
    """Those whose values nearly fill a grid, as regions or hours do, or that are ids. Others may differ by chance."""
    history = search.history
    parts = [
        column
        for column in search.columns
        if (column.kind in ("integer", "text", *MOMENTS) and column.role != "text")
        and not column.is_per_batch
        and column.present > 0.9 * history.rows
    ]
    counts = {column: _usual_count(search, column) for column in parts}
    # A time is new in each batch, but other parts of a grid come back.
    parts = [c for c in parts if c.role in ("event_time", "time", "id") or c.distinct <= 2 * counts[c]][:MOST_KEY_PARTS]
    for width in (1, 2) if history.usual_rows >= FEWEST_ROWS else ():
        found = []
        for key in itertools.combinations(parts, width):
            cells = counts[key[0]] * (counts[key[1]] if width == 2 else 1)
            if 0.9 * history.usual_rows <= cells <= 2 * history.usual_rows:
                names = tuple(column.name for column in key)
                scope = ", ".join([PLACE, *(column.cell for column in key)])
                broken = _repeats(search, " or ".join(f"{column.cell} is not null" for column in key), scope)
                arguments = {"columns": ["_batch", *names]}
                found.append(Candidate("key", "unique_key", names, "unique within each batch", broken, arguments))
        if sound := [key for key in found if len(key.broken) < len(history.batches) / 10]:
            yield from sound[:2]
            return


def _usual_count(search: Search, column: Column) -> float:
    counts = sorted(search.history.by_batch(f"count(distinct {column.cell})"))
    return float(counts[len(counts) // 2])


def fixers_of(history: History, columns: Sequence[Column]) -> dict[Column, list[Column]]:
    """For each column, the others that fix it in nearly all rows, from the one with the fewest values on."""
    history.sandbox.replace(GLIMPSE, history.sample(SAMPLE_ROWS))
    varied = [each for each in columns if each.role not in TIMES and 1 < each.distinct <= each.present / 4]
    leaders = [each for each in varied if each.kind in ("integer", "text") and each.role != "text"]
    dependents, found = varied[:MOST_DEPENDENTS], defaultdict(list)
    by_chance = _disagreement(history, "true", dependents) if leaders else []
    for leader in sorted(leaders, key=lambda column: (column.distinct, -column.present))[:MOST_DEPENDENTS]:
        for column, share, chance in zip(
            dependents, _disagreement(history, leader.cell, dependents), by_chance, strict=True
        ):
            # A column that nearly always has one value is fixed by anything.
            if column is not leader and chance > 0.1 and share <= min(MOST_DISAGREEMENT, chance / 5):
                found[column].append((share, leader))
    return {
        column: [leader for share, leader in own if share <= 2 * min(each for each, _ in own) + 0.01][:MOST_FIXERS]
        for column, own in found.items()
    }


def _disagreement(history: History, leader: str, columns: Sequence[Column]) -> list[float]:
    """For each column, how often two rows with the same leader differ in it."""
    differs = ", ".join(f"{each.cell} <> lag({each.cell}) over alike as c{at}" for at, each in enumerate(columns))
    pairs = f"""
        select {differs} from {GLIMPSE} where {leader} is not null
        window alike as (partition by {leader} order by {ROW})"""
    return list(history.sandbox.rows(f"select if(count(columns(*)) < 20, 1, avg(columns(*)::int)) from ({pairs})")[0])


def _fixed(search: Search, fixers: Fixers) -> Iterator[Candidate]:
    for column, leaders in fixers.items():
        for leader in leaders:
            breaks, tests = _changes(search, leader, column), min(leader.present, column.present) - leader.distinct
            arguments = {"column_name": column.name, "by": [leader.name], **_teachers(search, frozenset(breaks))}
            # A list of stations, with one row for each in every batch, has no rare case that is yet to come.
            is_roster = 0.8 <= leader.present / leader.distinct / len(search.history.batches) <= 1
            is_weak = not is_roster and tests < max(FEWEST_TESTS, FEWEST_TESTS_OF_A_VALUE * leader.distinct)
            claim = f"fixed by {leader.name}"
            yield Candidate("fixed", "fixed_by", (column.name,), claim, breaks, arguments, may_be_chance=is_weak)
            if not breaks.keys() - set(search.odd):
                break


def _teachers(search: Search, broken: frozenset[int]) -> dict[str, str]:
    """A batch that is held must have no say in which value is right, so teaching ends before the first."""
    history = search.history
    unbroken = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(history.batches, history.every, strict=False))
    names = [batch for place, (batch, _) in enumerate(unbroken) if place not in broken]
    return {"taught_until": names[-1]} if names else {}


def _changes(search: Search, leader: Column, column: Column) -> Counter[int]:
    """The rows with another value than the one that their leader has in most."""
    pairs = f"""
        select {leader.cell} as leader, list({PLACE}) as places from {TABLE}
        where {leader.cell} is not null and {column.cell} is not null
        group by {leader.cell}, {column.cell}
        qualify row_number() over (
            partition by {leader.cell} order by count(distinct {PLACE}) desc, min({PLACE}), count(*) desc) > 1"""
    return search.history.where("true", f"(select unnest(places) as {PLACE} from ({pairs}))")


def _totals(search: Search, per: Sequence[Column]) -> Iterator[Candidate]:
    """Senders revise their totals, so each column has a candidate for each tolerance, from the strictest on."""
    series = f"partition by {', '.join(['true', *(column.cell for column in per)])} order by {PLACE}"
    scope: dict[str, object] = {"per": [column.name for column in per]} if per else {}
    for column in search.columns:
        if column.role != "measure" or column.is_per_batch:
            continue
        value = f"{column.cell}::double"
        steps = f"""(
            select {PLACE}, {value} as now,
                lag({value}) over ({series}) as last, lag({value}, 2) over ({series}) as before
            from {TABLE} where {value} is not null)"""
        shares = f"select avg((now > last)::int), avg((now < last)::int) from {steps}"
        ((rises, falls),) = search.history.sandbox.rows(shares)
        if (rises or 0) < 0.2 or falls > rises / 10:
            continue
        for tolerance in TOLERANCES:
            broken, near = (
                search.history.where(f"now < least(last, before) - {share} * abs(least(last, before))", steps)
                for share in (tolerance, tolerance**2)
            )
            claim = f"never down by more than {tolerance:.0%}" if tolerance else "never down"
            arguments = scope | ({"tolerance": tolerance} if tolerance else {})
            yield Candidate(
                "total", "never_falls", (column.name,), claim, broken, arguments, near=frozenset(near.keys() - broken)
            )

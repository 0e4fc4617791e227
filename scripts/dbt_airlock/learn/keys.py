"""Candidates that compare rows: keys, one column fixed by another, and totals that never fall for a key."""

import itertools
from collections.abc import Iterator, Sequence

from dbt_airlock.learn.candidate import Candidate, Search
from dbt_airlock.learn.history import GLIMPSE, PLACE, TABLE
from dbt_airlock.learn.roles import MOMENTS, Column

MOST_KEY_PARTS = 12
MOST_DEPENDENTS = 60
FEWEST_ROWS = 5
SAMPLE_ROWS = 20_000
TOLERANCES = (0, 0.01, 0.05, 0.2, 0.5, 0.9)
"""Small revisions foretell larger ones, so a tolerance is trusted only if no fall reached its square."""


def key_candidates(search: Search) -> Iterator[Candidate]:
    lasting = list(_lasting_keys(search))
    in_batch = [] if any(not key.broken - set(search.odd) for key in lasting) else list(_keys_in_a_batch(search))
    yield from lasting + in_batch
    yield from _fixed(search)
    by_name = {column.name: column for column in search.columns}
    owners = [key.columns for key in sorted(in_batch, key=lambda key: len(key.broken))]
    owners = [names for names in owners if all(by_name[name].role != "time" for name in names)]
    if owners or search.history.usual_rows == 1:
        yield from _totals(search, [by_name[name] for name in (owners[0] if owners else ())])


def _repeats(search: Search, cells: str, scope: str) -> frozenset[int]:
    counted = f"(select {PLACE}, count(*) over (partition by {scope} order by {PLACE}) as n from {TABLE} where {cells})"
    return search.history.where("n > 1", counted)


def _lasting_keys(search: Search) -> Iterator[Candidate]:
    history = search.history
    for column in search.columns:
        is_whole = column.distinct > 0.8 * history.rows and column.present > 0.9 * history.rows
        if is_whole and column.role == "id" and history.node.settings.get("mode", "append") == "append":
            broken = _repeats(search, f"{column.cell} is not null", column.cell)
            arguments = {"columns": [column.name], "blame": "later"}
            yield Candidate("key", "unique_key", (column.name,), "unique across batches", broken, arguments)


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
    parts = [c for c in parts if c.role in ("time", "id") or c.distinct <= 2 * counts[c]][:MOST_KEY_PARTS]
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


def _fixed(search: Search) -> Iterator[Candidate]:
    """For each column, the other with the fewest values that fixes it."""
    history, sandbox = search.history, search.history.sandbox
    sandbox.replace(GLIMPSE, f"from {history.sample(SAMPLE_ROWS)} where {search.is_ordinary}")
    varied = [c for c in search.columns if c.role not in ("time", "calendar") and 1 < c.distinct <= c.present / 5]
    open_ones = [column for column in varied if _is_varied(search, column)][:MOST_DEPENDENTS]
    leaders = [column for column in varied if column.kind in ("integer", "text") and column.role != "text"]
    for leader in sorted(leaders, key=lambda column: (column.distinct, -column.present))[:MOST_DEPENDENTS]:
        others = [column for column in open_ones if column is not leader and column.distinct <= 1.2 * leader.distinct]
        for column in _nearly_fixed(search, leader, others):
            broken = _changes(search, leader, column)
            arguments = {"column_name": column.name, "by": [leader.name], **_teachers(search, broken)}
            yield Candidate("fixed", "fixed_by", (column.name,), f"fixed by {leader.name}", broken, arguments)
            if not broken - set(search.odd):
                open_ones.remove(column)


def _teachers(search: Search, broken: frozenset[int]) -> dict[str, str]:
    """A batch that is held must have no say in which value is right, so teaching ends before the first."""
    history = search.history
    unbroken = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(history.batches, history.every, strict=False))
    names = [batch for place, (batch, _) in enumerate(unbroken) if place not in broken]
    return {"taught_until": names[-1]} if names else {}


def _is_varied(search: Search, column: Column) -> bool:
    """A column that nearly always has one value is fixed by anything."""
    counts = f"select count(*) as n from {GLIMPSE} where {column.cell} is not null group by {column.cell}"
    return bool(search.history.sandbox.value(f"select max(n) < 0.95 * sum(n) from ({counts})"))


def _nearly_fixed(search: Search, leader: Column, others: Sequence[Column]) -> list[Column]:
    if not others:
        return []
    differs = ", ".join(f"min({column.cell}) <> max({column.cell}) as c{at}" for at, column in enumerate(others))
    groups = f"select {differs} from {GLIMPSE} where {leader.cell} is not null group by {leader.cell}"
    shares = search.history.sandbox.rows(f"select avg(columns(*)::int) from ({groups} having count(*) > 1)")[0]
    return [column for column, share in zip(others, shares, strict=True) if share is not None and share <= 0.1]


def _changes(search: Search, leader: Column, column: Column) -> frozenset[int]:
    """The batches with another value than the one that their leader has in most."""
    pairs = f"""
        select {leader.cell} as leader, list(distinct {PLACE}) as places from {TABLE}
        where {leader.cell} is not null and {column.cell} is not null
        group by {leader.cell}, {column.cell}
        qualify row_number() over (partition by {leader.cell} order by len(places) desc, min({PLACE})) > 1"""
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
            yield Candidate("total", "never_falls", (column.name,), claim, broken, arguments, near - broken)

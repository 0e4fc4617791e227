"""Choosing the columns for `no_strays`, which only warns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from dbt_airlock.learn.candidate import Candidate
from dbt_airlock.learn.history import STRAYS, TABLE, History
from dbt_airlock.learn.keys import Fixers
from dbt_airlock.learn.roles import Column

MOST_STRAYS = 0.05
"""More of a column's values than this are no strays, but a part of what it holds."""
FEWEST_VALUES = 30


@dataclass(frozen=True)
class Wanted:
    """The arguments of `no_strays`."""

    columns: Sequence[str]
    spelling: Sequence[str]
    fixed_by: Mapping[str, str]


@dataclass(frozen=True)
class Strays:
    wanted: Wanted
    counts: Counter[str]
    """How many each column has."""


def _wanted(history: History, columns: Sequence[Column], fixers: Fixers) -> Wanted:
    texts = [column for column in columns if column.kind == "text" and column.present >= FEWEST_VALUES]
    leaders: dict[str, str] = {}
    for column, (leader, *_) in fixers.items():
        # Where each fixes the other, one finding for a row is enough.
        if leaders.get(leader.name) != column.name:
            leaders[column.name] = leader.name
    return Wanted([each.name for each in texts], [each.name for each in texts if _has_words(history, each)], leaders)


def _has_words(history: History, column: Column) -> bool:
    """Whether most rows have a common value, and common values lie too far apart for a slip to make another."""
    word = f"lower(trim({column.cell}))"
    counted = f"select {word} as word, count(*) as n from {TABLE} where {word} <> '' group by 1"
    common, crowded = history.sandbox.rows(f"""
        with common as (
            select *, regexp_replace(word, '\\D', '', 'g') as digits from ({counted} order by 2 desc, 1 limit 300))
        select sum(n), sum(n) filter (exists (
            from common as other
            where other.digits = own.digits and 8 * other.n > own.n and own.n * 8 > other.n
                and damerau_levenshtein(left(other.word, 60), left(own.word, 60)) = 1))
        from common as own where n >= 8""")[0]
    return bool((common or 0) >= 0.3 * column.present and (crowded or 0) <= 0.1 * common)


def strays_of(history: History, columns: Sequence[Column], fixers: Fixers) -> Strays:
    """Without the parts of the rule that would only list a column's ordinary variety."""
    wanted, found = _wanted(history, columns, fixers), []
    if wanted.columns or wanted.fixed_by:
        found = history.sandbox.rows(history.sandbox.ask("_strays_query", history.node.id, asdict(wanted), answer=str))
    counts, by_name = Counter({(name, kind): int(n) for name, kind, n in found}), {each.name: each for each in columns}

    def are_few(name: str, *kinds: str) -> bool:
        return sum(counts[name, kind] for kind in kinds) <= MOST_STRAYS * by_name[name].present

    def is_fixed(name: str, leader: str) -> bool:
        strays = sum(count for (column, _), count in counts.items() if column == name)
        return are_few(name, "contradiction") and _outvoted(history, by_name[name], by_name[leader]) <= 2 * strays

    names = [name for name in wanted.columns if are_few(name, "placeholder", "case", "shape")]
    spelling = [name for name in wanted.spelling if name in names and are_few(name, "spelling")]
    leaders = {name: leader for name, leader in wanted.fixed_by.items() if is_fixed(name, leader)}
    judged = {"spelling": spelling, "contradiction": leaders}
    left: Counter[str] = Counter()
    for (name, kind), count in counts.items():
        left[name] += count if name in judged.get(kind, names) else 0
    return Strays(Wanted([name for name in names if name not in spelling], spelling, leaders), +left)


def stray_candidate(
    history: History, strays: Strays, kept: Sequence[Candidate], weak: Sequence[Candidate]
) -> Iterator[Candidate]:
    """A long history has other guards, so it gets the rule only for what it has strays in, or what may be chance."""
    held = {each.columns[0] for each in kept if each.family == "fixed"}
    doubted = {each.columns[0] for each in weak if each.family == "fixed"}

    def needed(names: Iterable[str]) -> list[str]:
        return [name for name in names if history.is_short or strays.counts[name]]

    wanted = strays.wanted
    fixed = {*needed(wanted.fixed_by), *doubted} - held
    leaders = {name: leader for name, leader in wanted.fixed_by.items() if name in fixed}
    given = {"columns": needed(wanted.columns), "spelling": needed(wanted.spelling), "fixed_by": leaders}
    if names := tuple(dict.fromkeys(name for part in given.values() for name in part)):
        breaks = Counter({-1: sum(strays.counts[name] for name in names)})
        arguments = {key: value for key, value in given.items() if value}
        yield Candidate("strays", STRAYS, names, "like the other values", +breaks, arguments)


def _outvoted(history: History, column: Column, leader: Column) -> int:
    """The rows whose value is not their leader's commonest. If many are no strays, the leader does not fix it."""
    pairs = f"""
        select {leader.cell} as leader, count(*) as n from {TABLE}
        where {column.cell} is not null and {leader.cell} is not null group by 1, {column.cell}"""
    by_leader = f"select sum(n) - max(n) as n from ({pairs}) group by leader having sum(n) > 4"
    return int(history.sandbox.value(f"select sum(n) from ({by_leader})") or 0)

"""Rules that nearly all rows keep, which only warn. The cells that break them are likely to be wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np

from dbt_airlock import personal, sql
from dbt_airlock.learn.candidate import Candidate, Fault, outside
from dbt_airlock.learn.history import TABLE, History
from dbt_airlock.learn.patterns import usual_pattern
from dbt_airlock.learn.roles import MOMENTS, Column
from dbt_airlock.learn.series import Figures

MOST_STRAYS = 0.05
"""More of a column's values than this are no strays, but a part of what it holds."""
FEWEST_VALUES = 30
PATTERN_SAMPLE = 5000
GAP = 3
"""A number is far out if it is this many times further from the middle than all ordinary ones."""
IN_A_GAP = 0.3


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


def wanted_of(history: History, columns: Sequence[Column], fixers: Mapping[Column, Sequence[Column]]) -> Wanted:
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


def strays_among(history: History, columns: Sequence[Column], wanted: Wanted, query: str) -> Strays:
    """Without the parts of the rule that would only list a column's ordinary variety."""
    found = history.sandbox.rows(query) if wanted.columns or wanted.fixed_by else []
    counts, by_name = Counter({(name, kind): int(n) for name, kind, n in found}), {each.name: each for each in columns}

    def are_few(name: str, *kinds: str) -> bool:
        return sum(counts[name, kind] for kind in kinds) <= MOST_STRAYS * by_name[name].present

    names = [name for name in wanted.columns if are_few(name, "placeholder", "case", "shape")]
    spelling = [name for name in wanted.spelling if name in names and are_few(name, "spelling")]
    leaders = {
        name: leader
        for name, leader in wanted.fixed_by.items()
        if are_few(name, "contradiction")
        and _outvoted(history, by_name[name], by_name[leader])
        <= 2 * sum(n for key, n in counts.items() if key[0] == name)
    }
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
        yield Candidate("strays", "no_strays", names, "like the other values", +breaks, arguments)


def _outvoted(history: History, column: Column, leader: Column) -> int:
    """The rows whose value is not their leader's commonest. If many are no strays, the leader does not fix it."""
    pairs = f"""
        select {leader.cell} as leader, count(*) as n from {TABLE}
        where {column.cell} is not null and {leader.cell} is not null group by 1, {column.cell}"""
    by_leader = f"select sum(n) - max(n) as n from ({pairs}) group by leader having sum(n) > 4"
    return int(history.sandbox.value(f"select sum(n) from ({by_leader})") or 0)


def outlier_candidates(history: History, columns: Sequence[Column]) -> Iterator[Candidate]:
    for column in columns:
        if column.present < FEWEST_VALUES:
            continue
        if column.kind in MOMENTS or column.is_number:
            # The next ids may be of any size.
            yield from (each for each in _range(history, column) if each.breaks or column.role != "id")
        elif column.kind == "text":
            yield from _shape(history, column)


def _shape(history: History, column: Column) -> Iterator[Candidate]:
    rows = history.sandbox.values(
        f"select {column.cell} from {history.sample(PATTERN_SAMPLE)} where {column.cell} <> ''"
    )
    if pattern := usual_pattern(rows):
        is_odd = f"not {sql.matches(column.cell, pattern)}"
        mended = [f"{case}(trim({column.cell}))" for case in ("", "upper", "lower")]
        likely = f"list_filter([{', '.join(mended)}], lambda mended: {sql.matches('mended', pattern)})[1]"
        fault = Fault(is_odd, f"{column.name} has an odd shape", likely)
        arguments = {"column_name": column.name, "pattern": pattern}
        yield Candidate("shape", "matches", (column.name,), "of one pattern", history.where(is_odd), arguments, fault)


def _range(history: History, column: Column) -> Iterator[Candidate]:
    is_time = column.kind in MOMENTS
    number = f"epoch({column.cell})" if is_time else f"{column.cell}::double"
    query = f"select {number} as number from {TABLE} where isfinite({column.cell})"
    values = np.asarray(history.sandbox.connection.execute(query).fetchnumpy()["number"], dtype=float)
    middle = float(np.median(values))
    offsets = values[values != middle] - middle
    if len(offsets) < FEWEST_VALUES / 3:
        return
    ordinary = float(np.quantile(abs(offsets), 0.8))
    step = 86400 if is_time else int(column.kind == "integer")
    low, high = (middle + side * _reach(side * offsets, ordinary, step, len(values)) for side in (-1, 1))
    if _has_wall_at_zero(values):
        low = max(low, 0)
    bounds: dict[str, object]
    if is_time:
        # Later files have later times, so only a time that is already far ahead sets a limit on that side.
        ends = {"min": low, "max": high} if values.max() > high else {"min": low}
        bounds = {end: _day_of(seconds) for end, seconds in ends.items()}
    else:
        rounded = personal.number_limits(Decimal(low), Decimal(high))
        bounds = {
            end: int(at) if at == int(at) and abs(at) < 2**53 else float(at)
            for end, at in zip(("min", "max"), rounded, strict=True)
        }
    is_far = outside(column.cell if is_time else number, bounds)
    fault = Fault(is_far, f"{column.name} is far from its other values", None if is_time else _rescaled(number, values))
    yield Candidate("range", "in_range", (column.name,), "near its other values", history.where(is_far), bounds, fault)


def _day_of(seconds: float) -> str:
    earliest, latest = (datetime(year, 1, 2, tzinfo=UTC).timestamp() for year in (1000, 9999))
    return f"{datetime.fromtimestamp(min(max(seconds, earliest), latest), UTC):%Y-%m-%d}"


def _reach(offsets: Figures, ordinary: float, step: float, count: int) -> float:
    """How far from the middle the limit on one side lies: in the first gap that few values are beyond.

    A natural tail thins out, so a stretch is a gap too if far fewer values lie in it than beyond it.
    """
    tail = np.concatenate([[ordinary], np.sort(offsets[offsets > ordinary])])
    further, beyond = (len(tail) - np.searchsorted(tail, at, side="right") for at in (tail, GAP * (tail + step)))
    is_gap = (further - beyond <= IN_A_GAP * beyond) & (further <= MOST_STRAYS * count)
    return float(2 * (tail[np.flatnonzero(is_gap)[0]] + step))


def _has_wall_at_zero(values: Figures) -> bool:
    """Of a count or an amount, or of a column whose only negative values are codes such as -1 and -999."""
    negatives = np.unique(values[values < 0])
    are_codes = set(negatives.tolist()) <= {-1, -9, -99, -999, -9999} and np.median(values) > 2
    is_amount = np.quantile(values, 0.95) > 3 * np.median(values) > 0 and np.mean(values < 0) <= 0.005
    return bool(len(negatives) and (are_codes or is_amount) and np.mean(values < 0) <= MOST_STRAYS / 2)


def _rescaled(number: str, values: Figures) -> str | None:
    """SQL for the value with its decimal mark where the others have it, if their sizes leave no doubt."""
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if not 0 < low < high < 10 * low:
        return None
    moved = f"round({number} / 10 ** round(log10(abs({number}) / {middle})), 6)"
    is_code = sql.matches(f"{number}::text", r"9+\.0")
    return (
        f"case when {number} > 0 and not {is_code} then if({moved} between {low / 2} and {2 * high}, {moved}, null) end"
    )

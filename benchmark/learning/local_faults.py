"""Faults in one segment of a batch, and in its dates."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from benchmark.learning.faults import Kinds
from benchmark.learning.feed import Batch, Feed, size_of

LEAST_SHARE, MOST_SHARE = 0.05, 0.35
DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:([T ])(\d\d))?")


@dataclass(frozen=True)
class Damaged:
    batch: Batch
    segments: Sequence[tuple[str, str]] = ()
    """Each column and value by which a finding may name the segment. Two columns may mark the same rows."""


def _is_segment(rows: int, of: int) -> bool:
    return LEAST_SHARE <= rows / of <= MOST_SHARE


def segments_of(feed: Feed, kinds: Kinds) -> list[tuple[str, str]]:
    """Each text that is in 5 to 35% of the history's rows, with its column."""
    texts = [name for name, kind in kinds.items() if kind == "text"]
    counts = Counter((name, cell) for each in feed.history for name in texts for cell in feed.batches[each][name])
    rows = sum(size_of(feed.batches[each]) for each in feed.history)
    return [(name, cell) for (name, cell), count in counts.items() if cell and _is_segment(count, rows)]


def _without(batch: Batch, rows: Sequence[int], others: Kinds, random: Random) -> Batch:
    kept = sorted(set(range(size_of(batch))) - set(rows))
    return {name: [cells[row] for row in kept] for name, cells in batch.items()}


def _changed(batch: Batch, rows: Sequence[int], names: Sequence[str], change: Callable[[str], str]) -> Batch:
    """In the first of these columns in which most of the rows change."""
    for name in names:
        new = {row: change(batch[name][row]) for row in rows}
        if sum(cell != batch[name][row] for row, cell in new.items()) > len(rows) / 2:
            return {**batch, name: [new.get(row, cell) for row, cell in enumerate(batch[name])]}
    return batch


def _blank(batch: Batch, rows: Sequence[int], others: Kinds, random: Random) -> Batch:
    return _changed(batch, rows, random.sample(list(others), len(others)), lambda _: "")


def _other_unit(batch: Batch, rows: Sequence[int], others: Kinds, random: Random) -> Batch:
    names, factor = [name for name, kind in others.items() if kind == "number"], random.choice([10, 100, 1000])
    return _changed(batch, rows, random.sample(names, len(names)), lambda cell: cell and f"{Decimal(cell) * factor:f}")


IN_A_SEGMENT = {"a segment is missing": _without, "a segment is blank": _blank, "a segment's unit": _other_unit}


def in_a_segment(
    fault: str, batch: Batch, segments: Sequence[tuple[str, str]], kinds: Kinds, random: Random
) -> Damaged | None:
    def rows_of(name: str, value: str) -> list[int]:
        return [row for row, cell in enumerate(batch[name]) if cell == value]

    present = [segment for segment in segments if _is_segment(len(rows_of(*segment)), size_of(batch))]
    if not present:
        return None
    column, value = random.choice(present)
    rows, others = rows_of(column, value), {name: kind for name, kind in kinds.items() if name != column}
    names = [(name, cells[rows[0]]) for name, cells in batch.items() if rows_of(name, cells[rows[0]]) == rows]
    faulty = IN_A_SEGMENT[fault](batch, rows, others, random)
    return None if faulty == batch else Damaged(faulty, names)


def _start_of(name: str) -> datetime:
    return datetime.fromisoformat(f"{name}-01" if len(name) == len("2026-01") else name)


def _moved(batch: Batch, by: timedelta) -> Batch:
    def moved(cell: str) -> str:
        if not (found := DATE.match(cell)):
            return cell
        time = datetime.fromisoformat(found[1]) + timedelta(hours=int(found[3] or 0)) + by
        return f"{time:%Y-%m-%d}" + (f"{found[2]}{time:%H}" if found[2] else "") + cell[found.end() :]

    return {name: list(map(moved, cells)) for name, cells in batch.items()}


STALE = "the last batch under new dates"
PERIODS: Mapping[str, Callable[[timedelta], timedelta]] = {
    "dates a period early": lambda period: -period,
    "dates a year late": lambda _: timedelta(days=365),
    "dates ten years old": lambda _: timedelta(days=-3652),
}
OF_DATES = [*PERIODS, STALE]


def in_the_dates(fault: str, feed: Feed, name: str) -> Damaged | None:
    names = list(feed.batches)
    before = names[names.index(name) - 1]
    period, batch = _start_of(name) - _start_of(before), feed.batches[name]
    faulty = _moved(feed.batches[before], period) if fault == STALE else _moved(batch, PERIODS[fault](period))
    return None if faulty in (batch, feed.batches[before]) else Damaged(faulty)

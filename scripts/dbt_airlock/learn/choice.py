"""Which candidates to keep, and what that costs on batches that they were not chosen on."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from dbt_airlock.learn.candidate import Candidate
from dbt_airlock.learn.history import History

LAWS = ("sum", "fixed", "total")
"""Families that do not hold by chance. A batch that breaks such a rule says more of the batch than of the rule."""
SHARE_OF_BUDGET = 0.5
MOST_OF_A_FAMILY = {"fixed": 12, "sum": 12}
MOST_BREAKS = {"range": 0.05, "shape": 0.05, "sum": 0.1, "order": 0.03, "key": 0.01}
"""The share of rows that may break a rule of these families, for it to warn of them."""
ONLY_WARN = ("range", "shape")
NEED_BATCHES = ("fixed", "total")
STRAY_SHARE = 0.003
STRICT = ("key", "total")
"""What breaks one of these is no stray cell."""


@dataclass(frozen=True)
class Kept:
    candidates: Sequence[Candidate]
    weak: Sequence[Candidate]
    """The history bears them out, but that may be chance."""
    alarms: set[int]
    """The held-out batches that the rules chosen without them would hold."""


def with_room_for_a_stray(history: History, found: Sequence[Candidate], strays: int) -> list[Candidate]:
    """The candidates that may hold a batch. If the history had stray cells, one more is to be expected."""
    strays += sum(
        n for each in found if 0 < (n := each.breaks.total()) <= STRAY_SHARE * history.rows and _is_scattered(each)
    )
    holding = [each for each in found if each.family not in ONLY_WARN]
    if strays < 2:
        return holding
    # A list that may not be written could only let no new value in.
    return [each if each.family in STRICT else _sparing(each) for each in holding if each.rule]


def _sparing(candidate: Candidate) -> Candidate:
    """A rule of another family that the history has broken only warns."""
    beyond = Counter({place: n for place, n in candidate.breaks.items() if n > 1})
    return replace(candidate, spares_a_row=True, breaks=beyond if candidate.family in LAWS else candidate.breaks)


def _is_scattered(candidate: Candidate) -> bool:
    return candidate.family not in STRICT and max(candidate.breaks.values()) <= 2


def to_warn_of(
    history: History, found: Sequence[Candidate], kept: Sequence[Candidate], weak: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Those that a few rows break, and those that none does but that have too little evidence to hold a batch."""
    doubted = [(each.rule, each.columns) for each in weak]
    taken = {(each.rule, each.columns) for each in kept if each.family not in ("sign", "calendar")}
    for each in sorted(found, key=lambda each: each.family not in ONLY_WARN):
        if not each.rule or each.family in NEED_BATCHES or (each.rule, each.columns) in taken:
            continue
        breaks = each.breaks.total()
        are_few = breaks <= (MOST_BREAKS[each.family] * history.rows if each.fault else 0)
        if are_few and (breaks or history.is_short or (each.rule, each.columns) in doubted):
            taken.add((each.rule, each.columns))
            yield each


def choose(
    candidates: Sequence[Candidate], parts: Sequence[Sequence[int]], odd: Collection[int], budget: float
) -> Kept:
    """A family is dropped if several of its rules fail on held-out batches, and row rules overspend their share."""
    allowed = math.floor(SHARE_OF_BUDGET * budget * sum(map(len, parts)))
    weak = [each for each in _borne_out(candidates, odd, 0) if each.may_be_chance]
    candidates = [each for each in candidates if not each.may_be_chance]
    while True:
        alarms: dict[str, set[int]] = defaultdict(set)
        failing: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for part in parts:
            for candidate in _borne_out(candidates, {*odd, *part}, allowed):
                if held := candidate.broken.intersection(part):
                    alarms[candidate.family] |= held
                    failing[candidate.family].add(candidate.columns)
        every = set().union(*alarms.values())
        doubtful = [family for family in alarms if len(failing[family]) > 1 and len(alarms[family]) > 1]
        if len(every) <= allowed or not doubtful:
            return Kept(_borne_out(candidates, odd, allowed), weak, every)
        worst = max(doubtful, key=lambda family: (family not in LAWS, len(alarms[family])))
        candidates = [candidate for candidate in candidates if candidate.family != worst]


def _borne_out(candidates: Sequence[Candidate], unseen: Collection[int], allowed: int) -> list[Candidate]:
    """Those that the other batches bear out, one for each rule and column. Laws may have a few exceptions in all."""
    kept: dict[tuple[str | None, tuple[str, ...]], Candidate] = {}
    exceptions: frozenset[int] = frozenset()
    for candidate in sorted(candidates, key=lambda candidate: len(candidate.broken.difference(unseen))):
        own = candidate.broken.difference(unseen)
        fits = not own or (candidate.family in LAWS and len(exceptions | own) <= max(allowed, 1))
        siblings = sum(other.family == candidate.family for other in kept.values())
        has_room = siblings < MOST_OF_A_FAMILY.get(candidate.family, math.inf)
        if fits and has_room and candidate.near.issubset(unseen) and (candidate.rule, candidate.columns) not in kept:
            kept[candidate.rule, candidate.columns] = candidate
            exceptions |= own
    return [candidate for candidate in candidates if kept.get((candidate.rule, candidate.columns)) is candidate]

"""Which candidates to keep, and what that costs on batches that they were not chosen on."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dbt_airlock.learn.candidate import Candidate

LAWS = ("sum", "fixed", "total")
"""Families that do not hold by chance. A batch that breaks such a rule says more of the batch than of the rule."""
SHARE_OF_BUDGET = 0.5
MOST_OF_A_FAMILY = {"fixed": 12, "sum": 12}


@dataclass(frozen=True)
class Kept:
    candidates: Sequence[Candidate]
    alarms: set[int]
    """The held-out batches that the rules chosen without them would hold."""


def choose(
    candidates: Sequence[Candidate], parts: Sequence[Sequence[int]], odd: Collection[int], budget: float
) -> Kept:
    """A family is dropped if several of its rules fail on held-out batches, and row rules overspend their share."""
    allowed = math.floor(SHARE_OF_BUDGET * budget * sum(map(len, parts)))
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
            return Kept(_borne_out(candidates, odd, allowed), every)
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

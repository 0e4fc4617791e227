"""Choosing limits from held-out scores so that all rules together stay within a budget of false alarms."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

Scores = Mapping[str, Mapping[str, float]]
"""For each rule and batch, how unusual the batch is. A rule fires where the score is above its limit."""


@dataclass(frozen=True)
class Choice:
    limits: dict[str, float]
    alarms: int
    """On batches that neither the baseline nor the limits were fitted to."""
    is_within_budget: bool


def block_length(batches: int) -> int:
    """How many neighbouring batches to keep together: the cube root, as is usual for a block bootstrap."""
    return max(1, round(math.cbrt(batches)))


def choose_limits(
    scores: Scores, floors: Mapping[str, float], always: Collection[str], folds: Sequence[Sequence[str]], budget: float
) -> Choice:
    """The tightest limits whose held-out rate is within the budget.

    Each rule gets an equal share of alarms. `always` are the batches on which rules with no limit to choose fire.
    """
    batches = [batch for fold in folds for batch in fold]
    ranked = {rule: sorted(own.items(), key=lambda pair: -pair[1]) for rule, own in scores.items()}

    def limits_at(share: float, left_out: Collection[str]) -> dict[str, float]:
        limits = {}
        for rule, pairs in ranked.items():
            seen = [score for batch, score in pairs if batch not in left_out]
            finite = [score for score in seen[math.floor(share * len(seen) + 1e-9) :] if math.isfinite(score)]
            limits[rule] = max(_rounded_up(finite[0]), floors[rule]) if finite else floors[rule]
        return limits

    def alarms_at(share: float) -> int:
        return sum(len(firing(scores, limits_at(share, set(fold)), always) & set(fold)) for fold in folds)

    for allowed in range(math.floor(budget * len(batches)), -1, -1):
        share = allowed / len(batches)
        alarms = alarms_at(share)
        if alarms <= budget * len(batches):
            return Choice(limits_at(share, ()), alarms, True)
    return Choice(limits_at(0, ()), alarms_at(0), False)


def firing(scores: Scores, limits: Mapping[str, float], always: Collection[str] = ()) -> set[str]:
    return {batch for rule, own in scores.items() for batch, score in own.items() if score > limits[rule]} | set(always)


def _rounded_up(value: float) -> float:
    """To three significant figures."""
    if value == 0:
        return 0
    unit = 10 ** (math.floor(math.log10(abs(value))) - 2)
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.3g}")

"""Choosing limits from held-out scores so that all rules together stay within a budget of false alarms."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

FOLDS = 6
Batch = TypeVar("Batch", bound=Hashable)
Scores = Mapping[str, Mapping[Batch, float]]
"""For each rule and batch, how unusual the batch is. A rule fires where the score is above its limit."""


@dataclass(frozen=True)
class Choice(Generic[Batch]):
    limits: dict[str, float]
    alarms: int
    """On batches that neither the baseline nor the limits were fitted to."""
    over: set[tuple[str, Batch]]
    """The rules whose limits raised those alarms, each with the batch."""
    is_within_budget: bool


def batches_to_measure(budget: float) -> int:
    """With so many batches and no alarm among them, the rate is within the budget with 95% confidence."""
    return math.ceil(3 / budget)


def interval(alarms: float, batches: float) -> tuple[float, float]:
    """Wilson's 95% interval for a rate."""
    z = 1.96
    centre, reach = alarms + z**2 / 2, z * math.sqrt(alarms * (batches - alarms) / batches + z**2 / 4)
    return max(0, (centre - reach) / (batches + z**2)), (centre + reach) / (batches + z**2)


def block_length(batches: int) -> int:
    """How many neighbouring batches to keep together: the cube root, as is usual for a block bootstrap."""
    return max(1, round(math.cbrt(batches)))


def choose_limits(
    scores: Scores[Batch],
    floors: Mapping[str, float],
    always: Collection[Batch],
    folds: Sequence[Sequence[Batch]],
    budget: float,
) -> Choice[Batch]:
    """The tightest limits whose held-out rate is within the budget.

    Each rule gets an equal share of alarms. `always` are the batches on which rules with no limit to choose fire.
    """
    batches = [batch for fold in folds for batch in fold]
    ranked = {rule: sorted(own.items(), key=lambda pair: -pair[1]) for rule, own in scores.items()}

    def limits_at(share: float, left_out: Collection[Batch]) -> dict[str, float]:
        limits = {}
        for rule, pairs in ranked.items():
            seen = [score for batch, score in pairs if batch not in left_out]
            finite = [score for score in seen[math.floor(share * len(seen) + 1e-9) :] if math.isfinite(score)]
            limits[rule] = max(_rounded_up(finite[0]), floors[rule]) if finite else floors[rule]
        return limits

    def choice_at(share: float) -> Choice[Batch]:
        over: set[tuple[str, Batch]] = set()
        for fold in folds:
            for rule, limit in limits_at(share, set(fold)).items():
                over.update((rule, batch) for batch in fold if scores[rule].get(batch, -math.inf) > limit)
        alarms = len({batch for _, batch in over} | set(always).intersection(batches))
        return Choice(limits_at(share, ()), alarms, over, alarms <= budget * len(batches))

    for allowed in range(math.floor(budget * len(batches)), 0, -1):
        if (choice := choice_at(allowed / len(batches))).is_within_budget:
            return choice
    return choice_at(0)


def firing(scores: Scores[Batch], limits: Mapping[str, float]) -> set[Batch]:
    return {batch for rule, own in scores.items() for batch, score in own.items() if score > limits[rule]}


def _rounded_up(value: float) -> float:
    """To three significant figures."""
    if value == 0:
        return 0
    unit = 10 ** (math.floor(math.log10(abs(value))) - 2)
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.3g}")

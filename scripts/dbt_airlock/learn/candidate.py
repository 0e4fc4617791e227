"""A row rule that the history may bear out."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dbt_airlock import sql
from dbt_airlock.learn.history import PLACE, History
from dbt_airlock.learn.roles import Column
from dbt_airlock.learn.series import settling


@dataclass(frozen=True)
class Fault:
    """How to list the cells that break a rule."""

    condition: str
    reason: str
    likely: str | None = None
    """SQL for what the value was meant to be."""


@dataclass(frozen=True)
class Candidate:
    family: str
    """Rules of one family are found in one way, and so are trusted or dropped together."""
    rule: str | None
    """None for a closed list whose values may not be written down. `as_usual` then lets no new one in."""
    columns: tuple[str, ...]
    claim: str
    breaks: Counter[int]
    """How many rows break it, by the place of their batch."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    fault: Fault | None = None
    near: frozenset[int] = frozenset()
    """The batches that come so near to breaking it that it is not to be trusted."""
    may_be_chance: bool = False
    """Too few rows put it to the test."""
    spares_a_row: bool = False

    @property
    def broken(self) -> frozenset[int]:
        return frozenset(self.breaks)


def outside(value: str, bounds: Mapping[str, object]) -> str:
    """SQL for whether a value is past a `min` or a `max`."""
    limits = {end: sql.literal(at) if isinstance(at, str) else at for end, at in bounds.items()}
    return " or ".join(f"{value} {'<' if end == 'min' else '>'} {limit}" for end, limit in limits.items())


@dataclass(frozen=True)
class Search:
    history: History
    columns: Sequence[Column]
    odd: Collection[int]

    @property
    def is_ordinary(self) -> str:
        """SQL for whether a row is of a batch that is not odd."""
        return f"{PLACE} not in ({', '.join(map(str, [-1, *sorted(self.odd)]))})"

    @property
    def is_early(self) -> str:
        """Lists and patterns are drawn from the early batches, and must then hold on the later ones."""
        count = len(self.history.batches)
        return f"{self.is_ordinary} and {PLACE} < {count if self.history.is_short else settling(count)}"

    def stays_clear(self, margin: str) -> bool:
        """Whether `margin`, which has not been below zero, is safe from getting there by a trend or a season."""
        lows = self.history.by_batch(f"min(({margin})::double) filter ({self.is_ordinary})")
        known = np.array([low for low in lows if low is not None and np.isfinite(low)])
        if len(known) < 4 or self.history.is_short:
            return self.history.is_short
        later = known[len(known) // 2 :]
        has_a_wall = np.mean(later == later.min()) >= 0.2
        ranks = np.argsort(np.argsort(known))
        wanders = np.corrcoef(ranks[1:], ranks[:-1])[0, 1] > 0.5
        deepest_fall = (np.maximum.accumulate(known) - known).max()
        return bool(has_a_wall or not wanders or later.min() > 2 * deepest_fall)

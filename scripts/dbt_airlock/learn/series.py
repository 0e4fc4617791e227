"""The statistics of each batch in the history, as the package measures them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dbt_airlock.learn.history import History
from dbt_airlock.learn.roles import Column

Figures = NDArray[np.float64]
Key = tuple[str, str]
"""A column, or '' for the whole table, and a statistic."""

OF_THE_BATCH = ("rows", "repeats", "doubled")
OF_TEXT = ("upper", "lower", "padded", "unseen", "patterns", "surge")
OF_NUMBERS = ("magnitude", "zeros", "negatives")
OF_NEW_VALUES = ("unseen", "patterns", "surge")
ONLY_RISES_MATTER = ("repeats", "doubled", "missing", "zeros", "commonest", "padded", *OF_NEW_VALUES)
LEAST_RATIO = {"rows": 1.4, "magnitude": 2.0}
LEAST_SHARE = {"repeats": 0.03, "doubled": 0.5, "commonest": 0.35, "negatives": 0.5, "surge": 0.15}
LEAST_OTHER_SHARE = 0.04
STRAYS, FREE_TEXT_STRAYS = 1.5, 3.5
MOSTLY_NEW = 0.6
FEWEST_FIGURES = 4


@dataclass(frozen=True)
class Series:
    """Arrays have a row for each batch and a column for each key. NaN is where a batch has no such figure."""

    keys: Sequence[Key]
    figures: Figures
    totals: Figures
    """How many values each figure is of."""
    days: Figures
    free_text: Collection[str]

    def among(self, statistics: Sequence[str]) -> NDArray[np.bool_]:
        return np.array([statistic in statistics for _, statistic in self.keys])

    @cached_property
    def typical(self) -> Figures:
        return np.asarray(np.nanmedian(self.figures, axis=0))

    @cached_property
    def usual_totals(self) -> Figures:
        return np.asarray(np.nanmedian(self.totals, axis=0))

    @cached_property
    def room(self) -> Figures:
        """By how much a band widens for a batch with few values."""
        return np.asarray(np.sqrt(np.fmax(1, self.usual_totals / self.totals)))

    @cached_property
    def least(self) -> Figures:
        """The smallest change that is worth holding a batch for, however steady the history."""
        return np.array([_least_change(key[1], typical) for key, typical in zip(self.keys, self.typical, strict=True)])

    @cached_property
    def few_values(self) -> Figures:
        """The change that a stray value or two make to a share, in a batch of the usual size."""
        strays = np.array([FREE_TEXT_STRAYS if column in self.free_text else STRAYS for column, _ in self.keys])
        changes = list(map(_change_of_share, self.typical, strays / self.usual_totals))
        return np.where(self.among(list(LEAST_RATIO)), 0, changes)


def _least_change(statistic: str, typical: float) -> float:
    if statistic in LEAST_RATIO:
        return math.log(LEAST_RATIO[statistic])
    return _change_of_share(typical, LEAST_SHARE.get(statistic, LEAST_OTHER_SHARE))


def _change_of_share(typical: float, step: float) -> float:
    share = math.sin(typical) ** 2
    moved = min(share + step, 1) if share + step <= 1 or share < 0.5 else max(share - step, 0)
    return abs(math.asin(math.sqrt(moved)) - typical)


def statistics_of(column: Column) -> tuple[str, ...]:
    if column.role in ("time", "calendar"):
        return ("missing",)
    own = () if column.role == "flag" else OF_NUMBERS if column.is_number else OF_TEXT
    return ("missing", *own, *(() if column.is_per_batch else ("commonest",)))


def series_of(history: History, columns: Sequence[Column], query: str) -> Series:
    keys = [("", name) for name in OF_THE_BATCH]
    keys += [(each.name, name) for each in columns for name in statistics_of(each)]
    at_key, at_batch = {key: at for at, key in enumerate(keys)}, {name: at for at, name in enumerate(history.batches)}
    figures, totals = np.full((2, len(at_batch), len(keys)), np.nan)
    days = np.full(len(at_batch), np.nan)
    for batch, day, column, statistic, figure, total in history.sandbox.rows(query):
        if batch in at_batch and (column, statistic) in at_key:
            place, at = at_batch[batch], at_key[column, statistic]
            figures[place, at], totals[place, at] = figure, total
            days[place] = np.nan if day is None else day

    useful = []
    for at, (_, statistic) in enumerate(keys):
        if statistic in OF_NEW_VALUES:
            # At first every value is new.
            figures[: settling(len(days)), at] = np.nan
        known = figures[:, at][~np.isnan(figures[:, at])]
        is_mostly_new = statistic in OF_NEW_VALUES and np.mean(np.sin(known) ** 2 > MOSTLY_NEW) > 0.5
        useful += [at] if len(known) >= FEWEST_FIGURES and not is_mostly_new else []
    free_text = {column.name for column in columns if column.role == "text"}
    return Series([keys[at] for at in useful], figures[:, useful], totals[:, useful], days, free_text)


def settling(batches: int) -> int:
    """How many batches it takes to know which values are usual."""
    return min(batches // 3, 100)

"""The statistics of each batch in the history, as the package measures them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbt_airlock.learn.history import History
from dbt_airlock.learn.roles import TIMES, Column
from dbt_airlock.messages import Message

Figures = NDArray[np.float64]

OF_THE_BATCH = ("rows", "repeats", "doubled", "stale")
OF_TIMES = ("lag", "date")
OF_TEXT = ("upper", "lower", "padded", "unseen", "patterns", "surge")
OF_NUMBERS = ("magnitude", "zeros", "negatives")
OF_NEW_VALUES = ("unseen", "patterns", "surge")
ONLY_RISES_MATTER = ("repeats", "doubled", "stale", "missing", "zeros", "commonest", "padded", *OF_NEW_VALUES)
ONLY_FALLS_MATTER = ("share",)
LEAST_RATIO = {"rows": 1.4, "magnitude": 2.0}
LEAST_SHARE = {"repeats": 0.03, "doubled": 0.5, "stale": 0.5, "commonest": 0.35, "negatives": 0.5, "surge": 0.15}
LEAST_OTHER_SHARE = 0.04
LEAST_OF_A_PERIOD = 0.7
LEAST_RATIO_IN_A_SEGMENT, LEAST_SHARE_IN_A_SEGMENT = 3, 0.5
STRAYS, FREE_TEXT_STRAYS = 1.5, 3.5
MOSTLY_NEW = 0.6
FEWEST_FIGURES, FEWEST_AMOUNTS = 4, 20


class Key(NamedTuple):
    column: str
    """'' for the whole batch."""
    statistic: str
    segment: str = ""


class Queries(Message):
    figures: str
    labels: str


@dataclass(frozen=True)
class Series:
    """Arrays have a row for each batch and a column for each key. NaN is where a batch has no such figure."""

    keys: Sequence[Key]
    figures: Figures
    totals: Figures
    """How many values each figure is of."""
    days: Figures
    """When each batch is, in days since 1970."""
    labels: Mapping[str, list[int]]
    """The places of the batches that have each label of the calendar."""
    free_text: Collection[str]

    def among(self, statistics: Sequence[str]) -> NDArray[np.bool_]:
        return np.array([key.statistic in statistics for key in self.keys], dtype=bool)

    def only(self, are_wanted: Sequence[bool]) -> "Series":
        wanted = np.flatnonzero(are_wanted).tolist()
        keys = [self.keys[at] for at in wanted]
        return replace(self, keys=keys, figures=self.figures[:, wanted], totals=self.totals[:, wanted])

    @cached_property
    def typical(self) -> Figures:
        return np.asarray(np.nanmedian(self.figures, axis=0))

    @cached_property
    def usual_totals(self) -> Figures:
        """Counts are judged as for a large batch, where a feed has both kinds."""
        middle, large = np.nanquantile(self.totals, [0.5, 0.75], axis=0)
        return np.asarray(np.where(self.among(["rows", "share"]), large, middle))

    @cached_property
    def room(self) -> Figures:
        """By how much a band widens for a batch with few values."""
        return np.asarray(np.sqrt(np.fmax(1, self.usual_totals / self.totals)))

    @cached_property
    def least(self) -> Figures:
        """The smallest change that is worth holding a batch for, however steady the history."""
        period = max(float(np.nan_to_num(np.median(np.diff(self.days)))), 1 / 24)
        changes = zip(self.keys, self.typical, strict=True)
        return np.array([_least_change(key, typical, period) for key, typical in changes])

    @cached_property
    def few_values(self) -> Figures:
        """The change that a stray value or two make to a share, in a batch of the usual size."""
        strays = np.array([FREE_TEXT_STRAYS if key.column in self.free_text else STRAYS for key in self.keys])
        changes = list(map(_change_of_share, self.typical, strays / self.usual_totals))
        return np.where(self.among([*LEAST_RATIO, *OF_TIMES, "share"]), 0, changes)

    @property
    def floor(self) -> Figures:
        return np.asarray(np.maximum(self.least, self.few_values))


def _least_change(key: Key, typical: float, period: float) -> float:
    if key.statistic in OF_TIMES:
        return LEAST_OF_A_PERIOD * period
    if key.statistic in LEAST_RATIO:
        return math.log(LEAST_RATIO_IN_A_SEGMENT if key.segment else LEAST_RATIO[key.statistic])
    if key.statistic == "share":
        return typical - math.asin(math.sin(typical) / math.sqrt(LEAST_RATIO_IN_A_SEGMENT))
    share = LEAST_SHARE_IN_A_SEGMENT if key.segment else LEAST_SHARE.get(key.statistic, LEAST_OTHER_SHARE)
    return _change_of_share(typical, share)


def _change_of_share(typical: float, step: float) -> float:
    share = math.sin(typical) ** 2
    moved = min(share + step, 1) if share + step <= 1 or share < 0.5 else max(share - step, 0)
    return abs(math.asin(math.sqrt(moved)) - typical)


def statistics_of(column: Column, is_dated: bool) -> tuple[str, ...]:
    """A batch `is_dated` by its name or period."""
    if column.role == "event_time":
        return ("missing", "lag" if is_dated else "date")
    if column.role in TIMES:
        return ("missing",)
    own = () if column.role == "flag" else OF_NUMBERS if column.is_number else OF_TEXT
    return ("missing", *own, *(() if column.is_per_batch else ("commonest",)))


def series_of(history: History, columns: Sequence[Column], of_segments: Sequence[Key], queries: Queries) -> Series:
    # A few codes may well come in the same numbers twice.
    has_figures = any(each.role == "measure" and each.distinct >= FEWEST_AMOUNTS for each in columns)
    keys = [Key("", name) for name in OF_THE_BATCH if name != "stale" or has_figures]
    keys += [Key(each.name, name) for each in columns for name in statistics_of(each, history.is_dated)]
    keys += of_segments
    at_key: dict[tuple[str, ...], int] = {key: at for at, key in enumerate(keys)}
    at_batch = {name: at for at, name in enumerate(history.batches)}
    figures, totals = np.full((2, len(at_batch), len(keys)), np.nan)
    for batch, column, statistic, segment, figure, total in history.sandbox.rows(queries.figures):
        if batch in at_batch and (at := at_key.get((column, statistic, segment))) is not None:
            figures[at_batch[batch], at], totals[at_batch[batch], at] = figure, total
    days = np.full(len(at_batch), np.nan)
    labels: dict[str, list[int]] = {}
    for batch, day, label in history.sandbox.rows(queries.labels):
        if batch in at_batch:
            days[at_batch[batch]] = day
            labels.setdefault(label, []).append(at_batch[batch])

    useful = []
    for at, key in enumerate(keys):
        if key.statistic in OF_NEW_VALUES:
            # At first every value is new.
            figures[: settling(len(days)), at] = np.nan
        known = figures[:, at][~np.isnan(figures[:, at])]
        is_mostly_new = key.statistic in OF_NEW_VALUES and np.mean(np.sin(known) ** 2 > MOSTLY_NEW) > 0.5
        useful.append(len(known) >= FEWEST_FIGURES and not is_mostly_new)
    free_text = {column.name for column in columns if column.role == "text"}
    return Series(keys, figures, totals, days, labels, free_text).only(useful)


def settling(batches: int) -> int:
    """How many batches it takes to know which values are usual."""
    return min(batches // 3, 100)

"""How wide each statistic's band must be, for all of them together to keep within the budget."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from dbt_airlock.evidence.limits import choose_limits
from dbt_airlock.learn.forecast import Forecast
from dbt_airlock.learn.series import OF_NEW_VALUES, ONLY_FALLS_MATTER, ONLY_RISES_MATTER, Figures, Key, Series, settling

APART = 2.5
"""A figure is odd if its error is this many times that of every ordinary one."""
MOST_ODD = 0.1
COVER = 1.25
"""A band is at least this many times the greatest ordinary error."""
FAULTS_IN_A_SEGMENT = 2
SHARE_OF_BUDGET = 0.5
LEAST_STRETCH, MOST_STRETCH = 1.25, 1.5
"""The future is less like the history than one part of the history is like another."""
CALM = {"magnitude": math.log(1.5), "missing": 0.1}
"""A level that moved less than this in the whole history may later go only half as much further."""
LONGEST_PAUSE = 300
"""In days. A batch with no date of its own may come so much later than the one before."""


@dataclass(frozen=True)
class Band:
    key: Key
    usual: float | None
    """None if it may not be written. The level then starts at the first figure in the table."""
    below: float | None
    above: float
    enough: float
    pace: float
    lowest: float | None
    highest: float | None
    settled: int
    swings: dict[str, float]


@dataclass(frozen=True)
class Widths:
    forecast: Forecast
    budget: float
    most_odd: float = MOST_ODD

    @property
    def series(self) -> Series:
        return self.forecast.series

    @cached_property
    def errors(self) -> Figures:
        """Those in a direction that matters."""
        errors, among = self.forecast.errors, self.series.among
        is_harmless = (among(ONLY_RISES_MATTER) & (errors < 0)) | (among(ONLY_FALLS_MATTER) & (errors > 0))
        return np.where(is_harmless | (among(["date"]) & (errors > 0) & (errors < LONGEST_PAUSE)), 0, errors)

    @cached_property
    def least(self) -> Figures:
        """For each batch and statistic, the smallest error that could be held."""
        return np.maximum(self.series.least / self.series.room, self.series.few_values)

    @cached_property
    def odd(self) -> NDArray[np.bool_]:
        """Figures that stand far apart from all the others of their statistic, and so must not widen its band."""
        sizes = np.nan_to_num(abs(self.errors))
        ranked = -np.sort(-sizes, axis=0)[: math.ceil(self.most_odd * len(sizes)) + 1]
        is_gap = (ranked[:-1] > APART * ranked[1:]) & (ranked[:-1] > 1.25 * self.least.max(axis=0))
        return np.asarray(sizes >= np.where(is_gap, ranked[:-1], np.inf).min(axis=0, initial=np.inf))

    @property
    def odd_places(self) -> set[int]:
        return set(np.flatnonzero(self.odd.any(axis=1)).tolist())

    def _units(self, unseen: Sequence[int] = ()) -> tuple[Figures, Figures]:
        """The widths below and above, once the few worst batches that the budget can pay for are set aside."""
        errors = np.where(self.odd, np.nan, self.errors)
        errors[list(unseen)] = np.nan
        excess = self._excess(errors, *self._spreads(errors))
        affordable = int(SHARE_OF_BUDGET * self.budget * (len(errors) - len(unseen)))
        worst = np.argsort(-excess.max(axis=1), kind="stable")[:affordable]
        errors[worst] = np.where(excess[worst] > 1, np.nan, errors[worst])
        (below, above), rest = self._spreads(errors), np.nan_to_num(errors)
        fall, rise = np.maximum([-rest.min(axis=0), rest.max(axis=0)], self._shared(rest))
        return np.maximum(below, COVER * fall), np.maximum(above, COVER * rise)

    def _shared(self, errors: Figures) -> Figures:
        """What a figure did in some segment, it may do in another. The worst batches may have been faulty."""
        shared, weights = np.zeros(len(self.series.keys)), np.sqrt(self.series.usual_totals)
        for name in {key[:2] for key in self.series.keys if key.segment and key.column}:
            alike = np.array([key[:2] == name for key in self.series.keys])
            by_batch = np.sort((abs(errors[:, alike]) * weights[alike]).max(axis=1))
            shared[alike] = by_batch[-1 - FAULTS_IN_A_SEGMENT] / weights[alike]
        return shared

    def _excess(self, errors: Figures, below: Figures, above: Figures) -> Figures:
        """How many times its width each error is."""
        return np.where(abs(errors) > self.least, abs(errors) / np.where(errors > 0, above, below), 0)

    def _spreads(self, errors: Figures) -> tuple[Figures, Figures]:
        """The widths that would do if errors were normal, with an equal share of the budget for each statistic."""
        normal = NormalDist().inv_cdf(1 - self.budget / len(self.series.keys))
        counts = np.maximum((~np.isnan(errors)).sum(axis=0), 1)
        # Student's correction, since a spread from few batches may be too small.
        times = normal * (1 + (normal**2 + 1) / (4 * counts))
        below, above = (np.sqrt(2 * np.nansum(np.maximum(sign * errors, 0) ** 2, axis=0) / counts) for sign in (-1, 1))
        # A segment's share may swing widely, but for it to vanish takes the chance that all its rows miss.
        most = np.where(self.series.among(["share"]), 2 / np.sqrt(self.series.usual_totals), np.inf)
        return np.minimum(most, times * np.maximum(below, above / 2)), times * np.maximum(above, below / 2)

    def needs(self, parts: Sequence[Sequence[int]]) -> Figures:
        """For each batch and statistic, how far a band from the other parts would have to be stretched."""
        needs = np.zeros_like(self.errors)
        for part in map(list, parts):
            needs[part] = self._excess(self.errors, *self._units(unseen=part))[part]
        return needs

    def stretch(self, parts: Sequence[Sequence[int]], taken: Collection[int]) -> tuple[float, set[int]]:
        """By how much to widen all bands, and the batches that are held even so. Row rules hold `taken`."""
        scores = self.needs(parts).max(axis=1)
        always = {*taken, *np.flatnonzero(scores > MOST_STRETCH).tolist()}
        rest = {place: 0 if place in always else float(scores[place]) for part in parts for place in part}
        choice = choose_limits({"stretch": rest}, {"stretch": LEAST_STRETCH}, always, parts, self.budget)
        return min(choice.limits["stretch"], MOST_STRETCH), always | {place for _, place in choice.over}

    def bands(self, stretch: float) -> Iterator[Band]:
        series, forecast, odd = self.series, self.forecast, self.odd
        noise = np.maximum(series.few_values, stretch * np.array(self._units()))
        below, above = np.maximum(series.least, noise)
        # Fewer values make more noise, which matters only once it outgrows the least change.
        enough = series.usual_totals * np.minimum(1, noise.max(axis=0) / series.least) ** 2
        enough = np.where(
            [key.statistic != "share" and bool(key.segment) for key in series.keys], series.usual_totals, enough
        )
        for at, key in enumerate(series.keys):
            levels = forecast.levels[~odd[:, at], at]
            lowest, highest = _leash(key.statistic, levels)
            only_rises, only_falls = key.statistic in ONLY_RISES_MATTER, key.statistic in ONLY_FALLS_MATTER
            yield Band(
                key,
                usual=levels[-1],
                below=None if only_rises else below[at],
                above=math.pi if only_falls else max(above[at], LONGEST_PAUSE * (key.statistic == "date")),
                enough=enough[at] * (math.exp(levels[-1]) if key.statistic == "rows" else 1),
                pace=forecast.paces[at],
                lowest=forecast.lowest[at] if only_rises else lowest,
                highest=forecast.highest[at] if only_falls else highest,
                settled=settling(len(series.days)) if key.statistic in OF_NEW_VALUES else 0,
                swings=forecast.swings[at],
            )


def _leash(statistic: str, levels: Figures) -> tuple[float | None, float | None]:
    """How far a level may follow, so that slow drift is held in the end."""
    if np.ptp(levels) >= CALM.get(statistic, 0):
        return None, None
    return levels.min() - CALM[statistic] / 2, levels.max() + CALM[statistic] / 2

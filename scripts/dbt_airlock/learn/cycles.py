"""Finding each statistic's rhythms: what the hour, the weekday, the month and the day of the month add to it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dbt_airlock.learn.series import OF_NEW_VALUES, Figures, Series

CYCLES = {"hour": (1, 3), "weekend hour": (7, 1.9), "weekday": (7, 3), "month": (365, 1.9)}
"""The days in each cycle, and how often the history must cover it. Any other label is a day of the month."""
NAMES = {"hour": "daily", "weekend hour": "weekly", "weekday": "weekly", "month": "yearly"}
DAYS_AROUND_A_DAY = 7
WORTH_A_CYCLE = 1.1
"""How many times smaller a cycle must make the steps from batch to batch."""
FEWEST_LEAPS = 3
"""Or how many leaps it must explain. One odd batch makes two."""
MOST_CYCLES = 5


@dataclass(frozen=True)
class Cycle:
    places: Mapping[str, list[int]]
    """The batches that have each of its labels."""
    window: int
    """How many batches it takes."""
    is_one_day: bool


@dataclass(frozen=True)
class Swings:
    by_label: list[dict[str, float]]
    """For each of the series' keys."""
    by_batch: Figures


def name_of_cycle(label: str) -> str:
    return NAMES.get(label.rpartition(" ")[0], "monthly")


def swings_of(series: Series) -> Swings:
    """Each statistic takes the cycle that explains the most of it, and then the next for what is left."""
    found = Swings([{} for _ in series.keys], np.zeros_like(series.figures))
    cycles, open_ones = list(_cycles(series)), np.flatnonzero(~series.among(OF_NEW_VALUES))
    for _ in range(MOST_CYCLES if cycles else 0):
        plain, room = (series.figures - found.by_batch)[:, open_ones], series.room[:, open_ones]
        fits, floor = [_fit(cycle, plain) for cycle in cycles], series.floor[open_ones]
        gains = np.array([_gain(cycle, plain, fit, room, floor) for cycle, fit in zip(cycles, fits, strict=True)])
        for nth in np.flatnonzero(gains.max(axis=0) > 0):
            best, at = int(gains[:, nth].argmax()), open_ones[nth]
            for label, swing in fits[best].items():
                found.by_label[at][label] = found.by_label[at].get(label, 0) + float(swing[nth])
                found.by_batch[cycles[best].places[label], at] += swing[nth]
        if not len(open_ones := open_ones[gains.max(axis=0) > 0]):
            break
    return found


def _cycles(series: Series) -> Iterator[Cycle]:
    """Those that the history shows often enough."""
    days, count = series.days, len(series.days)
    if np.isnan(days).any():
        return
    by_kind: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for label, places in series.labels.items():
        kind = label.rpartition(" ")[0]
        by_kind[kind if kind in CYCLES else label][label] = places
    span = np.ptp(days) * count / (count - 1) + 1e-6
    for kind, labels in by_kind.items():
        length, times = CYCLES.get(kind, (DAYS_AROUND_A_DAY, 0))
        window, labelled = round(count * length / span), [place for places in labels.values() for place in places]
        comes_again = len(labelled) >= 2 * len(labels) and np.ptp(days[labelled]) >= 1
        tells_apart = len(labels) > 1 or len(labelled) < count
        if span >= times * length and 3 <= window <= count and comes_again and tells_apart:
            yield Cycle(labels, window, is_one_day=kind not in CYCLES)


def _fit(cycle: Cycle, plain: Figures) -> dict[str, Figures]:
    """Twice, since at first the swings themselves raise the mean around them."""
    swings: dict[str, Figures] = {}
    for _ in range(2):
        around = plain - _running_mean(_without(cycle, swings, plain), cycle.window)
        swings = {label: np.nan_to_num(_median(around[places])) for label, places in cycle.places.items()}
    return swings


def _without(cycle: Cycle, swings: Mapping[str, Figures], plain: Figures) -> Figures:
    rest = plain.copy()
    for label, swing in swings.items():
        rest[cycle.places[label]] -= swing
    return rest


def _gain(cycle: Cycle, plain: Figures, swings: Mapping[str, Figures], room: Figures, floor: Figures) -> Figures:
    """How many times smaller the steps become; 0 where the cycle is not worth having."""
    before, after = (abs(np.diff(each, axis=0)) / room[1:] for each in (plain, _without(cycle, swings, plain)))
    leap = np.fmax(floor, 4 * _median(before))
    sizes: Sequence[Figures] = [np.nanmean(np.minimum(steps, 2 * leap) ** 2, axis=0) for steps in (before, after)]
    # Swings were fitted to these very batches, and will suit new ones less well.
    optimism = (len(plain) + len(swings)) / (len(plain) - len(swings))
    gain = np.sqrt(np.nan_to_num((sizes[0] + 1e-12) / (optimism * sizes[1] + 1e-12)))
    explains_leaps = (before > leap).sum(axis=0) - (after > leap).sum(axis=0) >= FEWEST_LEAPS
    is_smoother = (gain > WORTH_A_CYCLE) & (not cycle.is_one_day)
    matters = np.ptp([*swings.values(), np.zeros_like(floor)], axis=0) > floor / 5
    return np.where(matters & (is_smoother | (explains_leaps & (gain > 1))), gain, 0)


def _median(values: Figures) -> Figures:
    """Of each column, without NaN. numpy's own is a hundred times slower for short columns."""
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    middles = np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]).clip(0, len(values) - 1), axis=0)
    return np.asarray(middles.mean(axis=0))


def _running_mean(figures: Figures, window: int) -> Figures:
    """Near the ends the window moves inward, so that it always takes in a whole cycle."""
    starts = np.clip(np.arange(len(figures)) - window // 2, 0, len(figures) - window)
    sums, counts = (np.nancumsum(np.pad(each, ((1, 0), (0, 0))), axis=0) for each in (figures, ~np.isnan(figures)))
    return np.asarray((sums[starts + window] - sums[starts]) / (counts[starts + window] - counts[starts]))

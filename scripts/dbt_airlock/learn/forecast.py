"""Choosing for each statistic the cycle and the pace with which it is best foreseen from the batches before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbt_airlock import sql
from dbt_airlock.learn.series import OF_NEW_VALUES, ONLY_RISES_MATTER, Figures, Series

PACES = (0.25, 0.5, 1.0)
WORTH_A_CYCLE = 1.1
"""How many times smaller a cycle must make the error."""
CYCLES = {"weekday": (7, 3), "month": (365, 1.9)}
"""The days in each cycle, and how often the history must cover it."""


@dataclass(frozen=True)
class Forecast:
    """Each part has a column or an entry for each of the series' keys."""

    errors: Figures
    """For each batch, as for one of the usual size."""
    levels: Figures
    paces: Figures
    lowest: Figures
    swings: list[dict[str, float]]
    """By the label of a weekday or a month."""


def forecast(series: Series, levels_query: str) -> Forecast:
    is_fixed, only_rises, room = series.among(OF_NEW_VALUES), series.among(ONLY_RISES_MATTER), series.room
    # A share that was low for a while must not make its return look like a rise.
    lowest = np.where(only_rises, np.nanquantile(series.figures, 0.1, axis=0), np.nan)
    steps = np.nanquantile(abs(np.diff(series.figures, axis=0)), 0.75, axis=0)
    reach = np.fmax(np.maximum(series.least, series.few_values), 5 * steps)
    band = {"up": reach * room, "down": np.where(only_rises, np.nan, reach * room), "lowest": lowest}

    count = len(series.keys)
    best = Forecast(np.zeros_like(room), np.zeros_like(room), np.zeros(count), lowest, [{} for _ in series.keys])
    least_loss = np.full(count, np.inf)
    for labels, swings in _cycles(series):
        plain = series.figures - np.array([swings[label] for label in labels]) if swings else series.figures
        start = np.where(is_fixed, series.typical, [np.median(each[~np.isnan(each)][:5]) for each in plain.T])
        # Swings were fitted to these very batches, and will suit new ones less well.
        optimism = np.sqrt((len(plain) + len(swings)) / (len(plain) - len(swings)))
        for pace in PACES:
            paces = np.where(is_fixed, 0, pace)
            levels = _follow(levels_query, {"x": plain, "usual": np.fmax(start, lowest), "pace": paces, **band})
            errors = optimism * (plain - levels[:-1]) / room
            loss = np.sqrt(np.nanmean(np.minimum(abs(errors), reach) ** 2, axis=0)) * (WORTH_A_CYCLE if swings else 1)
            for at in np.flatnonzero((loss < least_loss - 1e-9) & ~(is_fixed & bool(swings))):
                least_loss[at], best.paces[at] = loss[at], paces[at]
                best.errors[:, at], best.levels[:, at] = errors[:, at], levels[1:, at]
                best.swings[at] = {label: float(swing[at]) for label, swing in swings.items()}
    return best


def _cycles(series: Series) -> Iterator[tuple[list[str], dict[str, Figures]]]:
    """No cycle, and those that the history shows often enough: each batch's label, and each label's swing."""
    yield [], {}
    days = series.days
    if np.isnan(days).any():
        return
    dates = days.astype("datetime64[D]").tolist()
    labelled = {
        "weekday": [f"weekday {date.isoweekday()}" for date in dates],
        "month": [f"month {date.month:02}" for date in dates],
    }
    span = days.max() - days.min() + 1
    for name, (length, times) in CYCLES.items():
        labels, batches_in_one = np.array(labelled[name]), round(len(days) * length / span)
        if span >= times * length and batches_in_one >= 3 and 1 < len(set(labelled[name])) <= len(days) / 2:
            around = series.figures - _running_mean(series.figures, batches_in_one)
            swings = {label: np.nanmedian(around[labels == label], axis=0) for label in sorted(set(labelled[name]))}
            yield labelled[name], {label: np.nan_to_num(swing) for label, swing in swings.items()}


def _running_mean(figures: Figures, window: int) -> Figures:
    """Near the ends the window moves inward, so that it always takes in a whole cycle."""
    starts = np.clip(np.arange(len(figures)) - window // 2, 0, len(figures) - window)
    return np.array([np.nanmean(figures[start : start + window], axis=0) for start in starts])


def _follow(query: str, steps: Mapping[str, Figures]) -> Figures:
    """The level before each batch and after the last, by the query of `as_usual`. Every leap is taken as accepted.

    `steps` has its columns, each by batch and series, or by series alone.
    """
    batches, count = steps["x"].shape
    shape = (batches + 1, count)
    nth, series = np.indices(shape)
    columns: dict[str, Any] = {"nth": nth + 1, "series": series, "is_accepted": 1, "is_released": 0, "highest": np.nan}
    for name, values in steps.items():
        columns[name] = np.vstack([values, np.full(count, np.nan)]) if values.ndim == 2 else values
    with sql.connect() as connection:
        # DuckDB reads numpy's NaN as null.
        connection.register("given", {name: np.broadcast_to(each, shape).flatten() for name, each in columns.items()})
        connection.execute("create table steps as from given")
        centres = connection.execute(f"select centre from ({query}) order by nth, series").fetchnumpy()["centre"]
    return np.asarray(centres, dtype=np.float64).reshape(shape)

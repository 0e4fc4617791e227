"""Choosing for each statistic the pace with which it is best foreseen from the batches before."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dbt_airlock import sql
from dbt_airlock.learn.cycles import swings_of
from dbt_airlock.learn.series import OF_NEW_VALUES, ONLY_FALLS_MATTER, ONLY_RISES_MATTER, Figures, Series

PACES = (0.25, 0.5, 1.0)


@dataclass(frozen=True)
class Forecast:
    """Each part has a column or an entry for each of the series' keys."""

    series: Series
    errors: Figures
    """For each batch, as for one of the usual size."""
    levels: Figures
    paces: Figures
    lowest: Figures
    highest: Figures
    swings: list[dict[str, float]]
    """By label."""


def forecast(series: Series, levels_query: str) -> Forecast:
    swings = swings_of(series)
    # A count that is expected to be smaller is noisier.
    series = replace(series, totals=np.where(series.among(["rows"]), np.exp(swings.by_batch), series.totals))
    plain, room = series.figures - swings.by_batch, series.room
    is_fixed, only_rises, only_falls = map(series.among, (OF_NEW_VALUES, ONLY_RISES_MATTER, ONLY_FALLS_MATTER))
    # A share that was low for a while must not make its return look like a rise, nor the other way round.
    low, high = np.nanquantile(plain, [0.1, 0.9], axis=0)
    lowest, highest = np.where(only_rises, low, np.nan), np.where(only_falls, high, np.nan)
    reach = np.fmax(series.floor, 5 * np.nanquantile(abs(np.diff(series.figures, axis=0)), 0.75, axis=0))
    start = np.where(is_fixed, series.typical, [np.median(each[~np.isnan(each)][:5]) for each in plain.T])
    steps = {"x": plain, "usual": np.fmin(np.fmax(start, lowest), highest), "lowest": lowest, "highest": highest}
    steps |= {"up": reach * room, "down": np.where(only_rises, np.nan, reach * room)}

    paces = np.array([np.where(is_fixed, 0, pace) for pace in PACES])
    for_each_pace = {name: np.tile(values, len(PACES)) for name, values in steps.items()} | {"pace": paces.flatten()}
    levels = np.array(np.split(_follow(levels_query, for_each_pace), len(PACES), axis=1))
    # Swings were fitted to these very batches, and will suit new ones less well.
    fitted = np.minimum(list(map(len, swings.by_label)), len(plain) / 2)
    errors = np.sqrt((len(plain) + fitted) / (len(plain) - fitted)) * (plain - levels[:, :-1]) / room
    best = np.nanmean(np.minimum(abs(errors), reach) ** 2, axis=1).round(12).argmin(axis=0)
    every = np.arange(len(best))
    return Forecast(
        series,
        errors[best, :, every].T,
        levels[best, 1:, every].T,
        paces[best, every],
        lowest,
        highest,
        swings.by_label,
    )


def _follow(query: str, steps: Mapping[str, Figures]) -> Figures:
    """The level before each batch and after the last, by the query of `as_usual`. Every leap is taken as accepted.

    `steps` has its columns, each by batch and series, or by series alone.
    """
    batches, count = steps["x"].shape
    shape = (batches + 1, count)
    nth, series = np.indices(shape)
    columns: dict[str, Any] = {"nth": nth + 1, "series": series, "is_accepted": 1, "is_released": 0}
    for name, values in steps.items():
        columns[name] = np.vstack([values, np.full(count, np.nan)]) if values.ndim == 2 else values
    with sql.connect() as connection:
        # DuckDB reads numpy's NaN as null.
        connection.register("given", {name: np.broadcast_to(each, shape).flatten() for name, each in columns.items()})
        connection.execute("create table steps as from given")
        centres = connection.execute(f"select centre from ({query}) order by nth, series").fetchnumpy()["centre"]
    return np.asarray(centres, dtype=np.float64).reshape(shape)

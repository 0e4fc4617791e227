"""From a history to bands and row rules, and how often they hold batches that they were not fitted to."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dbt_airlock.evidence.limits import FOLDS
from dbt_airlock.learn.arithmetic import arithmetic_candidates
from dbt_airlock.learn.bands import MOST_STRETCH, Band, Widths
from dbt_airlock.learn.candidate import Candidate, Search
from dbt_airlock.learn.cells import cell_candidates
from dbt_airlock.learn.choice import choose
from dbt_airlock.learn.forecast import forecast
from dbt_airlock.learn.history import History, own_rules_on
from dbt_airlock.learn.keys import key_candidates
from dbt_airlock.learn.roles import Column, columns_of, time_column
from dbt_airlock.learn.rules import is_covered
from dbt_airlock.learn.series import series_of
from dbt_airlock.terminal import progress


@dataclass(frozen=True)
class Fitted:
    columns: Sequence[Column]
    time: str | None
    bands: Sequence[Band]
    kept: Sequence[Candidate]
    alarms: int
    held_out: int

    @property
    def roles(self) -> dict[str, str]:
        return _roles(self.columns)


def _roles(columns: Sequence[Column]) -> dict[str, str]:
    return {column.name: column.role for column in columns}


def fit(history: History, budget: float) -> Fitted:
    progress(f"Measuring {len(history.batches)} batches of {history.node.name}")
    columns = columns_of(history)
    time = time_column(history, columns)
    query = history.sandbox.ask("_statistics_query", history.node.id, _roles(columns), time, answer=str)

    # numpy warns of each statistic that some stretch of batches lacks.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        series = series_of(history, columns, query)
        widths = Widths(series, forecast(series, history.facts.levels), budget)
        odd = widths.odd_places
        parts = _held_out_parts(len(history.batches), odd)

        progress("Looking for row rules")
        search = Search(history, columns, odd)
        own_rules = own_rules_on(history.sandbox, history.node)
        found = [*cell_candidates(search), *key_candidates(search), *arithmetic_candidates(search)]
        kept = choose([candidate for candidate in found if not is_covered(candidate, own_rules)], parts, odd, budget)

        choice = widths.stretch(parts, kept.alarms)
        bands = list(widths.bands(min(choice.limits["stretch"], MOST_STRETCH)))
    closed = {(candidate.columns[0], "unseen") for candidate in kept.candidates if not candidate.rule}
    bands = [_closed(band) if (band.column, band.statistic) in closed else band for band in bands]
    return Fitted(columns, time, bands, kept.candidates, choice.alarms, sum(map(len, parts)))


def _held_out_parts(count: int, odd: set[int]) -> list[list[int]]:
    """Unbroken stretches, since the future is one. The first is left out: a feed's start is seldom like the rest."""
    parts = [range(count * part // FOLDS, count * (part + 1) // FOLDS) for part in range(1, FOLDS)]
    return [places for part in parts if (places := [place for place in part if place not in odd])]


def _closed(band: Band) -> Band:
    return replace(band, usual=0, above=0, lowest=0)

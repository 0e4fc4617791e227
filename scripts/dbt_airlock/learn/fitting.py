"""From a history to bands and row rules, and how often they hold batches that they were not fitted to."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from dbt_airlock.evidence.limits import FOLDS
from dbt_airlock.learn.arithmetic import arithmetic_candidates
from dbt_airlock.learn.bands import Band, Widths
from dbt_airlock.learn.candidate import Candidate, Search
from dbt_airlock.learn.cells import cell_candidates
from dbt_airlock.learn.choice import choose, to_warn_of, with_room_for_a_stray
from dbt_airlock.learn.forecast import forecast
from dbt_airlock.learn.history import BANDS, History, own_rules_on
from dbt_airlock.learn.keys import Fixers, fixers_of, key_candidates
from dbt_airlock.learn.outliers import outlier_candidates
from dbt_airlock.learn.roles import Column, columns_of
from dbt_airlock.learn.rules import is_covered
from dbt_airlock.learn.segments import Segment, keys_of, segment_bands, segments_of
from dbt_airlock.learn.series import Queries, series_of
from dbt_airlock.learn.strays import Strays, stray_candidate, strays_of
from dbt_airlock.terminal import progress
from dbt_airlock.words import counted


@dataclass(frozen=True)
class Fitted:
    columns: Sequence[Column]
    warnings: Sequence[Candidate] = ()
    # A short history gives none of the rest.
    kept: Sequence[Candidate] = ()
    time: str | None = None
    segments: Sequence[Segment] = ()
    bands: Sequence[Band] = ()
    held_out: int = 0
    alarms: Collection[int] = ()
    """The places of the held-out batches that would be held."""
    odd: Collection[int] = ()
    """Those of them that are odd."""

    @property
    def roles(self) -> dict[str, str]:
        return {column.name: column.role for column in self.columns}


def fit(history: History, budget: float) -> Fitted:
    progress(f"Measuring {counted(len(history.batches), 'batch')} of {history.node.name}")
    columns = columns_of(history)
    fixers = fixers_of(history, columns)
    strays = strays_of(history, columns, fixers)
    if history.is_short:
        found = _candidates(Search(history, columns, ()), fixers)
        return Fitted(columns, [*stray_candidate(history, strays, [], []), *to_warn_of(history, found, [], [])])
    # numpy warns of each statistic that some stretch of batches lacks.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return _fit_batches(history, columns, fixers, strays, budget)


def _fit_batches(history: History, columns: Sequence[Column], fixers: Fixers, strays: Strays, budget: float) -> Fitted:
    time = None if history.is_dated else next((each.name for each in columns if each.role == "event_time"), None)
    fitted = Fitted(columns, time=time, segments=segments_of(history, columns, _stated_segments(history)))
    listed = [[segment.column, segment.label] for segment in fitted.segments]
    queries = history.sandbox.ask("_statistics_queries", history.node.id, fitted.roles, time, listed, answer=Queries)
    series = series_of(history, columns, keys_of(fitted.segments, columns, history.rows), queries)
    whole, of_segments = (series.only([bool(key.segment) == wanted for key in series.keys]) for wanted in (False, True))

    widths = Widths(forecast(whole, history.facts.levels), budget)
    odd, held_out = widths.odd_places, range(len(history.batches) // FOLDS, len(history.batches))
    parts = _held_out_parts(len(history.batches), odd)
    found = _candidates(Search(history, columns, odd), fixers)
    kept = choose(with_room_for_a_stray(history, found, strays.counts.total()), parts, odd, budget)
    stretch, alarms = widths.stretch(parts, kept.alarms)
    more_bands, more_alarms = segment_bands(of_segments, history.facts.levels, budget, parts, alarms)

    closed = {(candidate.columns[0], "unseen", "") for candidate in kept.candidates if not candidate.rule}
    of_strays = stray_candidate(history, strays, kept.candidates, kept.weak)
    return replace(
        fitted,
        warnings=[*of_strays, *to_warn_of(history, found, kept.candidates, kept.weak)],
        kept=kept.candidates,
        bands=[_closed(band) if band.key in closed else band for band in widths.bands(stretch)] + more_bands,
        held_out=len(held_out),
        alarms=alarms | more_alarms | odd.intersection(held_out),
        odd=odd.intersection(held_out),
    )


def _candidates(search: Search, fixers: Fixers) -> list[Candidate]:
    progress("Looking for row rules")
    own_rules = own_rules_on(search.history.sandbox, search.history.node)
    found = [*cell_candidates(search), *key_candidates(search, fixers), *arithmetic_candidates(search)]
    found += outlier_candidates(search.history, search.columns)
    return [candidate for candidate in found if not is_covered(candidate, own_rules)]


def _stated_segments(history: History) -> set[str]:
    """They stay when the rule is written again, so that a user can add one."""
    rules = [rule for rule in history.sandbox.plan.rules_on(history.node) if rule.generic == BANDS]
    return {str(name) for rule in rules for name in rule.written.get("segments") or []}


def _held_out_parts(count: int, odd: set[int]) -> list[list[int]]:
    """Unbroken stretches, since the future is one. The first is left out: a feed's start is seldom like the rest."""
    parts = [range(count * part // FOLDS, count * (part + 1) // FOLDS) for part in range(1, FOLDS)]
    return [places for part in parts if (places := [place for place in part if place not in odd])]


def _closed(band: Band) -> Band:
    return replace(band, usual=0, above=0, lowest=0)

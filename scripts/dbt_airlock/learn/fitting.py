"""From a history to bands and row rules, and how often they hold batches that they were not fitted to."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace

from pydantic import TypeAdapter

from dbt_airlock.evidence.limits import FOLDS
from dbt_airlock.learn.arithmetic import arithmetic_candidates
from dbt_airlock.learn.bands import Band, Widths
from dbt_airlock.learn.candidate import Candidate, Search
from dbt_airlock.learn.cells import cell_candidates
from dbt_airlock.learn.choice import Kept, choose, to_warn_of, with_room_for_a_stray
from dbt_airlock.learn.forecast import forecast
from dbt_airlock.learn.history import History, own_rules_on
from dbt_airlock.learn.keys import fixers_of, key_candidates
from dbt_airlock.learn.roles import Column, columns_of
from dbt_airlock.learn.rules import is_covered
from dbt_airlock.learn.segments import Segment, keys_of, segment_bands, segments_of
from dbt_airlock.learn.series import Queries, series_of
from dbt_airlock.learn.strays import outlier_candidates, stray_candidate, strays_among, wanted_of
from dbt_airlock.terminal import progress
from dbt_airlock.words import counted


@dataclass(frozen=True)
class Fitted:
    columns: Sequence[Column]
    warnings: Sequence[Candidate]
    # A short history gives none of the rest.
    kept: Sequence[Candidate] = ()
    time: str | None = None
    segments: Sequence[Segment] = ()
    bands: Sequence[Band] = ()
    alarms: Collection[int] = ()
    """The places of the held-out batches that would be held, with the odd ones."""
    odd: Collection[int] = ()
    held_out: int = 0
    roles: dict[str, str] = field(default_factory=dict)


def fit(history: History, budget: float) -> Fitted:
    progress(f"Measuring {counted(len(history.batches), 'batch')} of {history.node.name}")
    columns = columns_of(history)
    roles, fixers = {column.name: column.role for column in columns}, fixers_of(history, columns)
    wanted, time, segments = wanted_of(history, columns, fixers), None, []
    questions: list[tuple[str, list[object]]] = [("_strays_query", [history.node.id, asdict(wanted)])]
    if not history.is_short:
        time = None if history.is_dated else next((each.name for each in columns if each.role == "event_time"), None)
        segments = segments_of(history, columns, _stated_segments(history))
        listed = [[segment.column, segment.label] for segment in segments]
        questions.append(("_statistics_queries", [history.node.id, roles, time, listed]))
    with history.sandbox.lent_to_dbt() as dbt:
        of_strays, *of_statistics = dbt.ask_all(questions, object)
    strays = strays_among(history, columns, wanted, str(of_strays))

    def candidates(odd: Collection[int]) -> list[Candidate]:
        progress("Looking for row rules")
        search, own_rules = Search(history, columns, odd), own_rules_on(history.sandbox, history.node)
        found = [*cell_candidates(search), *key_candidates(search, fixers), *arithmetic_candidates(search)]
        return [each for each in (*found, *outlier_candidates(history, columns)) if not is_covered(each, own_rules)]

    def warnings_beside(kept: Sequence[Candidate], weak: Sequence[Candidate]) -> list[Candidate]:
        return [*stray_candidate(history, strays, kept, weak), *to_warn_of(history, found, kept, weak)]

    if history.is_short:
        found = candidates(())
        return Fitted(columns, warnings_beside([], []), roles=roles)

    # numpy warns of each statistic that some stretch of batches lacks.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        queries = TypeAdapter(Queries).validate_python(of_statistics[0])
        series = series_of(history, columns, keys_of(segments, columns, history.rows), queries)
        is_whole = [not key.segment for key in series.keys]
        widths = Widths(forecast(series.only(is_whole), history.facts.levels), budget)
        odd, held_out = widths.odd_places, range(len(history.batches) // FOLDS, len(history.batches))
        parts = _held_out_parts(len(history.batches), odd)

        found = candidates(odd)
        kept: Kept = choose(with_room_for_a_stray(history, found, strays.counts.total()), parts, odd, budget)
        stretch, alarms = widths.stretch(parts, kept.alarms)
        of_segments, more = segment_bands(
            series.only([not each for each in is_whole]), history.facts.levels, budget, parts, alarms
        )
        closed = {(candidate.columns[0], "unseen", "") for candidate in kept.candidates if not candidate.rule}
        bands = [_closed(band) if band.key in closed else band for band in widths.bands(stretch)] + of_segments
    odd_ones = odd.intersection(held_out)
    warned = warnings_beside(kept.candidates, kept.weak)
    return Fitted(
        columns,
        warned,
        kept.candidates,
        time,
        segments,
        bands,
        alarms | more | odd_ones,
        odd_ones,
        len(held_out),
        roles,
    )


def _stated_segments(history: History) -> set[str]:
    """They stay when the rule is written again, so that a user can add one."""
    rules = [rule for rule in history.sandbox.plan.rules_on(history.node) if "usual" in rule.written]
    return {str(name) for rule in rules for name in rule.written.get("segments") or []}


def _held_out_parts(count: int, odd: set[int]) -> list[list[int]]:
    """Unbroken stretches, since the future is one. The first is left out: a feed's start is seldom like the rest."""
    parts = [range(count * part // FOLDS, count * (part + 1) // FOLDS) for part in range(1, FOLDS)]
    return [places for part in parts if (places := [place for place in part if place not in odd])]


def _closed(band: Band) -> Band:
    return replace(band, usual=0, above=0, lowest=0)

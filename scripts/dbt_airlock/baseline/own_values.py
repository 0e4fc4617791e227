"""Taking every row's own value out of a baseline's figures, by the policy of `personal`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dbt_airlock import personal
from dbt_airlock.errors import AirlockError

EPOCH = datetime(1970, 1, 1)
TIME_TYPES = ("date", "timestamp", "timestamptz")
LEAST_SHARE = 0.01
"""`distribution` tells no rarer category from the rest."""
OF_EVERY_COLUMN = ("type", "role", "bins", "special", "usual_difference")

Figures = list[tuple[str, str, str, str, Any]]
Summary = dict[tuple[str, str], Any]
"""The figures of one column in one season, by statistic and label."""


class Sharing(NamedTuple):
    """How many different values of a key go with a number or a category. A `key` of '' stands for the rows."""

    column: str
    number: float | None
    category: str | None
    key: str
    having: int
    every: int


@dataclass(frozen=True)
class Column:
    name: str
    is_time: bool
    is_listed: bool
    """A rule needs all of its categories."""
    shared: set[float | str | None]

    @property
    def readable(self) -> set[str]:
        """The categories that may stand in the file as they are."""
        labels = {label for label in self.shared if isinstance(label, str)}
        return labels if personal.may_be_written(self.name, [label[1:-1] for label in labels]) else set()


def without_own_values(figures: Figures, sharing: Sequence[Sharing]) -> Figures:
    summaries: dict[tuple[str, str], Summary] = defaultdict(dict)
    for season, name, statistic, label, value in figures:
        summaries[season, name][statistic, label] = value
    shared = _shared(sharing)
    # The very name of a season may be a row's value.
    seasons = {"", *(season for (season, _), summary in summaries.items() if _has_enough(summary))}
    kept: Figures = []
    for (season, name), summary in summaries.items():
        whole = summaries["", name]
        column = Column(name, whole.get(("type", "")) in TIME_TYPES, ("listed", "") in whole, shared[name])
        if column.is_listed and not season:
            _refuse_if_one_offs(name, summary)
        if season in seasons:
            safe = _with_safe_categories(column, _with_safe_numbers(column, summary), is_whole=not season)
            kept += [(season, name, statistic, label, value) for (statistic, label), value in safe.items()]
    return kept


def _shared(sharing: Sequence[Sharing]) -> Mapping[str, set[float | str | None]]:
    """By column."""
    counts: dict[tuple[str, float | str | None], dict[str, tuple[int, int]]] = defaultdict(dict)
    for each in sharing:
        counts[each.column, each.category or each.number][each.key] = each.having, each.every
    shared = defaultdict(set)
    for (name, value), by_key in counts.items():
        rows, _ = by_key.pop("")
        if personal.is_shared(rows, by_key.values()):
            shared[name].add(value)
    return shared


def _has_enough(summary: Summary) -> bool:
    return personal.is_shared(int(summary.get(("count", ""), 0)))


def _with_safe_numbers(column: Column, summary: Summary) -> Summary:
    if ("minimum", "") not in summary:
        return summary
    if not _has_enough(summary):  # even the mean of so few gives them away
        return {key: value for key, value in summary.items() if key[0] in OF_EVERY_COLUMN}
    safe = {key: value for key, value in summary.items() if key[0] != "next"}
    ends = [("minimum", ""), ("maximum", "")]
    for key, limit in zip(ends, _limits(column, *(summary[key] for key in ends)), strict=True):
        if summary[key] not in column.shared:
            safe[key] = limit
    for label, following in _all_of("next", summary):
        key = ("median", "") if label == "median" else ("edge", label)
        if summary[key] not in column.shared:
            safe[key] = _between(column, summary[key], following)
            if safe[key] != summary[key] and ("alone", label) in safe:
                safe["alone", label] = 0
    return safe


def _limits(column: Column, low: float, high: float) -> list[float]:
    if column.is_time:
        return list(map(_seconds, personal.time_limits(as_time(low), as_time(high))))
    return list(map(float, personal.number_limits(Decimal(str(low)), Decimal(str(high)))))


def _between(column: Column, own: float, following: float) -> float:
    if column.is_time:
        return _seconds(personal.time_between(as_time(own), as_time(following)))
    return float(personal.number_between(Decimal(str(own)), Decimal(str(following))))


def _with_safe_categories(column: Column, summary: Summary, is_whole: bool) -> Summary:
    """One that may not be read stands as a digest if a rule needs it, and otherwise counts among `other`."""
    safe, others = {key: value for key, value in summary.items() if key[0] != "category"}, []
    readable = column.readable
    for label, share in _all_of("category", summary):
        is_common = share >= LEAST_SHARE and personal.is_shared(round(share * int(summary["count", ""])))
        if is_common or (column.is_listed and is_whole):
            safe["category", label if label in readable else personal.digest(label)] = share
        else:
            others.append(share)
    return safe | ({("category", "other"): math.fsum(others)} if others else {})


def _refuse_if_one_offs(name: str, summary: Summary) -> None:
    """Even as digests, they would be a list of who is in the table."""
    present = int(summary.get(("count", ""), 0))
    rare = [share for _, share in _all_of("category", summary) if not personal.is_shared(round(share * present))]
    if math.fsum(rare) > 0.5 and len(rare) >= personal.FEWEST_SHARING:
        raise AirlockError(
            f"most rows have a value of {name} that fewer than {personal.FEWEST_SHARING} rows share, so a baseline may "
            "not list its values. Give known_categories only other `columns`, and use exists_in for this one."
        )


def _all_of(statistic: str, summary: Summary) -> Iterator[tuple[str, Any]]:
    return ((label, value) for (name, label), value in summary.items() if name == statistic)


def as_time(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def _seconds(time: datetime) -> float:
    return (time - EPOCH).total_seconds()

"""Each column's health, and its distribution beside the baseline's."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from dbt_airlock.baseline.freeze import EPOCH, TIME_TYPES
from dbt_airlock.pages import charts
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.profiles import Profile

MOST_CATEGORIES = 12
MANY_VALUES = 50


def column_cards(page: PageData) -> Iterator[dict[str, Any]]:
    """A failure counts against the column of that name, in whichever table it was found."""
    failures: Counter[str] = Counter()
    for names, count in page.charts.column_failures:
        failures.update(dict.fromkeys(names.lower().split(", "), count))
    judged = {
        name.lower() for rule in page.report.rules if rule.status in ("pass", "warn", "fail") for name in rule.columns
    }
    for profile in page.charts.profiles:
        cards = [
            {
                "name": name,
                "type": type_name,
                "health": "critical"
                if name.lower() in failures
                else "healthy"
                if name.lower() in judged
                else "unguarded",
                "failures": failures[name.lower()],
                **_drawing(profile, name),
            }
            for name, type_name in profile.types.items()
        ]
        yield {"table": profile.table, "cards": sorted(cards, key=lambda card: card["health"] != "critical")}


def _drawing(profile: Profile, name: str) -> dict[str, Markup | str | None]:
    is_time = profile.types[name] in TIME_TYPES
    if paired := [row[1:] for row in profile.paired if row[0] == name]:
        return {"chart": _with_baseline(paired, is_time), "caption": None}
    alone: list[Sequence[Any]] = [row[1:] for row in profile.alone if row[0] == name]
    if not alone:
        return {"chart": None, "caption": "No values to draw."}
    category, _, _, low, high, kinds = alone[0]
    if category is not None and kinds > MANY_VALUES:
        return {"chart": None, "caption": f"{kinds:,} different values."}
    if category is not None:
        caption = f"The {len(alone)} commonest of {kinds} values." if kinds > len(alone) else None
        return {"chart": charts.shares([row[0][1:-1] for row in alone], [row[2] for row in alone]), "caption": caption}
    shares, bars = {row[1]: row[2] for row in alone}, profile.bars if high > low else 1
    starts = [low + (high - low) * bar / bars for bar in range(bars)]
    if profile.types[name] == "integer" and high - low < bars:
        places = {
            value: min(int(bars * (value - low) / (high - low or 1)), bars - 1)
            for value in range(int(low), int(high) + 1)
        }
        return {
            "chart": charts.shares(list(map(str, places)), [shares.get(bar, 0) for bar in places.values()]),
            "caption": None,
        }
    labels = [f"≥ {_number(start, is_time)}" for start in starts]
    return {"chart": charts.shares(labels, [shares.get(bar, 0) for bar in range(bars)]), "caption": None}


def _with_baseline(bins: Sequence[Sequence[Any]], is_time: bool) -> Markup:
    if bins[0][0].startswith("bin "):
        top = max((edge for _, edge, _, _ in bins if edge is not None), default=None)
        split = {label.removesuffix(" alone") for label, *_ in bins if label.endswith(" alone")}
        bins = [row for row in bins if row[0] not in split or row[2] or row[3]]
        labels = [_bin_name(label, edge, top, label in split, is_time) for label, edge, _, _ in bins]
    else:
        bins = sorted(bins, key=lambda row: -max(row[2], row[3] or 0))[:MOST_CATEGORIES]
        labels = ["(other)" if label == "other" else label[1:-1] for label, *_ in bins]
    return charts.shares(labels, [row[3] or 0 for row in bins], [row[2] for row in bins])


def _bin_name(label: str, edge: float | None, top: float | None, is_split: bool, is_time: bool) -> str:
    if edge is None:
        return "all" if top is None else f"> {_number(top, is_time)}"
    sign = "=" if label.endswith(" alone") else "<" if is_split else "≤"
    return f"{sign} {_number(edge, is_time)}"


def _number(value: float, is_time: bool) -> str:
    if is_time:
        return str((EPOCH + datetime.timedelta(seconds=value)).date())
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

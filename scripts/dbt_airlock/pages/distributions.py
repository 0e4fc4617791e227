"""A column's values as bars, beside the baseline's if it has one, and what they show in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from dbt_airlock.baseline.own_values import TIME_TYPES
from dbt_airlock.pages.chart_labels import duration, number_labeller, rounded, share_words, time_labeller
from dbt_airlock.pages.profiles import OwnBar, PairedBin, Profile, Summary

MOST_CATEGORIES = 12
MANY_VALUES = 50
ALONE = " alone"
MOVES = {0.05: "Close to the baseline", 0.2: "Moved a little", 0.5: "Moved a good deal"}


@dataclass(frozen=True)
class Distribution:
    notes: list[str]
    labels: list[str] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    usual_shares: list[float] | None = None


def distribution(profile: Profile, name: str) -> Distribution:
    summary = next((each for each in profile.summaries if each.column == name), None)
    if summary is None and profile.rows:
        return Distribution(["Not drawn."])
    if summary is None or not summary.present:
        return Distribution(["It has no values to draw."])
    is_time = profile.types[name] in TIME_TYPES
    bins = [each for each in profile.paired if each.column == name]
    bars = [each for each in profile.alone if each.column == name]
    if bins and summary.median is None:
        drawn = _paired_categories(bins)
    elif bins:
        drawn = _paired_numbers(bins, summary, is_time)
    elif summary.median is None:
        drawn = _categories(bars, summary)
    else:
        drawn = _numbers(bars, summary, is_time)
    if missing := profile.rows - summary.present:
        drawn.notes.append(f"It has no value in {missing:,} of {profile.rows:,} rows.")
    return drawn


def _categories(bars: Sequence[OwnBar], summary: Summary) -> Distribution:
    if summary.kinds > MANY_VALUES:
        return Distribution([f"It has {summary.kinds:,} different values, too many to draw."])
    notes = [f"These are the {len(bars)} commonest of {summary.kinds} values."] if summary.kinds > len(bars) else []
    return Distribution(
        notes, [_category(bar.category or "") for bar in bars], [b.rows / summary.present for b in bars]
    )


def _category(label: str) -> str:
    """Users' text comes in brackets."""
    if label == "other":
        return "(rare or new)"
    if label.startswith("#"):  # a baseline's digest of a value that no row has now
        return "(gone)"
    return label[1:-1] if label[1:-1].strip() else "(blank)"


def _numbers(bars: Sequence[OwnBar], summary: Summary, is_time: bool) -> Distribution:
    starts, width = [bar.start or 0 for bar in bars], bars[0].width
    shares = [bar.rows / summary.present for bar in bars]
    if width is None and summary.kinds > len(bars):
        ends = [summary.least or 0, summary.most or 0]
        label = time_labeller(ends) if is_time else number_labeller(ends)
        return Distribution([f"Its values run from {label(ends[0])} to {label(ends[1])}."])
    if width is None:
        label = time_labeller(starts) if is_time else number_labeller(starts)
        return Distribution([], [label(start) for start in starts], shares)

    # A range with no values in it gets a bar too, so that a gap shows.
    places = [round(start / width - starts[0] / width) for start in starts]
    share_at = dict(zip(places, shares, strict=True))
    shares = [share_at.get(place, 0) for place in range(places[-1] + 1)]
    edges = [starts[0] + place * width for place in range(len(shares) + 1)]
    if is_time:
        label = time_labeller(edges)
        return Distribution([f"Each bar covers {duration(width)}."], [f"from {label(e)}" for e in edges[:-1]], shares)
    if summary.is_whole:
        least, most = summary.least or 0, summary.most or 0
        spans = [(max(round(low), least), min(round(high) - 1, most)) for low, high in pairwise(edges)]
        return Distribution([], [_whole_range(low, high) for low, high in spans], shares)
    # Sums of fractions leave a trace where there should be 0.
    edges = [0 if abs(edge) < width / 2 else edge for edge in edges]
    label = number_labeller(edges)
    return Distribution([], [f"{label(low)} to under {label(high)}" for low, high in pairwise(edges)], shares)


def _whole_range(low: float, high: float) -> str:
    return rounded(low) if low >= high else f"{rounded(low)} to {rounded(high)}"


def _paired_categories(bins: Sequence[PairedBin]) -> Distribution:
    notes = [_move(bins)]
    most = max(bins, key=lambda each: abs(each.share - each.usual_share))
    now, before = share_words(most.share), share_words(most.usual_share)
    if now != before:
        subject = "rare or new values" if most.label == "other" else f"“{_category(most.label)}”"
        notes.append(f"The share of {subject} is {now}, and was {before}.")
    shown = sorted(bins, key=lambda each: -max(each.usual_share, each.share))[:MOST_CATEGORIES]
    if len(shown) < len(bins):
        notes.append(f"Only the {len(shown)} commonest values are drawn.")
    return _beside_baseline(notes, [_category(each.label) for each in shown], shown)


def _paired_numbers(bins: Sequence[PairedBin], summary: Summary, is_time: bool) -> Distribution:
    notes, usual = [_move(bins)], bins[0].usual_median
    if usual is not None and summary.median is not None:
        label = time_labeller([usual, summary.median]) if is_time else rounded
        now, before = label(summary.median), label(usual)
        notes.append(f"Its middle value is {now}, " + ("as before." if now == before else f"and was {before}."))
    is_whole = summary.is_whole and not is_time and all((each.edge or 0.0).is_integer() for each in bins)
    named = zip(_bin_names(bins, is_time, is_whole), bins, strict=True)
    shown = [(name, each) for name, each in named if each.share or each.usual_share]
    return _beside_baseline(notes, [name for name, _ in shown], [each for _, each in shown])


def _bin_names(bins: Sequence[PairedBin], is_time: bool, is_whole: bool) -> list[str]:
    """A bin takes what is above the edge before it, up to its own. Its edge may be split off as a bin `alone`."""
    edges = [each.edge for each in bins if each.edge is not None]
    label = time_labeller(edges) if is_time else number_labeller(edges)
    split = {each.label.removesuffix(ALONE) for each in bins if each.label.endswith(ALONE)}
    names = []
    for low, each in zip([None, *(each.edge for each in bins)], bins, strict=False):
        high, is_split = each.edge, each.label in split
        if high is None:
            names.append("any value" if low is None else f"{'after' if is_time else 'over'} {label(low)}")
        elif each.label.endswith(ALONE):
            names.append(label(high))
        elif is_time:
            names.append(f"{'before' if is_split else 'until'} {label(high)}")
        elif low is None:
            names.append(f"{'under' if is_split else 'up to'} {label(high)}")
        elif is_whole:
            names.append(_whole_range(low + 1, high - 1 if is_split else high))
        else:
            names.append(f"{label(low)} to {'under ' if is_split else ''}{label(high)}")
    return names


def _beside_baseline(notes: list[str], labels: list[str], bins: Sequence[PairedBin]) -> Distribution:
    return Distribution(notes, labels, [each.share for each in bins], [each.usual_share for each in bins])


def moved_columns(profile: Profile) -> list[str]:
    """Those that are not close to the baseline, the furthest first, each with its share of shifted values."""
    names = dict.fromkeys(each.column for each in profile.paired)
    shifts = {name: _shifted([each for each in profile.paired if each.column == name]) for name in names}
    moved = sorted((name for name in names if shifts[name] >= min(MOVES)), key=lambda name: -shifts[name])
    return [f"{name} ({share_words(shifts[name])})" for name in moved]


def _shifted(bins: Sequence[PairedBin]) -> float:
    """The share of the values that would have to change bars for the two to match."""
    return round(sum(abs(each.share - each.usual_share) for each in bins) / 2, 9)


def _move(bins: Sequence[PairedBin]) -> str:
    moved = _shifted(bins)
    words = next((words for limit, words in MOVES.items() if moved < limit), "Moved far")
    return f"{words}: {share_words(moved)} of its values have shifted." if moved else "The same as the baseline."

"""Each statistic of `as_usual` over the last batches, with its usual band. There may be hundreds, so the page draws
them itself from these points."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from dbt_airlock.pages.chart_labels import rounded, share_words
from dbt_airlock.pages.profiles import Measured

BATCHES_SHOWN = 90
LEFT, RIGHT, TOP, BOTTOM = 52, 294, 8, 88
SIZES = ("rows", "magnitude")
TIMES = ("lag", "date")
LONGEST_NAME = 22
TITLES = {
    "rows": "number of rows",
    "repeats": "share of rows that repeat another",
    "doubled": "share of rows that come in pairs",
    "stale": "whether its figures are those of the batch before",
    "share": "share of the rows",
    "lag": "days from the start of its period to its middle time",
    "date": "its middle time",
    "missing": "share of rows with no value",
    "magnitude": "typical size of its values",
    "zeros": "share of its values that are 0",
    "negatives": "share of its values that are negative",
    "commonest": "share of its values that are the commonest one",
    "upper": "share of its values in upper case",
    "lower": "share of its values in lower case",
    "padded": "share of its values with a space at an end",
    "unseen": "share of its values not seen before",
    "surge": "share of its values that were never common before",
    "patterns": "share of its values with a new pattern of letters and digits",
}
FATES = {
    "stop": "It stopped the dataset.",
    "hold_batch": "It was held.",
    "dismissed": "It was held, and has been dismissed.",
    "waived": "It has a waiver.",
    "superseded": "It has been superseded.",
    "warn": "The rule only warned.",
}
TONES = {"stop": "fail", "hold_batch": "held", "dismissed": "held"}


def band_plots(measured: Sequence[Measured]) -> list[dict[str, Any]]:
    """Those that left their band come first."""
    newest = {each.rule: each.place for each in sorted(measured, key=lambda each: each.place)}
    series = defaultdict(list)
    for each in sorted(measured, key=lambda each: each.place):
        if each.place > newest[each.rule] - BATCHES_SHOWN:
            series[each.rule, each.column or "", each.statistic, each.segment].append(each)
    plots = [_plot(series[key]) for key in sorted(series)]
    return sorted(plots, key=lambda plot: not plot["outside"])


def _plot(points: Sequence[Measured]) -> dict[str, Any]:
    first, last = points[0], points[-1]
    is_size = first.statistic in SIZES
    scale = (lambda figure: math.log(max(figure, 1e-300))) if is_size else float
    figures = [figure for each in points for figure in (each.figure, each.low, each.high) if figure is not None]
    least, most = min(figures) if first.statistic in SIZES + TIMES else 0, max(figures) or 0.01

    def height(figure: float) -> float:
        up = (scale(figure) - scale(least)) / (scale(most) - scale(least) or 1)
        return round(BOTTOM - up * (BOTTOM - TOP), 1)

    def across(each: Measured, step: float = 0) -> float:
        """Each batch has a strip of its own, so that a single one shows too."""
        return round(
            LEFT + (each.place - first.place + 0.5 + step) / (last.place - first.place + 1) * (RIGHT - LEFT), 1
        )

    banded = [(each, step) for each in points if each.high is not None for step in (-0.5, 0.5)]
    upper = [(across(each, step), height(each.high or 0)) for each, step in banded]
    lower = [(across(each, step), height(least if each.low is None else each.low)) for each, step in reversed(banded)]
    line = [(across(each), height(each.figure)) for each in points]
    outside = [(each, place) for each, place in zip(points, line, strict=True) if each.outcome == "fail"]
    tones = {TONES.get(each.action or "") for each, _ in outside}
    return {
        "column": first.column,
        "title": f"{TITLES.get(first.statistic, first.statistic)} {first.segment}".strip(),
        "tone": next((tone for tone in TONES.values() if tone in tones), "warn"),
        "line": _path(line if len(line) > 1 else 2 * line),
        "band": _path(_corners(upper) + _corners(lower)),
        "outside": [{"x": x, "y": y, "words": _departure(each)} for each, (x, y) in outside],
        "ends": (_short(first.batch), _short(last.batch) if last is not first else ""),
        "range": (_words(least, first.statistic), _words(most, first.statistic)),
    }


def _corners(edge: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Without the points along a level stretch, which would only make the page larger."""
    return [
        point
        for at, point in enumerate(edge)
        if at in (0, len(edge) - 1) or not edge[at - 1][1] == point[1] == edge[at + 1][1]
    ]


def _path(corners: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in corners)


def _words(figure: float, statistic: str) -> str:
    # As the rule's own reason has it.
    if statistic == "rows" or (statistic in SIZES and 10 <= abs(figure) < 1e15):
        return f"{figure:,.0f}"
    if statistic == "date":
        return str(np.datetime64(round(figure), "D"))
    return rounded(figure) if statistic in SIZES + TIMES else share_words(round(figure, 9))


def _departure(each: Measured) -> str:
    low, high = each.low or 0, each.high or 0
    if each.statistic == "rows":
        low, high = math.ceil(low), math.floor(high)
    figure, least, most = (_words(number, each.statistic) for number in (each.figure, low, high))
    usual = most if least == most else f"{least} to {most}" if low else f"at most {most}"
    usual = f"at least {least}" if each.statistic == "share" else usual
    return f"{each.batch}: {figure}, where {usual} is usual. {FATES.get(each.action or '', '')}".strip()


def _short(batch: str) -> str:
    """Its end, where names that begin alike differ."""
    return batch if len(batch) <= LONGEST_NAME else "…" + batch[1 - LONGEST_NAME :]

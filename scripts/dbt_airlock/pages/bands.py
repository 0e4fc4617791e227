"""Each statistic of `as_usual` over the last batches, with its usual band. There may be hundreds, so the page draws
them itself from these points."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from dbt_airlock.pages.profiles import Measured

BATCHES_SHOWN = 90
MOST_PLOTS = 400
LEFT, RIGHT, TOP, BOTTOM = 52, 294, 8, 88
SIZES = ("rows", "magnitude")
TITLES = {
    "rows": "number of rows",
    "repeats": "rows that repeat another",
    "doubled": "rows that come in pairs",
    "missing": "missing values",
    "magnitude": "typical size",
    "zeros": "zeros",
    "negatives": "negative values",
    "commonest": "share of the commonest value",
    "upper": "values in upper case",
    "lower": "values in lower case",
    "padded": "values with a space at an end",
    "unseen": "values not seen before",
    "surge": "values that were never common before",
    "patterns": "patterns not seen before",
}


def band_plots(measured: Sequence[Measured]) -> list[dict[str, Any]]:
    """Those that left their band come first."""
    newest = {each.rule: each.place for each in sorted(measured, key=lambda each: each.place)}
    series = defaultdict(list)
    for each in sorted(measured, key=lambda each: each.place):
        if each.place > newest[each.rule] - BATCHES_SHOWN:
            series[each.rule, each.column or "", each.statistic].append(each)
    plots = [_plot(series[key]) for key in sorted(series)]
    return sorted(plots, key=lambda plot: not plot["outside"])[:MOST_PLOTS]


def _plot(points: Sequence[Measured]) -> dict[str, Any]:
    first, last = points[0], points[-1]
    is_size = first.statistic in SIZES
    scale = (lambda figure: math.log(max(figure, 1e-300))) if is_size else float
    figures = [figure for each in points for figure in (each.figure, each.low, each.high) if figure is not None]
    least, most = min(figures) if is_size else 0, max(figures) or 0.01

    def at(each: Measured, figure: float) -> tuple[float, float]:
        across = (each.place - first.place) / (last.place - first.place or 1)
        up = (scale(figure) - scale(least)) / (scale(most) - scale(least) or 1)
        return round(LEFT + across * (RIGHT - LEFT), 1), round(BOTTOM - up * (BOTTOM - TOP), 1)

    def line(corners: Sequence[tuple[float, float]]) -> str:
        return " ".join(f"{x:g},{y:g}" for x, y in corners)

    def words(figure: float) -> str:
        return f"{100 * figure:.3g}%" if not is_size else f"{figure:,.0f}" if 100 <= figure < 1e7 else f"{figure:.3g}"

    banded = [each for each in points if each.high is not None]
    edges = [at(each, each.high or 0) for each in banded] + [at(each, each.low or least) for each in reversed(banded)]
    return {
        "column": first.column,
        "title": TITLES.get(first.statistic, first.statistic),
        "line": line([at(each, each.figure) for each in points]),
        "band": line(edges),
        "outside": [
            (*at(each, each.figure), each.batch, words(each.figure)) for each in points if each.outcome == "fail"
        ],
        "ends": (first.batch, last.batch),
        "range": (words(least), words(most)),
    }

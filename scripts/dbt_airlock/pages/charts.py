"""Charts as inline SVG, so that the page needs no script and prints as it shows."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dbt_airlock.pages.chart_labels import share_words

BLUE, GREY = "#1f5fa8", "#9aa3af"
WIDTH, LETTER_WIDTH = 3.4, 0.068
"""In inches."""
LONGEST_LABEL = 28


@contextmanager
def _style() -> Iterator[None]:
    style: Any = {"svg.fonttype": "none", "text.parse_math": False, "font.size": 8, "font.family": "sans-serif"}
    # The browser sets the text, so it does not matter which glyphs the library's own font lacks.
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        yield


def _svg(figure: Figure) -> Markup:
    out = io.StringIO()
    figure.savefig(out, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    drawing = out.getvalue()
    return Markup(re.sub(r"\s+", " ", drawing[drawing.index("<svg") :]))


def _short(label: str) -> str:
    """Cut in the middle, since long values often differ only at one end."""
    label = "".join(character if character.isprintable() else " " for character in label)
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"


def shares(labels: Sequence[str], current: Sequence[float], baseline: Sequence[float] | None = None) -> Markup:
    """A bar for each current share, with its figure. The baseline's, if given, is a thin grey bar below it."""
    labels = [_short(label) for label in labels]
    left = 0.15 + LETTER_WIDTH * max(map(len, labels))
    top = 0.22 if baseline else 0.02
    height = top + len(labels) * (0.2 if baseline else 0.16)
    with _style():
        figure = Figure(figsize=(WIDTH, height))
        axes = figure.add_axes((left / WIDTH, 0, 1 - (left + 0.45) / WIDTH, 1 - top / height))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        places = range(len(labels))
        if baseline:
            axes.barh([place - 0.14 for place in places], current, 0.48, color=BLUE, label="now")
            axes.barh([place + 0.25 for place in places], baseline, 0.26, color=GREY, label="baseline")
            figure.legend(frameon=False, ncols=2, loc="upper right", borderpad=0, borderaxespad=0.2, handlelength=1)
        else:
            axes.barh(places, current, 0.75, color=BLUE)
        for place, share in enumerate(current):
            axes.text(1.02, place, share_words(share), color=BLUE, va="center", transform=axes.get_yaxis_transform())
        axes.set(xticks=[], ylim=(len(labels) - 0.5, -0.5))
        axes.set_yticks(places, labels)
        axes.tick_params(length=0)
        return _svg(figure)


def sweep(sizes: Sequence[float], caught: Sequence[float], measure: str) -> Markup:
    with _style():
        figure = Figure(figsize=(WIDTH, 2.0))
        axes = figure.add_axes((0.19, 0.22, 0.76, 0.73))
        axes.spines[["top", "right"]].set_visible(False)
        axes.plot(sizes, caught, color=BLUE, marker="o", markersize=3, clip_on=False)
        axes.set(ylim=(0, 1), xlabel=measure, ylabel="batches caught")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=all(float(size).is_integer() for size in sizes)))
        return _svg(figure)

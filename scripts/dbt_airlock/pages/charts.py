"""Charts as inline SVG, so that the page needs no script and prints as it shows."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

BLUE, GREY = "#1f5fa8", "#5b6470"
LONGEST_LABEL = 14


@contextmanager
def _style() -> Iterator[None]:
    style: Any = {"svg.fonttype": "none", "text.parse_math": False, "font.size": 8, "font.family": "sans-serif"}
    # The browser sets the text, so it does not matter which glyphs the library's own font lacks.
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        yield


def _axes(width: float, height: float, bottom: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0.5 / width, bottom / height, 1 - 0.6 / width, 1 - (bottom + 0.25) / height))
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return figure, axes


def _svg(figure: Figure) -> Markup:
    out = io.StringIO()
    figure.savefig(out, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    drawing = out.getvalue()
    return Markup(re.sub(r"\s+", " ", drawing[drawing.index("<svg") :]))


def _short(label: str) -> str:
    label = "".join(character if character.isprintable() else " " for character in label)
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def shares(labels: Sequence[str], current: Sequence[float], baseline: Sequence[float] | None = None) -> Markup:
    """Bars for the current shares; the baseline's, if given, as hatched bars beside them."""
    with _style():
        figure, axes = _axes(3.4, 2.0, bottom=0.65)
        places = range(len(labels))
        if baseline is None:
            axes.bar(places, current, 0.85, color=BLUE)
        else:
            before = [place - 0.21 for place in places]
            axes.bar(
                before, baseline, 0.4, color="white", edgecolor=GREY, hatch="////", linewidth=0.6, label="baseline"
            )
            axes.bar([place + 0.21 for place in places], current, 0.4, color=BLUE, label="now")
            axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.95), borderpad=0)
        shown = places[:: 1 + len(labels) // 13]
        axes.set_xticks(
            shown, [_short(labels[place]) for place in shown], rotation=40, ha="right", rotation_mode="anchor"
        )
        return _svg(figure)


def sweep(sizes: Sequence[float], caught: Sequence[float]) -> Markup:
    with _style():
        figure, axes = _axes(3.4, 2.0, bottom=0.45)
        axes.plot(sizes, caught, color=BLUE, marker="o", markersize=3, clip_on=False)
        axes.set(ylim=(0, 1), xlabel="size of the fault")
        return _svg(figure)

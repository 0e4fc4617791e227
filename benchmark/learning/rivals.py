"""Two common ways to set limits with no budget. They are written here from their descriptions, not run as products."""

import statistics
from collections.abc import Callable, Sequence

import numpy as np

from benchmark.learning.faults import Kinds
from benchmark.learning.feed import Batch, Feed, size_of

Judge = Callable[[str, Batch], bool]
"""Whether a batch is held, if it comes under this name after the feed's own earlier batches."""

WINDOW, DEVIATIONS, MOST_CATEGORIES = 14, 3, 50


def _monitors(batch: Batch, kinds: Kinds) -> dict[tuple[str, str], float]:
    """Elementary's defaults: volume, missing values, zeros, the numbers' range and moments, and the texts' lengths."""
    rows = size_of(batch)
    found = {("", "rows"): float(rows)}
    for name, cells in batch.items():
        present = [cell for cell in cells if cell]
        found[name, "missing"], found[name, "missing share"] = rows - len(present), 1 - len(present) / rows
        if present and kinds[name] != "other":
            values = np.array(list(map(float if kinds[name] == "number" else len, present)))
            found |= {(name, "least"): values.min(), (name, "most"): values.max(), (name, "mean"): values.mean()}
            if kinds[name] == "number":
                found |= {(name, "spread"): values.std(), (name, "zero share"): np.mean(values == 0)}
    return found


def three_deviations(feed: Feed, kinds: Kinds) -> Judge:
    """A figure that did not vary in the window holds a batch if it moves at all."""
    names, figures = list(feed.batches), [_monitors(batch, kinds) for batch in feed.batches.values()]

    def is_far(value: float, earlier: Sequence[float]) -> bool:
        return (
            len(earlier) > 1
            and abs(value - statistics.fmean(earlier)) > DEVIATIONS * float(np.std(earlier, ddof=1)) + 1e-9
        )

    def judge(name: str, batch: Batch) -> bool:
        window = figures[max(0, names.index(name) - WINDOW) : names.index(name)]
        own = _monitors(batch, kinds).items()
        return any(is_far(value, [each[key] for each in window if key in each]) for key, value in own)

    return judge


def copied_limits(feed: Feed, kinds: Kinds) -> Judge:
    """The history's least and most rows, each number's range, each short list of texts, and what was never missing."""
    history = [feed.batches[name] for name in feed.history]
    sizes = list(map(size_of, history))
    seen = {name: {cell for batch in history for cell in batch[name]} for name in kinds}
    numbers = {name: [float(cell) for cell in seen[name] if cell] for name in kinds if kinds[name] == "number"}
    ranges = {name: (min(values), max(values)) for name, values in numbers.items() if values}

    def is_new(name: str, cell: str) -> bool:
        if cell and name in ranges:
            return not ranges[name][0] <= float(cell) <= ranges[name][1]
        return not cell or (kinds[name] == "text" and len(seen[name]) <= MOST_CATEGORIES)

    def judge(_: str, batch: Batch) -> bool:
        has_new = any(is_new(name, cell) for name, cells in batch.items() for cell in set(cells) - seen[name])
        return has_new or not min(sizes) <= size_of(batch) <= max(sizes)

    return judge

"""A regular expression for a column of codes. It holds classes and punctuation, and no letter or digit of a value."""

import re
from collections import defaultdict
from collections.abc import Sequence

CLASSES = ("[0-9]", "[A-Z]", "[a-z]")
TOKEN = re.compile("([0-9]+)|([A-Z]+)|([a-z]+)|.")
CODE = re.compile(r"[0-9A-Za-z_./:#@+-]{1,64}")
MOST_SHAPES = 3
FEWEST_VALUES = 10
FEWEST_OF_A_SHAPE = 3


def pattern_of(values: Sequence[str]) -> str | None:
    if len(values) < FEWEST_VALUES or not all(map(CODE.fullmatch, values)):
        return None
    shapes = defaultdict(list)
    for value in values:
        tokens = list(TOKEN.finditer(value))
        shape = tuple(CLASSES[token.lastindex - 1] if token.lastindex else f"[{token[0]}]" for token in tokens)
        shapes[shape].append([token[0] for token in tokens])
    # Where one shape is rare, there are likely more that have not come yet.
    if len(shapes) <= MOST_SHAPES and min(map(len, shapes.values())) >= FEWEST_OF_A_SHAPE:
        return "|".join(sorted(_of_one_shape(shape, found) for shape, found in shapes.items()))
    # A hyphen stands for itself only at the end of a class.
    parts = sorted({part[1:-1] for shape in shapes for part in shape}, key=lambda part: (part == "-", part))
    return f"[{''.join(parts)}]{_length(values)}"


def _of_one_shape(shape: Sequence[str], found: Sequence[Sequence[str]]) -> str:
    parts = []
    for part, runs in zip(shape, zip(*found, strict=True), strict=True):
        length = _length(runs) if part in CLASSES else ""
        if part == "[0-9]" and length != "+" and _may_outgrow(runs):
            length = f"{{{len(runs[0])},}}"
        parts.append(part + length)
    return "".join(parts)


def _length(runs: Sequence[str]) -> str:
    lengths = set(map(len, runs))
    return "+" if len(lengths) > 1 else "" if lengths == {1} else f"{{{len(runs[0])}}}"


def _may_outgrow(runs: Sequence[str]) -> bool:
    """A counter that went this far in a third of the history may need another digit within three more histories."""
    low, high = int(min(runs)), int(max(runs))
    return len(str(high + 11 * (high - low))) > len(runs[0])

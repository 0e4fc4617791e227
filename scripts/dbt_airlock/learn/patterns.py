"""A regular expression for a column of codes. It holds classes and punctuation, and no letter or digit of a value."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

CLASSES = ("[0-9]", "[A-Z]", "[a-z]")
TOKEN = re.compile("([0-9]+)|([A-Z]+)|([a-z]+)|.")
CODE = re.compile(r"[0-9A-Za-z_./:#@+-]{1,64}")
MOST_SHAPES = 3
FEWEST_VALUES = 10
FEWEST_OF_A_SHAPE = 3
SPACED_CODE = re.compile(r"(?=.*[0-9])[0-9A-Za-z_./:#@+() -]{1,64}|[A-Z_./-]{2,12}")
ADDRESS = "[^@ ]+@[^@ ]+[.][^@ ]+"
NEARLY_ALL = 0.94
LEAST_OF_A_SHAPE, ENOUGH_OF_A_SHAPE = 0.03, 35
"""A shape is usual if this share of the cells have it, or this many."""


def usual_pattern(cells: Sequence[str]) -> str | None:
    """One that nearly all of these cells have, if they are codes or mail addresses."""
    if sum(bool(re.fullmatch(ADDRESS, cell)) for cell in cells) > NEARLY_ALL * len(cells):
        return ADDRESS
    codes = list(filter(SPACED_CODE.fullmatch, cells))
    fewest = min(LEAST_OF_A_SHAPE * len(cells), ENOUGH_OF_A_SHAPE)
    # With their lengths if those are fixed, and else without.
    for form_of in (lambda code: (_shape_of(code), len(code)), _shape_of):
        forms = list(map(form_of, codes))
        common = {form for form, n in Counter(forms).most_common(MOST_SHAPES) if n >= fewest}
        usual = [code for code, form in zip(codes, forms, strict=True) if form in common]
        is_one_of_each = len(common) == len(set(map(_shape_of, usual)))
        has_all = all(n < fewest for form, n in Counter(forms).items() if form not in common)
        if len(usual) > NEARLY_ALL * len(cells) and is_one_of_each and has_all and len(set(usual)) >= FEWEST_VALUES:
            return _fitting(usual)
    return None


def pattern_of(values: Sequence[str]) -> str | None:
    return _fitting(values) if len(values) >= FEWEST_VALUES and all(map(CODE.fullmatch, values)) else None


def _shape_of(value: str) -> tuple[str, ...]:
    return tuple(CLASSES[each.lastindex - 1] if each.lastindex else f"[{each[0]}]" for each in TOKEN.finditer(value))


def _fitting(values: Sequence[str]) -> str:
    shapes = defaultdict(list)
    for value in values:
        shapes[_shape_of(value)].append([token[0] for token in TOKEN.finditer(value)])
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

"""Which vanished column became which new one. A rename is only ever proposed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dbt_airlock.read.cells import NUMERIC, TEMPORAL
from dbt_airlock.read.survey import Survey
from dbt_airlock.read.survey_queries import SAMPLE_SIZE

SAME_VALUES = 0.8
SHARED_VALUES = 0.3
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
SYMBOL = re.compile(r"[^\w\s./()-]")


@dataclass(frozen=True)
class Rename:
    old: Survey
    new: Survey
    evidence: str
    strength: tuple[float, ...]
    has_same_words: bool
    """Its name has changed in spelling only, so it can hardly mean something else."""


def find_renames(old: Sequence[Survey], new: Sequence[Survey], neighbours: set[tuple[int, int]]) -> list[Rename]:
    """Pair vanished columns with new ones, strongest evidence first.

    `neighbours` holds the positions (old, new) that stand in the same place in their headers.
    """
    weighed = (_weigh(was, now, (was.position, now.position) in neighbours) for was in old for now in new)
    renames: list[Rename] = []
    for rename in sorted(filter(None, weighed), key=lambda rename: rename.strength, reverse=True):
        if all(rename.old is not chosen.old and rename.new is not chosen.new for chosen in renames):
            renames.append(rename)
    return renames


def same_places(old_width: int, new_width: int, kept: dict[int, int]) -> set[tuple[int, int]]:
    """Positions (old, new) that lie equally far after the same kept column, or from the start."""
    places = set()
    for old, new in [(-1, -1), *kept.items()]:
        while (old := old + 1) < old_width and (new := new + 1) < new_width and old not in kept:
            places.add((old, new))
    return places


def overlap(old: Sequence[int], new: Sequence[int]) -> float:
    """The Jaccard index of two sets of values, from the smallest hashes of each."""
    either = sorted({*old, *new})[:SAMPLE_SIZE]
    return len(set(either).intersection(old, new)) / len(either) if either else 0.0


def _weigh(old: Survey, new: Survey, same_place: bool) -> Rename | None:
    shared = overlap(old.sample, new.sample)
    likeness = _name_likeness(old.name, new.name)
    same_type = _family(old) == _family(new) or not new.present
    # Any two flags hold the same values, so those say nothing unless the place agrees as well.
    is_flag = new.distinct < 2 or (new.distinct == 2 and all(map(_is_flag_value, new.examples)))
    shares_some = shared >= SHARED_VALUES and not is_flag
    is_rename = (
        (shared >= SAME_VALUES and (same_place or likeness or not is_flag))
        or likeness == 3
        or (likeness == 2 and (same_type or same_place))
        or (likeness == 1 and same_type and (same_place or shares_some))
        or (shares_some and same_type and same_place and new.kind == "text" and new.distinct > 2)
    )
    if not is_rename:
        return None
    evidence = {
        f"{shared:.0%} of the values in common": shared >= SHARED_VALUES,
        "similar name": likeness > 0,
        "same type": same_type and bool(new.present),
        "same position": same_place,
    }
    strength = (likeness == 3, shared >= SAME_VALUES, likeness, same_place, shared)
    return Rename(
        old,
        new,
        ", ".join(name for name, holds in evidence.items() if holds),
        strength,
        _is_respelled(old.name, new.name),
    )


def _is_respelled(old: str, new: str) -> bool:
    """Word for word in the same order, and with the same symbols: `Price $` is not `Price €`."""
    words, symbols = ([pattern.findall(name) for name in (old, new)] for pattern in (WORD, SYMBOL))
    was, now = ([word.lower() for word in own] for own in words)
    is_word_for_word = len(was) == len(now) and all(map(_are_alike, was, now))
    return bool(was) and symbols[0] == symbols[1] and (is_word_for_word or "".join(was) == "".join(now))


def _is_flag_value(value: str) -> bool:
    return value.strip().lower() in ("0", "1", "true", "false", "yes", "no", "y", "n", "t", "f")


def _family(column: Survey) -> str:
    return "number" if column.kind in NUMERIC else "time" if column.kind in TEMPORAL else column.kind


def _name_likeness(old: str, new: str) -> int:
    """3: the same but for punctuation. 2: word for word alike. 1: one adds words to the other."""
    fewer, more = sorted(([word.lower() for word in WORD.findall(name)] for name in (old, new)), key=len)
    if not fewer:
        return 0
    if "".join(fewer) == "".join(more):
        return 3
    if not all(any(_are_alike(word, other) for other in more) for word in fewer):
        return 0
    return 2 if len(fewer) == len(more) else 1


def _are_alike(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    if short == long or short.isdigit():
        return short == long
    shares_stem = len(short) >= (stem := max(5, len(long) - 3)) and short[:stem] == long[:stem]
    is_clipped = len(short) >= 3 and long.startswith(short)
    is_contracted = (
        len(short) >= 3
        and not re.search("[aeiou]", short[1:])
        and re.fullmatch(".*".join(map(re.escape, short)), long) is not None
    )
    return shares_stem or is_clipped or is_contracted

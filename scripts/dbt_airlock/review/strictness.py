"""Whether a change to a rule's argument, or to a contract's setting, lets more through or less."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dbt_airlock.run.declaration import Looser

LOOSENED, TIGHTENED, CHANGED = "loosened", "tightened", "changed"
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
SECONDS |= {"month": 31 * 86400, "quarter": 92 * 86400, "year": 366 * 86400}
OF_EVERY_RULE: dict[str, Looser] = {
    "on_fail": ["stop", "hold_batch", "set_aside", "warn"],
    "mostly": "lower",
    "where": "later",
}


@dataclass(frozen=True)
class Change:
    setting: str
    old: Any
    new: Any
    direction: str


def compare(
    old: Mapping[str, Any], new: Mapping[str, Any], looser: Mapping[str, Looser], path: str = ""
) -> Iterator[Change]:
    """`looser` says which way each argument lets more through. Both sides have their defaults filled in."""
    for key in dict.fromkeys([*old, *new]):
        was, now = old.get(key), new.get(key)
        if was == now:
            continue
        if isinstance(was, dict) and isinstance(now, dict) and was.keys() == now.keys():
            yield from compare(was, now, looser, f"{path}{key}.")
        else:
            yield Change(path + key, was, now, _direction(key, was, now, looser.get(key)))


def overall(changes: list[Change]) -> str:
    directions = {change.direction for change in changes}
    return LOOSENED if LOOSENED in directions else TIGHTENED if directions == {TIGHTENED} else CHANGED


def _direction(key: str, was: Any, now: Any, looser: Looser) -> str:
    if key == "mostly" and any(isinstance(each, str) for each in (was, now)):
        spare = [
            0 if each == 1 else int(str(each).removeprefix("all but ")) if isinstance(each, str) else -1
            for each in (was, now)
        ]
        return _looser_if(spare[1] > spare[0]) if min(spare) >= 0 else CHANGED
    if isinstance(looser, list):
        return _looser_if(looser.index(now) > looser.index(was)) if was in looser and now in looser else CHANGED
    if looser in ("longer", "shorter", "coarser"):
        return _by_members(was, now, looser)
    if looser is None:
        return CHANGED
    if None in (was, now):
        # No limit is the loosest of all, and no start the strictest.
        return _looser_if((now is None) == (looser != "later"))
    if key == "where":
        return CHANGED
    try:
        return _looser_if((_size(now) > _size(was)) == (looser != "lower"))
    except TypeError:
        return CHANGED


def _by_members(was: Any, now: Any, looser: str) -> str:
    if was is True or now is True:
        return _looser_if(now is True)
    if looser == "shorter" and None in (was, now):
        # With no list of columns, a rule judges all.
        return _looser_if(was is None)
    before, after = (
        {str(item) for item in (side if isinstance(side, list | dict) else [side] if side else [])}
        for side in (was, now)
    )
    lenient, strict = (after - before, before - after) if looser == "longer" else (before - after, after - before)
    return LOOSENED if lenient else TIGHTENED if strict else CHANGED


def _size(value: Any) -> Any:
    if found := re.fullmatch(rf"(\d+) *({'|'.join(SECONDS)})s?", str(value)):
        return int(found[1]) * SECONDS[found[2]]
    return float(value) if re.fullmatch(r"-?\d+\.?\d*", str(value)) else value


def _looser_if(is_looser: bool) -> str:
    return LOOSENED if is_looser else TIGHTENED

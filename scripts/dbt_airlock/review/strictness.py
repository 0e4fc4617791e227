"""Whether a change to a rule's argument, or to a contract's setting, lets more through or less."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

LOOSENED, TIGHTENED, CHANGED = "loosened", "tightened", "changed"
ACTIONS = ["stop", "hold_batch", "set_aside", "warn", "pass"]
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
LOOSER_WHEN_HIGHER = {"max", "threshold", "max_z", "margin", "factor", "min_rows", "every", "max_age", "since"}
LOOSER_WHEN_HIGHER |= {"max_set_aside", "max_held", "optional"}
LOOSER_WHEN_LOWER = {"min", "mostly", "min_distinct"}
LOOSER_WHEN_LONGER = {"values", "exclude", "dropped", "allow_empty", "missing", "aliases"}
LOOSER_WHEN_SHORTER = {"columns", "splits"}
DEFAULTS: dict[str, Any] = {
    **{"mostly": 1, "min_distinct": 2, "max_z": 3, "margin": 0, "factor": 3, "min_rows": 30, "threshold": 0.1},
    **{"max_set_aside": 0.1, "max_held": 0.5, "optional": False, "unknown": "fail", "on_fail": "stop"},
    **{"on_new": "pass", "on_optional_missing": "warn", "on_decimal_point": "warn"},
}


@dataclass(frozen=True)
class Change:
    setting: str
    old: Any
    new: Any
    direction: str


def compare(old: Mapping[str, Any], new: Mapping[str, Any], rule_type: str | None, path: str = "") -> Iterator[Change]:
    for key in dict.fromkeys([*old, *new]):
        was, now = (_value(side, key) for side in (old, new))
        if was == now:
            continue
        if isinstance(was, dict) and isinstance(now, dict) and key != "dropped" and was.keys() == now.keys():
            yield from compare(was, now, rule_type, f"{path}{key}.")
        else:
            yield Change(path + key, was, now, _direction(key, was, now, rule_type))


def overall(changes: list[Change]) -> str:
    directions = {change.direction for change in changes}
    return LOOSENED if LOOSENED in directions else TIGHTENED if directions == {TIGHTENED} else CHANGED


def _value(side: Mapping[str, Any], key: str) -> Any:
    if side.get(key) is not None:
        return side[key]
    if key == "threshold" and side.get("method") == "psi":
        return 0.2
    return DEFAULTS.get(key, side.get("on_fail", "stop") if key.startswith("on_") else None)


def _direction(key: str, was: Any, now: Any, rule_type: str | None) -> str:
    if key.startswith("on_") and was in ACTIONS and now in ACTIONS:
        return _looser_if(ACTIONS.index(now) > ACTIONS.index(was))
    if key == "unknown":
        return _looser_if(now == "pass")
    if key == "where" and None in (was, now):
        # Narrowing what is counted makes a least count harder to reach.
        return CHANGED if rule_type in ("row_count", "rate_between") else _looser_if(was is None)
    if key in LOOSER_WHEN_HIGHER | LOOSER_WHEN_LOWER:
        if None in (was, now):
            return _looser_if((now is None) == (key != "since"))
        try:
            return _looser_if((_size(now) > _size(was)) == (key in LOOSER_WHEN_HIGHER))
        except TypeError:
            return CHANGED
    if key in LOOSER_WHEN_LONGER | LOOSER_WHEN_SHORTER and rule_type not in ("has_columns", "special_values"):
        return _by_members(key, was, now, rule_type)
    return CHANGED


def _by_members(key: str, was: Any, now: Any, rule_type: str | None) -> str:
    if was is True or now is True:
        return _looser_if(now is True)
    if key == "columns" and None in (was, now):
        return _looser_if(was is None)
    before, after = (
        {str(item) for item in (side if isinstance(side, list | dict) else [side] if side else [])}
        for side in (was, now)
    )
    is_longer_looser = key in LOOSER_WHEN_LONGER or rule_type == "unique_key"
    lenient, strict = (after - before, before - after) if is_longer_looser else (before - after, after - before)
    return LOOSENED if lenient else TIGHTENED if strict else CHANGED


def _size(value: Any) -> Any:
    if found := re.fullmatch(rf"(\d+) *({'|'.join(SECONDS)})s?", str(value)):
        return int(found[1]) * SECONDS[found[2]]
    return float(value) if re.fullmatch(r"-?\d+\.?\d*", str(value)) else value


def _looser_if(is_looser: bool) -> str:
    return LOOSENED if is_looser else TIGHTENED

"""The order of a feed's files: by the period in their names, or else by the numbers in them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from dbt_airlock.read.feed.past import Past
from dbt_airlock.read.remarks import Remark
from dbt_airlock.settings.periods import period_of

NUMBER = re.compile(r"\d+", re.ASCII)
ENDINGS = re.compile(r"(\.[A-Za-z]\w{0,7})+(?=/|$)")
STARTS_WITH_YEAR = re.compile(r"(19|20)\d\d((0[1-9]|1[0-2])\d*)?")
ENDS_WITH_YEAR = re.compile(r"\d{1,4}(19|20)\d\d")
KEY_DIGITS = 20
UNNAMED = "(table)"
"""Stands for the name of data that is in no file. It is the latest."""
MOST_DAYS_AHEAD = 300
KEEP_ONE = "If the newcomer replaces the other, move it over that one. Otherwise remove it."
SET_PERIOD = 'If the names hold dates, set `period`, such as `period: "%d-%m-%Y"`. Otherwise rename the files.'


def stem_of(name: str) -> str:
    return ENDINGS.sub("", name).lower()


def start_of(name: str, period: str | None) -> datetime | None:
    return period_of(name, period) if period else None


def order_key(name: str, period: str | None) -> str:
    """Digits only, so that every engine and locale sorts them alike. A name with no period comes last."""
    if name == UNNAMED:
        return "9" * KEY_DIGITS
    if not period:
        return "".join(number.zfill(KEY_DIGITS) for number in NUMBER.findall(stem_of(name)))
    start = period_of(name, period)
    return f"{start:%Y%m%d%H%M%S}" if start else "9"


def in_order(names: Sequence[str], period: str | None) -> list[str]:
    return sorted(names, key=lambda name: (order_key(name, period), name))


def doubts(names: Sequence[str], period: str | None) -> Iterator[Remark]:
    """Wherever the order of these files, which are `in_order`, cannot be told."""
    names = [name for name in names if name != UNNAMED]
    if not period and (rival := _rival_of_last(names)):
        message = f"the names do not say whether it is later than {rival}"
        yield Remark(names[-1], "unordered", message, SET_PERIOD)
        return
    by_key = defaultdict(list)
    for name in names:
        if period and not period_of(name, period):
            message = f"the name has no period like {period}, so the file has no place in the order"
            yield Remark(name, "unordered", message, "Rename it, mend `period`, or list it under `ignore`.")
        else:
            by_key[order_key(name, period)].append(name)
    for tied in by_key.values():
        for name in tied if len(tied) > 1 else []:
            other = next(other for other in tied if other != name)
            message = f"it has the same {'period' if period else 'number'} as {other}, so neither is the later"
            yield Remark(name, "unordered", message, KEEP_ONE)


def moved(checksums: Mapping[str, str], past: Past, period: str | None) -> Iterator[Remark]:
    """Files that readers have, and whose new names put them in another order. `checksums` are of the files now."""
    new_names = {sha256: name for name, sha256 in checksums.items() if (name, sha256) not in past.checksums}
    renamed = {
        file.file: new_names[file.sha256]
        for file in past.delivered
        if file.sha256 in new_names and checksums.get(file.file) != file.sha256
    }
    was = {file.file: order_key(file.file, period) for file in past.delivered}
    now = {name: order_key(renamed.get(name, name), period) for name in was}
    for old, new in sorted(renamed.items()):
        if passed := [other for other in sorted(was) if _swap(was, now, old, other)]:
            message = f"it was {old} before, and its new name puts it on the other side of {passed[0]}"
            remedy = "Give it its old name. If the new order is right, give matches_header `on_overlap: pass` once."
            yield Remark(new, "overlap", message, remedy)


def _swap(was: Mapping[str, str], now: Mapping[str, str], name: str, other: str) -> bool:
    return was[name] != was[other] and (was[name] < was[other]) != (now[name] < now[other])


def far_ahead(names: Sequence[str], period: str | None, now: datetime) -> Iterator[Remark]:
    """A slip in the year would make a file the newest for good. A yearly file may well be next year's."""
    is_yearly = not re.search("%[^YyG]", period or "")
    limit = now + timedelta(days=MOST_DAYS_AHEAD + 365 * is_yearly)
    for name in names:
        if (start := start_of(name, period)) and start > limit:
            message = f"its period, {start:%Y-%m-%d}, is so far ahead that it would supersede the files still to come"
            remedy = "Rename it. If that can be right, give matches_header `on_far_ahead: pass`."
            yield Remark(name, "far_ahead", message, remedy)


def _rival_of_last(names: Sequence[str]) -> str | None:
    """A name whose place the numbers do not settle."""
    if len(names) < 2:
        return None
    shape = NUMBER.sub("0", stem_of(names[-1]))
    if others := [name for name in names if NUMBER.sub("0", stem_of(name)) != shape]:
        return others[-1]
    places = list(zip(*(NUMBER.findall(stem_of(name)) for name in names), strict=True))
    varying = [index for index, numbers in enumerate(places) if len(set(numbers)) > 1]
    if not varying or any(all(map(STARTS_WITH_YEAR.fullmatch, numbers)) for numbers in places[: varying[0] + 1]):
        return None
    # 15-01-2026 and 15012026 start with their smallest part.
    is_one_counter = len(varying) == 1 and not all(map(ENDS_WITH_YEAR.fullmatch, places[varying[0]]))
    return None if is_one_counter else names[-2]

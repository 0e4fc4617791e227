"""The one policy on what `init`, `learn` and `freeze` may write of the data into a project's files, and so into git.

No value is written that few rows or few keys share. A number or a time is rounded instead, and a text is left out.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from dbt_airlock import sql

FEWEST_SHARING = 5
FEWEST_DIGITS, MOST_DIGITS = 2, 4
"""How many significant digits a rounded limit has."""

OF_CODES = re.compile(
    "status|state|stage|phase|step|type|kind|category|class|group|segment|tier|plan|level|grade|priority|severity|"
    "channel|medium|method|mode|platform|currency|unit|size|colou?r|country|region|language|locale|"
    "result|outcome|flag|direction|side|department|warehouse"
)
OF_PEOPLE = re.compile(
    "(first|last|sur|nick|user|full)?name|initials|e?mail|address|street|phone|mobile|zip|postcode|postal|login|"
    "password|token|secret|iban|ssn|ip|by|user|customer|client|patient|employee|owner|agent|author|manager|contact|"
    "person|staff|rep|assignee|handler|operator|driver|seller|buyer|reviewer|approver|doctor|nurse|teacher|student"
)
NAMES_SOMEONE = re.compile(f"(?i)(.*[^a-z])?(id|{OF_PEOPLE.pattern})[^a-z]*")
"""A column with such a name counts as a key, though nobody declared it one."""
SHORT_CODE = re.compile(r"[A-Z][A-Z0-9]?[0-9]?|[a-z]{1,2}|[0-9]{1,3}|(?i:yes|no|true|false|ok)")
PLAIN_WORDS = re.compile(r"[^\W\d][\w&/ -]{0,29}")
NAME_OR_NUMBER = re.compile(r"[A-Z]\w*[ -]\w*[A-Z][a-z]|\d{4}")


def is_shared(rows: int, keys: Iterable[tuple[int, int]] = ()) -> bool:
    """Of a value. For each key, `keys` has how many of the key's values go with it, and how many there are in all.

    What all of three people share says nothing of any one of them."""
    return rows >= FEWEST_SHARING and all(having >= min(FEWEST_SHARING, every) for having, every in keys)


def are_shared(connection: sql.Connection, rows: str, cell: str, values: Sequence[str], keys: Sequence[str]) -> bool:
    """The same of each of these values of a column. `rows`, `cell` and `keys` are SQL."""
    counts = ", ".join(["count(*)", *(f"count(distinct {key})" for key in keys)])
    listed = f"select {counts} from {rows} where {cell} in ({sql.literals(values)})"
    _, *every = sql.first_row(connection, listed)
    by_value = connection.execute(f"{listed} group by {cell}").fetchall()
    return all(is_shared(count, zip(having, every, strict=True)) for count, *having in by_value)


def may_be_written(column: str, values: Sequence[str]) -> bool:
    """Of texts that are shared. A thousand orders may share a clerk, so they must also look like codes."""
    words = re.findall("[a-z]+", column.lower())
    if any(map(OF_PEOPLE.fullmatch, words)):
        return False
    if words and OF_CODES.fullmatch(words[-1]):
        return all(PLAIN_WORDS.fullmatch(value) and not NAME_OR_NUMBER.search(value) for value in values)
    return all(map(SHORT_CODE.fullmatch, values))


def digest(label: str) -> str:
    """What stands for a bracketed value that may not be written, as the macro `_digest` gives it."""
    return "#" + hashlib.md5(label.encode(), usedforsecurity=False).hexdigest()[:12]


def number_limits(low: Decimal, high: Decimal) -> tuple[Decimal, Decimal]:
    """Rounded outward. A narrow range, such as that of air pressure, keeps more digits so that it stays of use."""

    def rounded(end: Decimal, way: str) -> Decimal:
        narrowness = end.adjusted() - (high - low).adjusted() if high > low else 0
        return _to_digits(end, min(MOST_DIGITS, FEWEST_DIGITS + max(0, narrowness)), way)

    return rounded(low, ROUND_FLOOR), rounded(high, ROUND_CEILING)


def time_limits(low: datetime, high: datetime) -> tuple[datetime, datetime]:
    """Rounded outward to whole years, or to months if they are less than two years apart."""
    year, month, *_ = _starts_after(high)
    if high - low < timedelta(days=730):
        return datetime(low.year, low.month, 1), month
    return datetime(low.year, 1, 1), year


def number_between(own: Decimal, following: Decimal) -> Decimal:
    """A round number that parts the values as `own` does. `following` is the next value, or `own` if there is none."""
    for digits in range(FEWEST_DIGITS, 18):
        number = _to_digits(own, digits, ROUND_CEILING)
        if number == own and digits >= MOST_DIGITS:
            number += Decimal(1).scaleb(own.adjusted() + 1 - digits)
        if number < following or following == own:
            return number
    return own


def time_between(own: datetime, following: datetime) -> datetime:
    """The same for a time."""
    starts = (start for start in _starts_after(own) if start < following or following == own)
    return next(starts, own + (following - own) / 2)


def _to_digits(number: Decimal, digits: int, way: str) -> Decimal:
    return number.quantize(Decimal(1).scaleb(number.adjusted() + 1 - digits), way)


def _starts_after(time: datetime) -> Iterator[datetime]:
    """Of the next year, month, day and hour. The year 9999 stands for "never" in many tables, and has no next."""
    day, hour = datetime(time.year, time.month, time.day), time.replace(minute=0, second=0, microsecond=0)
    if time.year == datetime.max.year:
        yield from [datetime.max.replace(microsecond=0)] * 2
        return
    yield datetime(time.year + 1, 1, 1)
    yield (day.replace(day=1) + timedelta(days=31)).replace(day=1)
    yield day + timedelta(days=1)
    yield hour + timedelta(hours=1)

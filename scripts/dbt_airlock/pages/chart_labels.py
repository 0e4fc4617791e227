"""Numbers and times as a chart shows them: as short as they can be, and still different from each other."""

import datetime
from collections.abc import Callable, Collection

from dbt_airlock.baseline.own_values import EPOCH
from dbt_airlock.words import counted

Labeller = Callable[[float], str]

MINUTE, HOUR, DAY = 60, 3600, 86400
MOST_DIGITS = 17


def rounded(value: float, digits: int = 3) -> str:
    """To so many digits, but never short of a whole number. Four digits take no comma, since they may be a year."""
    if value and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    places = max(digits - 1 - exponent, 0)
    text = f"{value + 0.0:{',' if abs(value) >= 10_000 else ''}.{places}f}"
    return text.rstrip("0").removesuffix(".") if places else text


def share_words(share: float) -> str:
    """Never rounded to nothing, or to everything."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{100 * share:.{1 if share < 0.1 else 0}f}".removesuffix(".0") + "%"


def number_labeller(values: Collection[float]) -> Labeller:
    different = set(values)
    digits = next(
        (n for n in range(3, MOST_DIGITS) if len({rounded(value, n) for value in different}) == len(different)),
        MOST_DIGITS,
    )
    return lambda value: rounded(value, digits)


def time_labeller(values: Collection[float]) -> Labeller:
    """For seconds since 1970. The time of day is left out if the dates alone tell the values apart."""
    lengths = [len(form) for form in ("2000-01-01", "2000-01-01 00:00", "2000-01-01 00:00:00")]
    different = set(values)
    length = next((n for n in lengths if len({_moment(value)[:n] for value in different}) == len(different)), None)
    return lambda value: _moment(value)[:length]


def duration(seconds: float) -> str:
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if seconds >= length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def _moment(seconds: float) -> str:
    try:
        return (EPOCH + datetime.timedelta(seconds=seconds)).replace(tzinfo=None).isoformat(" ", "microseconds")
    except OverflowError:
        return "far future" if seconds > 0 else "far past"

"""The setting `period`: a strftime pattern that finds a date in a file's name."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache

from dbt_airlock.errors import AirlockError

MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
MONTHS += ["november", "december"]
MONTH_NAME = rf"(?<![a-z])(?P<name>{'|'.join([*MONTHS, 'sept', *(month[:3] for month in MONTHS)])})(?![a-z])"
YEAR = r"(?P<year>(?:19|20)\d\d)"
FIXED = {"Y": YEAR, "G": YEAR, "y": r"(?P<short_year>\d\d)", "b": MONTH_NAME, "B": MONTH_NAME}
FIXED |= {"j": r"(?P<day_of_year>\d{3})", "q": "(?P<quarter>[1-4])", "%": "%"}
TWO_DIGITS = {"m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second", "V": "week", "W": "week"}


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    if not re.search("%[YyG]", pattern):
        raise AirlockError(f'period {pattern!r} has no year. Write it like "%Y-%m"')
    # Where numbers touch, only their widths tell them apart.
    digits = r"\d\d" if re.search("%[^bB%]%[^bB%]", pattern) else r"\d\d?"
    parts = []
    for directive, text in re.findall(r"%(.?)|([^%]+)", pattern):
        if text:
            parts.append(re.escape(text))
        elif directive in TWO_DIGITS:
            parts.append(f"(?P<{TWO_DIGITS[directive]}>{digits})")
        elif directive in FIXED:
            parts.append(FIXED[directive])
        else:
            known = " ".join(f"%{each}" for each in [*FIXED, *TWO_DIGITS])
            raise AirlockError(f"period has no %{directive}. It takes {known}")
    try:
        return re.compile(rf"(?<!\d){''.join(parts)}(?!\d)", re.IGNORECASE | re.ASCII)
    except re.error:
        raise AirlockError(f"period {pattern!r} has a part twice") from None


def period_of(name: str, pattern: str) -> datetime | None:
    """The start of the first period in a file's own name, or else in its whole path."""
    for text in (name.rpartition("/")[2], name):
        for found in compiled(pattern).finditer(text):
            with suppress(ValueError):
                return _start(found.groupdict())
    return None


def _start(parts: dict[str, str]) -> datetime:
    numbers = {name: int(text) for name, text in parts.items() if name != "name"}
    year = numbers.get("year") or datetime.strptime(parts["short_year"], "%y").year
    month = numbers.get("month", 3 * numbers.get("quarter", 1) - 2)
    if "name" in parts:
        month = [name[:3] for name in MONTHS].index(parts["name"][:3].lower()) + 1
    clock = [numbers.get(name, 0) for name in ("hour", "minute", "second")]
    start = datetime(year, month, numbers.get("day", 1), clock[0], clock[1], clock[2])
    if "week" in numbers:
        if numbers["week"] > 53:
            raise ValueError("no such week")
        return datetime.fromisocalendar(year, 1, 1) + timedelta(weeks=numbers["week"] - 1)
    return start + timedelta(days=numbers.get("day_of_year", 1) - 1)

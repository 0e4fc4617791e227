"""A spreadsheet's value as text: what the sheet shows, except where its format would hide part of the value."""

import datetime
import re
from decimal import Decimal
from functools import cache

from dbt_airlock.read.cells import NUMERIC
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats.sheet import Value
from dbt_airlock.read.looks import BrokenCell, StoredNumber, StoredText, StoredTime
from dbt_airlock.read.numbers import NOISE, NOISE_FREE_PLACES, NOISY_DIGITS

DIGITS = 15
"""A spreadsheet keeps and shows no more."""
LONGEST_ID = 1e20
TOKEN = re.compile(r'(?i)"[^"]*"|[\\_*].|\[[^\]]*\]|AM/PM|General|h+|m+|s+|d+|y+|\.0+|.')
DAY = datetime.timedelta(days=1)
ANY_TEXT = Column("")


@cache
def _tokens(code: str) -> tuple[str, ...]:
    """Of a number format's first section, without colours, locales and padding."""
    tokens = TOKEN.findall(code)
    first = tokens[: tokens.index(";")] if ";" in tokens else tokens
    return tuple(token for token in first if not re.fullmatch(r"(?i)[_*].|\[(?!(h+|m+|s+)\]).*", token))


@cache
def _units(code: str) -> str:
    return "".join(
        token.strip("[]")[0] for token in _tokens(code) if re.fullmatch(r"(?i)\[?[hmsdy]+\]?", token)
    ).lower()


@cache
def _is_mask(code: str) -> bool:
    """Such as 00000 or 000-0000, which make a code of a number."""
    tokens = _tokens(code)
    return tokens.count("0") > 1 and all(token in "0-() " or token[0] in '"\\' for token in tokens)


def _literal(token: str) -> str:
    return token[1:] if token.startswith("\\") else token.strip('"')


def matters(code: str) -> bool:
    return bool(_units(code)) or _is_mask(code)


def _is_float_in_full(text: str) -> bool:
    """As some programs store a formula's result."""
    return re.fullmatch(r"-?\d+\.\d+", text) is not None and len(text) > DIGITS + 1 and repr(float(text)) == text


def from_serial(number: float, code: str, is_1904: bool) -> Value:
    """A number as the date, time or length of time that its format makes of it."""
    if not _units(code) or abs(number) > 2_900_000:
        return number
    span = datetime.timedelta(milliseconds=round(number * 86_400_000))
    if any(token.startswith("[") for token in _tokens(code)) or (number < 1 and not re.search("[dy]", _units(code))):
        return span
    if 0 <= number < 1 and not is_1904:
        return span
    # Excel counts a 29 February 1900.
    return span + datetime.datetime(*((1904, 1, 1) if is_1904 else (1899, 12, 31 if 0 < number < 60 else 30)))


def as_text(value: Value, code: str = "", column: Column = ANY_TEXT) -> str:
    """`code` is the cell's number format, and `column` the contract's."""
    if type(value) is float and not code and 0 < abs(value) < 10**DIGITS and value.is_integer():
        return StoredNumber(int(value))
    if isinstance(value, str) and column.kind in ("decimal", "integer") and _is_float_in_full(value):
        value = float(value)
    if isinstance(value, str):
        return value if not value or isinstance(value, BrokenCell) else StoredText(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(value, code, column)
    if isinstance(value, datetime.date):
        day = str(value).removesuffix(" 00:00:00")
        return StoredTime(f"{day} 00:00:00" if " " not in day and "h" in _units(code) else day)
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    is_for_reading = column.kind == "time" or re.search("[dy]", _units(code))
    return StoredTime(_span(value, "" if is_for_reading else code) or _whole_span(value))


def _number(value: float, code: str, column: Column) -> str:
    if column.kind == "double" or abs(value) >= LONGEST_ID:
        return StoredNumber(repr(value).removesuffix(".0"))
    if abs(value) >= 10**DIGITS:
        # The last digits of a long id are zeros once a spreadsheet has held it as a number.
        is_exact = abs(value) < 2**53 and value % 10 != 0
        return StoredNumber(repr(value).removesuffix(".0")) if is_exact else BrokenCell(f"{Decimal(repr(value)):.0f}")
    exact = Decimal(repr(value)).normalize()
    is_within_scale = -int(exact.as_tuple().exponent) <= column.scale
    text = f"{exact:f}" if is_within_scale else f"{value:.{DIGITS}g}"
    is_noisy = len(exact.as_tuple().digits) >= NOISY_DIGITS and abs(value - round(value, column.scale)) < NOISE
    if column.kind in NUMERIC and not is_within_scale and is_noisy and column.scale <= NOISE_FREE_PLACES:
        text = f"{Decimal(repr(round(value, column.scale))).normalize():f}"
    if column.kind not in NUMERIC and text.isdigit() and _is_mask(code):
        return StoredNumber(_masked(text, code))
    return StoredNumber("0" if text == "-0" else text)


def _masked(digits: str, code: str) -> str:
    places = _tokens(code).count("0")
    padded = digits.zfill(places)
    groups = [padded[: len(padded) - places + 1], *padded[len(padded) - places + 1 :]]
    return "".join(groups.pop(0) if token == "0" else _literal(token) for token in _tokens(code))


def _span(span: datetime.timedelta, code: str) -> str | None:
    """By its format, unless that leaves a part of it out."""
    if not _units(code):
        return None
    tokens = _tokens(code)
    left = abs(span)
    half = "PM" if left >= DAY / 2 else "AM"
    has_halves = "AM/PM" in map(str.upper, tokens)
    parts = ["-" if span < datetime.timedelta() else ""]
    sizes = {"h": datetime.timedelta(hours=1), "m": datetime.timedelta(minutes=1), "s": datetime.timedelta(seconds=1)}
    for token in tokens:
        unit = token.strip("[]").lower()
        if re.fullmatch("h+|m+|s+", unit):
            count, left = divmod(left, sizes[unit[0]])
            if count >= (24 if unit[0] == "h" else 60) and not token.startswith("["):
                return None
            parts.append(str((count % 12 or 12) if has_halves and unit[0] == "h" else count).zfill(len(unit)))
        elif token.startswith(".0"):
            count, left = divmod(left, sizes["s"] / 10 ** min(len(token) - 1, 6))
            parts.append("." + str(count).zfill(len(token) - 1))
        else:
            parts.append(half if unit == "am/pm" else _literal(token))
    return None if left else "".join(parts)


def _whole_span(span: datetime.timedelta) -> str:
    return _span(span, "[hh]:mm:ss") or _span(span, "[hh]:mm:ss.000000") or ""

"""Settings that might read some values, for `advice` to try. None would lose a sign or a size."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from dbt_airlock.read import numbers
from dbt_airlock.read.contract import Column
from dbt_airlock.read.looks import MISSING_WORD

Choices = list[dict[str, Any]]

DAY_ORDERS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y"]
MONTH_ORDERS = ["%Y %m", "%m %Y", "%b %Y", "%B %Y", "%b %y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", "T%H:%M:%S"]
COUNTS = {
    "epoch_seconds": r"\d{9,10}([.,]\d+)?",
    "epoch_milliseconds": r"\d{12,13}([.,]\d+)?",
    "excel_serial": r"[2-7]\d{4}([.,]\d+)?",
}
AFFIXED = re.compile(r"(\D*?)[.,]?\d(?:[\d.,'\s]*\d)?(\D*)")
SIGN = re.compile(r"(?i)(?<![a-z])(?:cr|dr|db)\.?(?![a-z])|[()<>\u2013\u2014△▲-]")
OPPOSITES = {"cr": ("dr", "db"), "dr": ("cr",), "db": ("cr",)}
MARKS = [(".", ","), (",", "."), (".", " "), (",", " "), (".", "'"), (".", "_")]
"""The decimal and thousands marks that go together."""
COMPACT = ["%Y%m%d%H%M%S", "%Y%m%d%H%M", "%Y%m%d%H", "%d%m%Y", "%m%d%Y", "%Y%m", "%y%m%d", "%d%m%y", "%m%d%y"]
DATE_FORMATS = [
    *(order.replace(" ", mark) + clock for order, mark, clock in itertools.product(DAY_ORDERS, "/.- ", CLOCKS)),
    *(order.replace(" ", mark) for order, mark in itertools.product(MONTH_ORDERS, "/.- ")),
    *COMPACT,
]
# Only words that are known to be neither a sign nor a multiplier.
CURRENCY = re.compile(
    r"(?i)(usd|eur|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron|brl|mxn|zar|sgd|hkd|krw|try|aed"
    r"|kr|zł|kč|ft|fr|rs|rp|rm|lei)\.?"
)
UNIT = re.compile(
    r"(%|°[CF]?|[mk]?g|t|lbs?|oz|m?l|[ck]m|mi|ft|m?s|h|k?Wh?|V|h?Pa|mph|km/h|ppm"
    r"|(?i:pcs?|pieces?|units?|items?|ea|stk|stück|secs?|seconds?|mins|minutes?|hrs?|hours?|days?|weeks?|years?))\.?"
)


def for_missing(values: Sequence[str], column: Column) -> Choices:
    """Not for a spreadsheet's other errors, nor for a year that has lost its century."""
    if all(re.fullmatch(rf"{MISSING_WORD}|0000.*|0001-01-01.*", value) for value in values):
        return [{"missing": list(dict.fromkeys([*column.spelling.missing, *values]))}]
    return []


def for_dates(values: Sequence[str], column: Column) -> Choices:
    """Each format for the first value: in place of those that would read it another way, and beside them."""
    declared = column.spelling.date_formats
    formats = [pattern for pattern in DATE_FORMATS if _fits(values[0], pattern)]
    # Digits that are meant as a date, and have only lost a zero, are no count of days.
    if not formats and not set(declared) & set(COMPACT):
        formats = [name for name, form in COUNTS.items() if re.fullmatch(form, values[0])]
    return [
        {"date_formats": [*kept, pattern]}
        for pattern in formats
        for kept in ([own for own in declared if not are_rivals(own, pattern)], declared)
        if pattern not in declared
    ]


def _fits(value: str, pattern: str) -> bool:
    try:
        moment = datetime.datetime.strptime(value, pattern)
    except ValueError:
        return False
    return pattern not in COMPACT or (1900 <= moment.year < 2100 and moment.strftime(pattern) == value)


def are_rivals(one: str, other: str) -> bool:
    """Whether two formats could read one text as two dates."""
    return one != other and re.sub("%[dmy]", "9", one) == re.sub("%[dmy]", "9", other)


def for_clocks(values: Sequence[str], column: Column) -> Choices:
    pattern = "%H%M%S" if max(map(len, values)) > 4 else "%H%M"
    declared = column.spelling.date_formats
    return [] if pattern in declared else [{"date_formats": [*declared, pattern]}]


def for_marks(values: Sequence[str], column: Column) -> Choices:
    """The decimal and thousands marks under which every one of the values is a number."""
    spelling = column.spelling
    bare = [re.sub(r"\s", " ", re.sub(r"^\D*|\D*$", "", value)) for value in values]
    choices = []
    for point, thousands in MARKS:
        form = rf"(\d+([{thousands}]\d\d)*([{thousands}]\d{{3}})+|\d+)([{point}]\d+)?"
        if all(re.fullmatch(form, value) for value in bare):
            marks = {"thousands_mark": thousands, "decimal_mark": point}
            used = {key: mark for key, mark in marks.items() if any(mark in value for value in bare)}
            replaced = {key: None for key in marks if point != spelling.point and getattr(spelling, key)}
            choices += [replaced | used] if used else []
    return choices


def for_affixes(values: Sequence[str], column: Column) -> Choices:
    """Only if all that stands beside the numbers is a sign and one currency or unit."""
    spelling, forms, affixes = column.spelling, [], set()
    for value in values:
        found = AFFIXED.fullmatch(value)
        # The dash in FR-1001 is no minus.
        if not found or re.match(r"[^\W\d]+-", value):
            return []
        before, after = found.groups()
        if form := _sign_form(before, after):
            forms.append(form)
            before, after = SIGN.sub("", before), SIGN.sub("", after)
        affixes |= {("strip_prefix", before.strip().strip("+-\u2212").strip()), ("strip_suffix", after.strip())}
    stripped: dict[str, str] = {}
    for key, affix in sorted(affixes):
        if affix and affix not in getattr(spelling, key):
            is_known = _is_currency(affix) or (key == "strip_suffix" and UNIT.fullmatch(affix))
            # A second currency or unit is another size.
            if not is_known or stripped or spelling.strip_prefix or spelling.strip_suffix:
                return []
            stripped[key] = affix
    new = [form for form in dict.fromkeys(forms) if form not in (*spelling.negative, *spelling.positive)]
    choices = [_signs([first, *new], column) | stripped for first in new]
    return choices or ([stripped] if stripped else [])


def _sign_form(before: str, after: str) -> str | None:
    """Such as `(#)` or `# CR`, without any currency."""
    signs = SIGN.findall(before), SIGN.findall(after)
    if signs in ((["("], [")"]), (["<"], [">"])):
        return f"{signs[0][0]}#{signs[1][0]}"
    sign, *others = [*signs[0], *signs[1]] or [""]
    if others or sign in "()<>" or signs[0] == ["-"]:
        return None
    space = " " if sign[0].isalpha() else ""
    return f"{sign}{space}#" if signs[0] else f"#{space}{sign}"


def _signs(forms: Sequence[str], column: Column) -> dict[str, Any]:
    """Each form is negative, unless its opposite already is."""
    negative, positive = list(column.spelling.negative), list(column.spelling.positive)
    for form in dict.fromkeys(forms):
        opposites = OPPOSITES.get(form.strip(" #.").lower(), ())
        is_positive = any(other.strip(" #.").lower() in opposites for other in negative)
        (positive if is_positive else negative).append(form)
    signs = {"negative": sorted(negative), "positive": sorted(positive)}
    return {key: own for key, own in signs.items() if own != sorted(getattr(column.spelling, key))}


def _is_currency(affix: str) -> bool:
    symbols = [letter for letter in affix if unicodedata.category(letter) == "Sc" and letter != "¢"]
    is_symbol = len(symbols) == 1 and re.fullmatch("US|CA|AU|NZ|HK|[ACRS]?", affix.removesuffix(symbols[0]))
    return bool(is_symbol or CURRENCY.fullmatch(affix))


def for_size(values: Sequence[str], column: Column) -> Choices:
    """A type that holds these numbers, or the mark that would make them whole."""
    plain = [re.fullmatch(r"[+-]?0*(\d*)(?:\.(\d*?)0*)?", value) for value in values]
    whole, places = (max((len(found[part] or "") for found in plain if found), default=0) for part in (1, 2))
    places = max(places, column.scale)
    is_decimal = all(plain) and whole + places <= 38
    choices = [{"data_type": f"decimal({18 if whole + places < 15 else 38},{places})" if is_decimal else "double"}]
    is_declared = column.spelling.decimal_mark or column.spelling.thousands_mark
    if not is_declared and all(re.fullmatch(numbers.THOUSANDS_LOOKALIKE, value) for value in values):
        choices.append({"thousands_mark": "."})
    return choices

"""The settings under which some values could be read. None is offered that would lose a sign or a size."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from dbt_airlock.intake import numbers
from dbt_airlock.intake.contract import Column
from dbt_airlock.settings.schema import Spelling

DAY_ORDERS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y"]
MONTH_ORDERS = ["%Y %m", "%m %Y", "%b %Y", "%B %Y", "%b %y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", "T%H:%M:%S"]
COUNTS = {
    "epoch_seconds": r"\d{9,10}([.,]\d+)?",
    "epoch_milliseconds": r"\d{12,13}([.,]\d+)?",
    "excel_serial": r"[2-7]\d{4}([.,]\d+)?",
}
AFFIXED = re.compile(r"([^\d]*?)(\s*)[\d.,]?\d(?:[\d.,' ]*\d)?(\s*)([^\d]*)")
SIGN = re.compile(r"(?i)(?<![a-z])(cr|dr|db)\.?(?![a-z])|[()<>\u2013\u2014△▲-]")
OPPOSITES = {"cr": ("dr", "db"), "dr": ("cr",), "db": ("cr",)}
COMPACT = ["%Y%m%d%H%M%S", "%Y%m%d%H%M", "%Y%m%d%H", "%d%m%Y", "%m%d%Y", "%Y%m", "%y%m%d", "%d%m%y", "%m%d%y"]
# Only words that are known to be neither a sign nor a multiplier.
CURRENCY = re.compile(
    r"(?i)(usd|eur|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron|brl|mxn|zar|sgd|hkd|krw|try|aed"
    r"|kr|zł|kč|ft|fr|rs|rp|rm|lei)\.?"
)
UNIT = re.compile(
    r"(%|°[CF]?|[mk]?g|t|lbs?|oz|m?l|[ck]m|mi|ft|m?s|h|k?Wh?|V|h?Pa|mph|km/h|ppm"
    r"|(?i:pcs?|pieces?|units?|items?|ea|stk|stück|secs?|seconds?|mins|minutes?|hrs?|hours?|days?|weeks?|years?))\.?"
)


class Advice(NamedTuple):
    condition: str
    choices: list[dict[str, Any]]


def for_missing(values: Sequence[str], spelling: Spelling) -> Advice:
    return Advice("If that means missing", [{"missing": _with(spelling.missing, values)}])


def for_dates(values: Sequence[str], spelling: Spelling) -> Advice:
    """The usual formats that read every one of the values."""
    candidates = [*itertools.product(DAY_ORDERS, "/.- ", CLOCKS), *itertools.product(MONTH_ORDERS, "/.- ", [""])]
    patterns = [order.replace(" ", mark) + clock for order, mark, clock in candidates]
    formats = [pattern for pattern in [*patterns, *COMPACT] if all(_fits(value, pattern) for value in values)]
    counts = [next((name for name, form in COUNTS.items() if re.fullmatch(form, value)), "") for value in values]
    # Digits that are meant as a date, and have only lost a zero, are no count of days.
    if all(counts) and not formats and not set(spelling.date_formats) & set(COMPACT):
        formats = counts[:1]
    is_month = bool(formats) and all("%d" not in pattern and "%" in pattern for pattern in formats)
    condition = "To read a month as its first day" if is_month else "To say which is meant"
    return Advice(condition, [{"date_formats": _beside(spelling.date_formats, pattern)} for pattern in formats])


def _fits(value: str, pattern: str) -> bool:
    try:
        moment = datetime.datetime.strptime(value, pattern)
    except ValueError:
        return False
    if pattern in COMPACT:
        return 1900 <= moment.year < 2100 and moment.strftime(pattern) == value
    return moment.year >= 1000


def for_both_orders(values: Sequence[str], spelling: Spelling) -> Advice:
    """For a column whose other dates are in the other order of day and month."""
    formats = [choice["date_formats"][0] for choice in for_dates(values[:1], Spelling()).choices[:1]]
    turned = [pattern.translate(str.maketrans("dm", "md")) for pattern in formats]
    both = _with(spelling.date_formats, [*formats, *turned])
    choices = [{"date_formats": both}] if len(both) > len(spelling.date_formats) else []
    return Advice("Ask the sender for one order of day and month. If both are meant", choices)


def for_clocks(values: Sequence[str], spelling: Spelling) -> Advice:
    pattern = "%H%M%S" if max(map(len, values)) > 4 else "%H%M"
    is_new = pattern not in spelling.date_formats
    return Advice("If those are hours and minutes", [{"date_formats": [*spelling.date_formats, pattern]}] * is_new)


def _beside(declared: Sequence[str], pattern: str) -> list[str]:
    """A new format, and those declared that cannot read its values another way."""

    def marks(own: str) -> str:
        return re.sub("%[dmy]", "9", own)

    return [*(own for own in declared if marks(own) != marks(pattern)), pattern]


def for_marks(values: Sequence[str], spelling: Spelling) -> Advice:
    """The decimal and thousands marks under which every one of the values is a number."""
    bare = [re.sub(r"\s", " ", re.sub(r"^[^\d]*|[^\d]*$", "", value)) for value in values]
    choices: list[dict[str, Any]] = []
    for point, thousands in [(".", ","), (",", "."), (".", " "), (",", " "), (".", "'"), (".", "_")]:
        lakhs = r"(,\d\d)*" if thousands == "," else ""
        form = rf"([1-9]\d{{0,2}}{lakhs}([{thousands}]\d{{3}})+|\d+)([{point}]\d+)?"
        if all(re.fullmatch(form, value) for value in bare):
            marks = {"thousands_mark": thousands, "decimal_mark": point}
            used = {key: mark for key, mark in marks.items() if any(mark in value for value in bare)}
            replaced = {key: None for key in marks if point != spelling.point and getattr(spelling, key)}
            choices += [replaced | used] if used and replaced | used not in choices else []
    return Advice("To say which is meant", sorted(choices, key=lambda choice: not choice.get("thousands_mark")))


def for_affixes(values: Sequence[str], spelling: Spelling) -> Advice:
    # The dash in INV-1001 is no minus.
    parts = [None if re.match(r"[^\W\d]+-", value) else AFFIXED.fullmatch(value) for value in values]
    found = [part for part in parts if part]
    forms = dict.fromkeys(filter(None, map(_sign_form, found)))
    if new_forms := [form for form in forms if form not in (*spelling.negative, *spelling.positive)]:
        return _for_signs(new_forms, spelling)
    affixes = {_without_signs(part) for part in found} - {("", "")}
    if len(found) < len(parts) or len(affixes) != 1:
        return Advice("", [])
    ((prefix, suffix),) = affixes
    if (prefix and not _is_currency(prefix)) or (suffix and not (_is_currency(suffix) or UNIT.fullmatch(suffix))):
        return Advice("", [])
    settings: dict[str, Any] = {}
    for key, affix in (("strip_prefix", prefix), ("strip_suffix", suffix)):
        declared = getattr(spelling, key)
        if affix and affix not in declared:
            # Another currency or unit than the declared one is another size.
            if declared:
                return Advice("", [])
            settings[key] = affix
    return Advice("If the unit changes nothing", [settings] if settings else [])


def _sign_form(part: re.Match[str]) -> str | None:
    """Such as `(#)` or `# CR`, without any currency."""
    before, after = ("".join(sign[0] for sign in SIGN.finditer(part[side])) for side in (1, 4))
    if before == "-":
        before = ""
    is_pair = (before, after) in (("(", ")"), ("<", ">"))
    is_lone = not (before and after) and (before or after) and not set(before + after) & set("()<>")
    if not (is_pair or is_lone) or (part[4].strip() in (".-", ",-")):
        return None
    return f"{before}{' ' * before[:1].isalpha()}#{' ' * after[:1].isalpha()}{after}"


def _without_signs(part: re.Match[str]) -> tuple[str, str]:
    before, after = (SIGN.sub("", part[side]) if _sign_form(part) else part[side] for side in (1, 4))
    return before.strip(" +-\u2212"), after.strip()


def _for_signs(new: Sequence[str], spelling: Spelling) -> Advice:
    def are_opposite(one: str, other: str) -> bool:
        return other.strip(" #.").lower() in OPPOSITES.get(one.strip(" #.").lower(), ())

    choices = []
    for first in new:
        negative, positive = list(spelling.negative), list(spelling.positive)
        for form in dict.fromkeys([first, *new]):
            (positive if any(are_opposite(form, other) for other in negative) else negative).append(form)
        choice = {"negative": sorted(negative), "positive": sorted(positive)}
        choices.append({key: value for key, value in choice.items() if value != sorted(getattr(spelling, key))})
    distinct = [choice for index, choice in enumerate(choices) if choice not in choices[:index]]
    has_two_signs = any("positive" in choice for choice in distinct)
    return Advice("To say which sign is meant" if has_two_signs else "If that is a minus", distinct)


def _is_currency(affix: str) -> bool:
    symbols = [letter for letter in affix if unicodedata.category(letter) == "Sc" and letter != "¢"]
    is_symbol = len(symbols) == 1 and re.fullmatch("US|CA|AU|NZ|HK|[ACRS]?", affix.removesuffix(symbols[0]))
    return bool(is_symbol or CURRENCY.fullmatch(affix))


def for_size(values: Sequence[str], column: Column) -> Advice:
    """A type that holds these numbers."""
    plain = [re.fullmatch(r"[+-]?0*(\d*)(?:[.,](\d*?)0*)?", value) for value in values]
    whole, places = (max((len(found[part] or "") for found in plain if found), default=0) for part in (1, 2))
    places = max(places, column.scale)
    if all(plain) and whole + places <= 38:
        wider = f"decimal({18 if whole + places < 15 else 38},{places})"
    elif column.kind != "double" and all(re.fullmatch(numbers.NUMBER, value) for value in values):
        wider = "double"
    else:
        wider = "text"
    condition = "To keep every digit"
    if not column.spelling.decimal_mark and all(re.fullmatch(numbers.THOUSANDS_LOOKALIKE, value) for value in values):
        condition = "If the point marks thousands, state that as the column's thousands_mark. If it does not"
    return Advice(condition, [{"data_type": wider}])


def _with(declared: Sequence[str], new: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*declared, *new]))

"""The settings under which some values could be read. None is offered that would lose a sign or a size."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from dbt_airlock.intake import numbers
from dbt_airlock.settings.schema import Spelling

DAY_ORDERS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y"]
MONTH_ORDERS = ["%Y %m", "%m %Y", "%b %Y", "%B %Y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", "T%H:%M:%S"]
COUNTS = {
    "epoch_seconds": r"\d{9,10}([.,]\d+)?",
    "epoch_milliseconds": r"\d{12,13}([.,]\d+)?",
    "excel_serial": r"[1-7]\d{4}([.,]\d+)?",
}
AFFIXED = re.compile(r"([^\d]*?)(\s*)[\d.,]?\d(?:[\d.,' ]*\d)?(\s*)([^\d]*)")
SIGN = re.compile(r"(?i)(?<![a-z])(cr|dr|db)\.?(?![a-z])|[()<>\u2013\u2014△▲-]")
OPPOSITES = {"cr": ("dr", "db"), "dr": ("cr",), "db": ("cr",)}
CURRENCY_WORDS = re.compile(r"[A-Z]{3}|(?i:kr|zł|kč|ft|fr|rs|rp|rm|lei)\.?")
NOT_UNITS = re.compile(
    r"(?i)cr|dr|db|neg|minus|credit|debit|soll|haben|north|south|east|west|est|approx|ca|max|min|up|down|"
    r"k|mm?|mn|mio|mln|mrd|bn|tsd|lakh|crore|dozen|doz|hundred|thousand|million|billion"
)
ONE_LETTER_UNITS = "glsht"


class Advice(NamedTuple):
    condition: str
    choices: list[dict[str, Any]]


def for_missing(values: Sequence[str], spelling: Spelling) -> Advice:
    return Advice("If that means missing", [{"missing": _with(spelling.missing, values)}])


def for_dates(values: Sequence[str], spelling: Spelling) -> Advice:
    """The usual formats that read every one of the values."""

    def fits(pattern: str) -> bool:
        try:
            return all(datetime.datetime.strptime(value, pattern).year >= 1000 for value in values)
        except ValueError:
            return False

    candidates = [*itertools.product(DAY_ORDERS, "/.- ", CLOCKS), *itertools.product(MONTH_ORDERS, "/.- ", [""])]
    formats = list(filter(fits, (order.replace(" ", mark) + clock for order, mark, clock in candidates)))
    counts = [next((name for name, form in COUNTS.items() if re.fullmatch(form, value)), "") for value in values]
    formats += counts[:1] if all(counts) else []
    is_month = any("%d" not in pattern and "%" in pattern for pattern in formats)
    condition = "To read a month as its first day" if is_month else "To say which is meant"
    return Advice(condition, [{"date_formats": _beside(spelling.date_formats, pattern)} for pattern in formats])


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
        form = rf"([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d+)([{point}]\d+)?"
        if all(re.fullmatch(form, value) for value in bare):
            marks = {"thousands_mark": thousands, "decimal_mark": point}
            used = {key: mark for key, mark in marks.items() if any(mark in value for value in bare)}
            replaced = {key: None for key in marks if point != spelling.point and getattr(spelling, key)}
            choices += [replaced | used] if used and replaced | used not in choices else []
    return Advice("To say which is meant", sorted(choices, key=lambda choice: not choice.get("thousands_mark")))


def for_affixes(values: Sequence[str], spelling: Spelling) -> Advice:
    parts = [AFFIXED.fullmatch(value) for value in values]
    found = [part for part in parts if part]
    forms = dict.fromkeys(filter(None, map(_sign_form, found)))
    if new_forms := [form for form in forms if form not in (*spelling.negative, *spelling.positive)]:
        return _for_signs(new_forms, spelling)
    affixes = {_without_signs(part) for part in found} - {("", "")}
    if len(found) < len(parts) or len(affixes) != 1:
        return Advice("", [])
    ((prefix, suffix),) = affixes
    if (prefix and not _is_currency(prefix)) or (suffix and not (_is_currency(suffix) or _is_unit(suffix))):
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
    return Advice(
        "To say which sign is meant" if any("positive" in c for c in distinct) else "If that is a minus", distinct
    )


def _is_currency(affix: str) -> bool:
    symbols = [letter for letter in affix if unicodedata.category(letter) == "Sc"]
    is_symbol = len(symbols) == 1 and re.fullmatch("[A-Z]{0,3}", affix.removesuffix(symbols[0])) is not None
    return is_symbol or (CURRENCY_WORDS.fullmatch(affix) is not None and not NOT_UNITS.fullmatch(affix))


def _is_unit(suffix: str) -> bool:
    if suffix in ("%", "°", "°C", "°F", *ONE_LETTER_UNITS):
        return True
    return re.fullmatch(r"[^\W\d_][^\W\d_/]*/?[^\W\d_]+\.?", suffix) is not None and not NOT_UNITS.fullmatch(
        suffix.rstrip(".")
    )


def for_size(values: Sequence[str], kind: str) -> Advice:
    """A type that holds these numbers."""
    plain = [re.fullmatch(r"[+-]?0*(\d*)(?:[.,](\d*?)0*)?", value) for value in values]
    whole, places = (max((len(found[part] or "") for found in plain if found), default=0) for part in (1, 2))
    if not all(plain) or whole + places > 38:
        wider = (
            "double" if kind != "double" and all(re.fullmatch(numbers.NUMBER, value) for value in values) else "text"
        )
    else:
        wider = f"decimal({18 if whole + places < 15 else 38},{places})"
    return Advice("To keep every digit", [{"data_type": wider}])


def _with(declared: Sequence[str], new: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*declared, *new]))

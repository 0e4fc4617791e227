"""Readings of a drafted column that only the user can confirm."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dbt_airlock.intake import advice, numbers
from dbt_airlock.intake.causes import CLOCK_ALONE
from dbt_airlock.intake.cells import NUMERIC, TEMPORAL
from dbt_airlock.intake.looks import MISSING_WORD
from dbt_airlock.intake.offers import either
from dbt_airlock.intake.survey import Survey
from dbt_airlock.settings.schema import Spelling

Choices = Sequence[Mapping[str, Any]]

NAMES_A_TIME = re.compile(r"(?i)time|date|epoch|stamp|(^|[_ ])(at|on|ts|day|when|created|updated)$")
STRAYS_QUOTED = 3


@dataclass(frozen=True)
class Hint:
    note: str
    choices: Choices = ()


def hint_for(found: Survey, spelling: Spelling) -> Hint | None:
    if found.strays:
        return _for_strays(found, spelling)
    if found.mixes_orders:
        return Hint("some dates have the day first and others the month. Ask the sender for one order.")
    values = [value.strip() for value in found.examples]
    if found.kind in NUMERIC and NAMES_A_TIME.search(found.name) and found.low and found.high:
        formats = advice.for_dates([found.low, found.high], spelling).choices
        counts = [choice for choice in formats if "%" not in choice["date_formats"][-1]]
        return Hint(f"kept as numbers. {_to_read('timestamp', counts)}", counts) if counts else None
    if found.kind != "text" or not values:
        return None
    if found.lookalikes:
        first, second = found.lookalikes
        because = f"{first!r} and {second!r} would become one number"
        return Hint(f"kept as text, since {because}. If they are one, change its data_type.")
    kept = f"kept as text, such as {found.examples[0][:40]!r}."
    if all(re.fullmatch(CLOCK_ALONE.replace(r"\pZ", r"\s"), value) for value in values):
        return Hint(f"{kept} If those are times of day, set `data_type: time`.")
    type_name, choices = _reading(values, spelling)
    return Hint(f"{kept} {_to_read(type_name, choices)}", choices) if choices else None


def _to_read(type_name: str, choices: Choices) -> str:
    return f"To read it as {type_name}, set `data_type: {type_name}` and {either(choices)}."


def _for_strays(found: Survey, spelling: Spelling) -> Hint:
    examples = [f"{stray.value[:40]!r} on line {stray.line} of {stray.file}" for stray in found.strays[:STRAYS_QUOTED]]
    values = [stray.value.strip() for stray in found.strays]
    choices: Choices = []
    if words := [value for value in values if re.fullmatch(MISSING_WORD, value)]:
        choices = advice.for_missing(words, spelling).choices
    elif found.kind != "text":
        type_name, choices = _reading(values, spelling)
        choices = [choice for choice in choices if not advice.UNIT.fullmatch(choice.get("strip_suffix", ""))]
        choices = choices if (type_name not in TEMPORAL) == (found.kind in NUMERIC) else []
    are_not = "are a spreadsheet's errors or have lost digits" if found.kind == "text" else f"are not {found.kind}"
    note = f"{found.stray_count} of {found.present} values {are_not} ({', '.join(examples)}). They stop the build."
    return Hint(f"{note} If that is how they are written, set {either(choices)}." if choices else note, choices)


def _reading(values: Sequence[str], spelling: Spelling) -> tuple[str, Choices]:
    """A type, and the settings that could each make these values readable as it."""
    unread = [value for value in values if not re.fullmatch(numbers.NUMBER, value)]
    if unread and (formats := advice.for_dates(values, spelling).choices):
        return "timestamp" if ":" in formats[0]["date_formats"][-1] else "date", formats
    is_money = not any(re.search(r"[.,](\d{4,}|\d{3}\D*$)", value) for value in values)
    number_type = "decimal(18,2)" if is_money else "double"
    if affixed := [value for value in unread if re.search(r"^[+-]?[^\d+-]|\D$", value)]:
        choices = advice.for_affixes(affixed, spelling).choices
        has_a_unit = any(advice.UNIT.fullmatch(choice.get("strip_suffix", "")) for choice in choices)
        return number_type, [] if has_a_unit and len(affixed) < len(values) else choices
    doubtful = unread or [value for value in values if re.fullmatch(numbers.THOUSANDS_LOOKALIKE, value)]
    return number_type, advice.for_marks(doubtful, spelling).choices if doubtful else []

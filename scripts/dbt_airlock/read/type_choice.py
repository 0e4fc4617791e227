"""The type that holds a column's values with no loss, and makes no two of them one."""

from collections.abc import Collection, Mapping
from typing import Any

STRAY_SHARE = 0.1
"""Up to this share of unreadable values leaves a column a number or a date."""
FEW_STRAYS = 2
"""So many may be slips, even in a short column, and even if they look like codes."""
MONEY_PLACES = 2
MOST_FIXED_PLACES = 4


def choose_type(tally: Mapping[str, Any] | None, declared: Collection[str | None], has_lookalikes: bool) -> str:
    """`tally` is a row of TALLIES, if the column has values. `declared` are the types that its files give it."""
    if "text" in declared:
        return "text"
    if len(declared) == 1 and (stated := next(iter(declared))):
        count = {"timestamp": "moments", "time": "clocks"}.get(stated)
        is_too_fine = tally and count and tally[count]["cells"] < tally["judged"]
        return "text" if is_too_fine else stated
    if tally is None:
        return "text"

    if _is_mostly(tally, "moments") and tally["moments"]["cells"] >= tally["numbers"]["cells"]:
        return "date" if tally["is_days"] else "timestamp"
    if _is_mostly(tally, "clocks") and not tally["has_bare_hours"]:
        return "time"
    if tally["is_stored_as_text"]:
        return "text"
    has_codes = tally["has_codes"] or tally["codes"] > FEW_STRAYS
    if _is_mostly(tally, "numbers") and not (has_codes or tally["could_be_thousands"] or has_lookalikes):
        return _number_type(tally)
    return "boolean" if _is_mostly(tally, "booleans") else "text"


def _is_mostly(tally: Mapping[str, Any], what: str) -> bool:
    readable, files_with_strays = tally[what]["cells"], tally[what]["files_with_others"]
    strays = tally["judged"] - readable
    # What most files do is no accident.
    is_a_habit = files_with_strays > max(1, tally["files"] / 2)
    is_rare = strays <= max(FEW_STRAYS, STRAY_SHARE * tally["judged"]) and readable >= 2 * strays
    return bool(readable > 0 and is_rare and not is_a_habit)


def _number_type(tally: Mapping[str, Any]) -> str:
    if tally["is_integers"] or (tally["is_long_integers"] and tally["has_exponents"]):
        return "integer"
    places, is_plain = tally["most_places"], not tally["has_exponents"]
    digits = 18 if tally["largest"] < 1e13 else 38
    is_exact = places <= MONEY_PLACES or tally["fewest_places"] == places <= MOST_FIXED_PLACES
    if is_plain and is_exact and tally["largest"] < 1e33:
        return f"decimal({digits},{max(places, MONEY_PLACES) if places else 0})"
    if tally["is_doubles"]:
        return "double"
    return f"decimal(38,{places})" if is_plain and tally["largest"] < 10 ** (37 - places) else "text"

"""The standard's own quality checks, as terms."""

import math
from collections.abc import Mapping
from typing import Any

from dbt_airlock.contracts.standard.document import Check
from dbt_airlock.contracts.standard.terms import Term

MEANS_NONE = ({"mustBe": 0}, {"mustBeLessOrEqualTo": 0})


def terms_for(check: Check, column: str | None, names: Mapping[str, str]) -> list[Term]:
    """None where Airlock has no rule that says just the same. `names` has each column's name in the project."""
    if check.type != "library":
        return []
    extras = check.model_extra or {}
    operators = {key: value for key, value in extras.items() if key.startswith("must")}
    metric, given, is_in_rows = check.metric or check.rule, check.arguments, check.unit in (None, "rows")
    # Version 3.0 has its list beside the rule, and needs no operator for it.
    if metric == "validValues":
        metric, operators = "invalidValues", operators or {"mustBe": 0}
        given = {"validValues": extras.get("validValues"), **given}
    if metric == "rowCount":
        return _row_counts(operators) if is_in_rows and not given else []
    if operators not in MEANS_NONE and not (is_in_rows and operators == {"mustBeLessThan": 1}):
        return []
    if metric in ("duplicateValues", "duplicateCount"):
        listed = given.get("properties")
        key = [names.get(str(name)) for name in listed] if isinstance(listed, list) else [column]
        return [Term("unique", tuple(map(str, dict.fromkeys(key))))] if key and all(key) else []
    if column is None:
        return []
    words = given.get("missingValues", [])
    is_only_empty = isinstance(words, list) and all(word in (None, "") for word in words)
    if metric == "nullValues" or (metric == "missingValues" and is_only_empty):
        return [Term("required", (column,))]
    kinds = {"validValues": "values", "pattern": "pattern"}
    if metric == "invalidValues" and given.keys() <= kinds.keys():
        return [Term(kinds[key], (column,), value) for key, value in given.items()]
    return []


def _row_counts(operators: Mapping[str, Any]) -> list[Term]:
    terms = []
    for operator, value in operators.items():
        ends = value if operator == "mustBeBetween" and isinstance(value, list) else [value, value]
        if len(ends) != 2 or not all(type(end) in (int, float) and abs(end) < 2**63 for end in ends):
            return []
        low, high = ends
        above, below = {"fewest_rows": math.floor(low) + 1}, {"most_rows": math.ceil(high) - 1}
        bounds = {
            "mustBe": {"fewest_rows": low, "most_rows": high},
            "mustBeGreaterOrEqualTo": {"fewest_rows": low},
            "mustBeLessOrEqualTo": {"most_rows": high},
            "mustBeGreaterThan": above,
            "mustBeLessThan": below,
            # The standard defines it as the two before.
            "mustBeBetween": above | below,
        }
        if operator not in bounds:
            return []
        terms += [Term(name, (), bound) for name, bound in bounds[operator].items()]
    return terms

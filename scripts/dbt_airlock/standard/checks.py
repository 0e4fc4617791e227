"""The standard's own quality checks, as terms."""

import math
from collections.abc import Mapping

from dbt_airlock.standard.document import Check
from dbt_airlock.standard.terms import Term

MEANS_NONE = ({"mustBe": 0}, {"mustBeLessOrEqualTo": 0})


def terms_for(check: Check, column: str | None, names: Mapping[str, str]) -> list[Term]:
    """None where Airlock has no rule that says just the same. `names` has each column's name in the project."""
    if check.type != "library":
        return []
    operators = {key: value for key, value in (check.model_extra or {}).items() if key.startswith("must")}
    if check.metric == "rowCount":
        return _row_counts(operators) if check.unit in (None, "rows") and not check.arguments else []
    if operators not in MEANS_NONE:
        return []
    given = check.arguments
    if check.metric == "duplicateValues":
        listed = given.get("properties")
        key = [names.get(str(name)) for name in listed] if isinstance(listed, list) else [column]
        return [Term("unique", tuple(map(str, key)))] if key and all(key) else []
    if column is None:
        return []
    words = given.get("missingValues", [])
    is_only_empty = isinstance(words, list) and all(word in (None, "") for word in words)
    if check.metric == "nullValues" or (check.metric == "missingValues" and is_only_empty):
        return [Term("required", (column,))]
    kinds = {"validValues": "values", "pattern": "pattern"}
    if check.metric == "invalidValues" and given.keys() <= kinds.keys():
        return [Term(kinds[key], (column,), value) for key, value in given.items()]
    return []


def _row_counts(operators: Mapping[str, object]) -> list[Term]:
    terms = []
    for operator, value in operators.items():
        ends = value if isinstance(value, list) else [value, value]
        if len(ends) != 2 or not all(isinstance(end, int | float) and math.isfinite(end) for end in ends):
            return []
        low, high = ends
        bounds = {
            "mustBe": {"fewest_rows": low, "most_rows": high},
            "mustBeBetween": {"fewest_rows": low, "most_rows": high},
            "mustBeGreaterOrEqualTo": {"fewest_rows": low},
            "mustBeGreaterThan": {"fewest_rows": math.floor(low) + 1},
            "mustBeLessOrEqualTo": {"most_rows": high},
            "mustBeLessThan": {"most_rows": math.ceil(high) - 1},
        }
        if operator not in bounds:
            return []
        terms += [Term(name, (), bound) for name, bound in bounds[operator].items()]
    return terms

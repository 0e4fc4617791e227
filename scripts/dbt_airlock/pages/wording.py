"""Rules, faults and figures, in words for someone who has not read the manual."""

import re

from dbt_airlock.explain.report import RuleResult
from dbt_airlock.pages.data import FailingRow, Tally
from dbt_airlock.templating import in_plain_words
from dbt_airlock.words import some

LONGEST_VALUE = 80
LONGEST_SENTENCE = 300
NUMBER = re.compile(r"-?\d+(\.\d+)?")
LONG_FRACTION = re.compile(r"(?<![\w.])\d+\.\d{7,}(e[-+]?\d+)?(?![\w.]\w)")


def rule_title(rule: RuleResult) -> str:
    """What the rule expects. A rule that does not say has only its name, which dbt may have made up."""
    if rule.claim != rule.name:
        return cut(in_plain_words(rule), LONGEST_SENTENCE)
    if rule.type == "singular":
        return rule.name.replace("_", " ")
    kind = rule.type.replace("_", " ")
    return f"{some(rule.columns, 3)}: {kind}" if rule.columns else kind


def fault(rule: RuleResult, failure: FailingRow | Tally) -> str:
    """What is wrong. A stored reason may be a fault already, or else only what the rule asks for."""
    column, reason = failure.column_name, cut(failure.reason, LONGEST_SENTENCE)
    if rule.is_measured:
        return LONG_FRACTION.sub(lambda found: figure(float(found[0])), reason)
    if rule.returns in ("columns", "files"):
        return reason
    value = None if failure.value is None else _quoted(failure.value)
    if column and reason == f"{column} must be present":
        return f"{column} is missing"
    if column and value and reason.startswith(f"{column} must "):
        return f"{column} is {value}, but {reason.removeprefix(f'{column} ')}"
    if failure.reason == rule.claim or (" must " in reason and not value):
        subject = f"{column} is {value}, which" if column and value else "This row"
        return f"{subject} breaks the rule “{rule_title(rule)}”"
    return f"{reason} (found {value})" if value else reason


def place_of(failure: FailingRow | Tally) -> str:
    """Its batch, file and line, as far as they are known."""
    in_file = f"{failure.file}, line {failure.line}" if failure.file and failure.line else failure.file
    if in_file and failure.batch and failure.batch != failure.file:
        return f"{cut(failure.batch)} ({in_file})"
    return in_file or cut(failure.batch or "")


def figure(number: float) -> str:
    """With no more digits than tell its size."""
    if abs(number) >= 1e15:
        return f"{number:.3g}"
    if abs(number) >= 1000 or number == round(number):
        return f"{number:,.0f}"
    return f"{number:.4g}" if abs(number) >= 1 else f"{number:.3g}"


def limits(least: float | None, most: float | None) -> str:
    if least is not None and most is not None:
        return figure(least) if least == most else f"{figure(least)} to {figure(most)}"
    if least is not None:
        return f"at least {figure(least)}"
    return "" if most is None else f"at most {figure(most)}"


def listed(names: list[str]) -> str:
    """As in "a, b and c"."""
    if len(names) > 4:
        return some(names, 3)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def cut(text: str, longest: int = LONGEST_VALUE) -> str:
    return text if len(text) <= longest else text[:longest] + "… (cut)"


def _quoted(value: str) -> str:
    return cut(value) if NUMBER.fullmatch(value) else f"“{cut(value)}”"

"""One thing that was found: a code with its parameters, and what is done about it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dbt_airlock.explain.sentences import SENTENCES
from dbt_airlock.words import counted, some

LABELS = {
    "stop": "FAIL",
    "hold_batch": "HELD",
    "set_aside": "ASIDE",
    "warn": "WARN",
    "not_judged": "WARN",
    "tolerated": "NOTE",
    "pass": "NOTE",
}
"""Of each action, from the gravest on."""
OPTIONAL = re.compile(r"\[(.*?)\]")
PARAMETER = re.compile(r"\{(\w+)(?::(.*?))?\}")


@dataclass(frozen=True)
class Finding:
    action: str
    message: str
    remedy: str | None = None
    rule: str | None = None
    code: str = ""
    """Empty in a report of 0.2.0 or earlier."""
    parameters: dict[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, code: str, action: str, rule: str | None = None, /, **given: Any) -> "Finding":
        parameters = {name: value for name, value in given.items() if _has_value(value)}
        message, remedy = (_worded(text, {"rule": rule, **parameters}) for text in SENTENCES[code])
        return cls(action, message, remedy.strip() or None, rule, code, parameters)

    @property
    def label(self) -> str:
        return LABELS[self.action]


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(LABELS).index(finding.action))


def likewise(others: int, last: str | None) -> dict[str, Any]:
    """The parameters of a finding on one file or batch that others have too."""
    if others > 1:
        return {"others": others, "last": last}
    return {"second": last} if others else {}


def _has_value(value: Any) -> bool:
    return value is not None and value is not False and value not in ("", [])


def _worded(text: str, parameters: Mapping[str, Any]) -> str:
    def if_given(part: re.Match[str]) -> str:
        return part[1] if all(name in parameters for name, _ in PARAMETER.findall(part[1])) else ""

    return PARAMETER.sub(lambda found: _shown(parameters.get(found[1], ""), found[2]), OPTIONAL.sub(if_given, text))


def _shown(value: Any, form: str | None) -> str:
    if value is True:
        return ""
    if isinstance(value, list):
        return some(value, 3)
    if form == ",":
        return f"{value:,}"
    return counted(value, form) if form else str(value)

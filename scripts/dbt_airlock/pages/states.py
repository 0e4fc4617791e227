"""What became of a rule, a batch or a row. The page has one word and one sign for each state."""

from collections.abc import Iterable

from dbt_airlock.explain.report import Report, RuleResult

# The gravest first. Each has a sign as well as a colour.
STATES = {
    "fail": ("✕", "Stopped"),
    "held": ("■", "Held"),
    "dismissed": ("□", "Dismissed"),
    "aside": ("◆", "Set aside"),
    "waived": ("✎", "Has a waiver"),
    "warn": ("▲", "Warned"),
    "superseded": ("↷", "Superseded"),
    "left_out": ("\N{MINUS SIGN}", "Left out"),
    "not_judged": ("?", "Not judged"),
    "pass": ("✓", "Passed"),
    "skipped": ("·", "Not run"),
}
STATE_OF_ACTION = {
    "stop": "fail",
    "hold_batch": "held",
    "dismissed": "dismissed",
    "set_aside": "aside",
    "waived": "waived",
    "warn": "warn",
    "not_judged": "not_judged",
    "tolerated": "pass",
    "pass": "pass",
}
STATE_OF_STATUS = {"fail": "fail", "error": "fail", "warn": "warn", "not_judged": "not_judged", "pass": "pass"}
KEEPING_OUT = ("fail", "held", "dismissed", "aside")


def state_of_action(rule: RuleResult, action: str) -> str:
    # Another package's test may have a threshold, below which its failures only warn.
    if action == "stop" and rule.status == "warn" and not rule.blocks:
        return "warn"
    return STATE_OF_ACTION.get(action, "warn")


def state_of_status(status: str) -> str:
    return STATE_OF_STATUS.get(status, "skipped")


def gravity(state: str) -> int:
    return list(STATES).index(state)


def gravest(states: Iterable[str]) -> str:
    return min(states, key=gravity)


def rules_not_run(report: Report) -> int:
    return sum(state_of_status(rule.status) == "skipped" for rule in report.rules)


def did_all_rules_run(report: Report) -> bool:
    return not rules_not_run(report) and all(rule.status != "error" for rule in report.rules)

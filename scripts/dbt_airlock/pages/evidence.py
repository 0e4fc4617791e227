"""What the rules would miss, from what `prove` and `backtest` found. Old results are told apart."""

import math
import re
import shlex
from collections.abc import Mapping
from typing import Any

from dbt_airlock.evidence.results import CLEAN, GATE, catches, false_alarms, swept
from dbt_airlock.explain.report import RuleResult
from dbt_airlock.pages import charts
from dbt_airlock.pages.chart_labels import rounded
from dbt_airlock.pages.data import PageData
from dbt_airlock.templating import in_plain_words

DAMAGES_SHOWN = 3
LONG_FRACTION = re.compile(r"'?(-?\d+\.\d{10,}|-?5e-324)'?")


def evidence_view(page: PageData, prove: dict[str, Any] | None, backtest: dict[str, Any] | None) -> dict[str, Any]:
    report = page.report
    built = {step.name for step in report.steps}
    return {
        "dataset": shlex.quote(report.dataset or ""),
        "needs_build": any(rule.id not in page.charts.marks for rule in report.rules),
        "unjudged_columns": report.unguarded_columns,
        "unbuilt_tables": [name for name in page.published if name not in built],
        "proof": _proof(page, prove) if prove else None,
        "trials": _trials(page, backtest) if backtest else None,
    }


def _changed_rules(page: PageData, results: Mapping[str, Any]) -> list[RuleResult]:
    """The rules of this run that the results do not speak of, as they are written now."""
    then, now = results.get("marks", {}), page.charts.marks
    return [rule for rule in page.report.rules if rule.id not in then or then[rule.id] != now.get(rule.id)]


def _proof(page: PageData, prove: Mapping[str, Any]) -> dict[str, Any]:
    """Each rule is proven on its own, so the result stands for those that have not changed."""
    entries = {entry["id"]: entry for entry in prove["rules"]}
    changed = {rule.id for rule in _changed_rules(page, prove)}
    tried = [rule for rule in page.report.rules if rule.id in entries and rule.id not in changed]
    unproven = [rule for rule in tried if entries[rule.id]["status"] == "unproven"]
    return {
        "at": prove["at"],
        "is_marked": "marks" in prove,
        "total": len(page.report.rules),
        "proven": len(tried) - len(unproven),
        "unproven": [_unproven(rule, entries[rule.id]) for rule in unproven],
        "untried": [rule.name for rule in page.report.rules if rule not in tried],
    }


def _unproven(rule: RuleResult, entry: Mapping[str, Any]) -> dict[str, Any]:
    missed = [trial["damage"] for trial in entry["tried"] if trial["result"] != "caught"]
    return {
        "name": rule.name,
        "table": rule.table,
        "sentence": in_plain_words(rule),
        "note": (entry["note"] or "").replace("`", ""),
        "missed": len(missed),
        "examples": [_damage_words(text) for text in missed[:DAMAGES_SHOWN]],
    }


def _damage_words(damage: str) -> str:
    return LONG_FRACTION.sub(_shortened, damage.replace(" = ", " set to ", 1))


def _shortened(number: re.Match[str]) -> str:
    """Damage often lies a hair past a limit, and must not read as the limit itself."""
    exact = float(number[1])
    near = round(exact, 6)
    if near != exact and math.isclose(near, exact, rel_tol=1e-12, abs_tol=1e-12):
        return f"just {'over' if exact > near else 'under'} {rounded(near, 12)}"
    return rounded(exact, 6)


def _trials(page: PageData, backtest: Mapping[str, Any]) -> dict[str, Any]:
    """The gate is all its rules together, so a change in any of them puts the whole result out of date."""
    rules = {rule.name: rule for rule in page.report.rules}
    names = [name for name in backtest["fired"][CLEAN] if name != GATE]
    changed = {rule.name for rule in _changed_rules(page, backtest)}
    # Vars may have given the run's rules other actions than the backtest's had.
    changed |= {
        name for name in names if name not in rules or (rules[name].action != "warn") != (name in backtest["gate"])
    }
    faults = [_fault(backtest, fault, names) for fault in backtest["fired"] if fault != CLEAN]
    faults.sort(key=lambda fault: (fault["gate"].share, fault["name"]))
    alarms = {name: false_alarms(backtest, name) for name in names}
    return {
        "at": backtest["at"],
        "is_marked": "marks" in backtest,
        "changed": sorted(changed),
        "table": backtest["table"],
        "batches": backtest["batches"],
        "period": backtest["period"],
        "has_gate": bool(backtest["gate"]),
        "false_alarms": false_alarms(backtest, GATE),
        "missed": [fault for fault in faults if fault["state"] in ("missed", "partly")],
        "untold": [fault for fault in faults if fault["state"] == "untold"],
        "caught": [fault for fault in faults if fault["state"] == "caught"],
        "not_run": [_words(backtest, fault) for fault in backtest["not_run"]],
        "rules": [
            {
                "name": name,
                "sentence": in_plain_words(rules[name]) if name in rules else name,
                "only_warns": name not in backtest["gate"],
                "alarms": alarms[name],
                "catches": [(fault["words"], fault["by"][name]) for fault in faults if name in fault["by"]],
            }
            for name in sorted(names, key=lambda name: (name not in backtest["gate"], -alarms[name].found, name))
        ],
        "sweeps": [_sweep(backtest, fault) for fault in backtest.get("sweep", {})],
    }


def _words(backtest: Mapping[str, Any], fault: str) -> str:
    return str(backtest.get("faults", {}).get(fault, fault))


def _fault(backtest: Mapping[str, Any], fault: str, rules: list[str]) -> dict[str, Any]:
    gate = catches(backtest, fault, GATE)
    by = {rule: count for rule in rules if (count := catches(backtest, fault, rule)).found}
    warnings = [(rule, count) for rule, count in by.items() if rule not in backtest["gate"]]
    if not gate.of and backtest["gate"]:
        state = "untold"
    elif not gate.found:
        state = "missed"
    else:
        state = "partly" if gate.found < gate.of else "caught"
    return {
        "name": fault,
        "words": _words(backtest, fault),
        "state": state,
        "gate": gate,
        "by": by,
        "warning": max(warnings, key=lambda warning: warning[1].found, default=None),
    }


def _sweep(backtest: Mapping[str, Any], fault: str) -> dict[str, Any]:
    steps = swept(backtest, fault)
    measure = backtest.get("sizes", {}).get(fault, "size of the fault")
    ordered = sorted(steps)
    return {
        "words": _words(backtest, fault),
        "of": steps[0][1].of,
        "first": next((rounded(size) for size, count in steps if count.share > 0.5), None),
        "chart": charts.sweep([size for size, _ in ordered], [count.share for _, count in ordered], measure),
    }

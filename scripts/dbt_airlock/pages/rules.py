"""The rules of a run, as the page lists them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from dbt_airlock import sql
from dbt_airlock.pages.data import FailingRow, PageData
from dbt_airlock.report import RuleResult
from dbt_airlock.templating import in_plain_words, percent, tidy_sql
from dbt_airlock.words import counted

ACTIONS = {
    "stop": "stops the dataset",
    "hold_batch": "holds the batch",
    "set_aside": "sets rows aside",
    "warn": "warns",
}
# In the order in which they are listed. Each has a sign as well as a colour.
STATES = {
    "fail": ("✕", "Failed"),
    "error": ("✕", "Error"),
    "held": ("■", "Held"),
    "aside": ("◆", "Set aside"),
    "warn": ("▲", "Warned"),
    "not_judged": ("?", "Not judged"),
    "pass": ("✓", "Passed"),
    "skipped": ("·", "Not run"),
}
LONGEST_CELL = 80
MOST_CELLS = 30
LONGEST_SQL = 20_000
PAGE_CELLS = 25_000


def state_of(rule: RuleResult) -> str:
    actions = {finding.action for finding in rule.findings}
    if rule.status == "warn":
        return "held" if "hold_batch" in actions else "aside" if "set_aside" in actions else "warn"
    return rule.status if rule.status in STATES else "skipped"


def listed_rules(page: PageData) -> list[dict[str, Any]]:
    report, compiled = page.report, dict(page.sql)
    budget = PAGE_CELLS // max(len(page.samples), 1)
    rules = [
        {
            **dict(rule),
            "sentence": in_plain_words(rule),
            "state": state_of(rule),
            "findings": sorted(rule.findings, key=lambda found: [*ACTIONS, found.action].index(found.action)),
            "does": ACTIONS[rule.action],
            "tally": _tally(rule),
            "sample": _sample(page.samples.get(rule.id, []), budget),
            "sql": _cut(tidy_sql(compiled.get(rule.id, "")), LONGEST_SQL),
            "query": (
                f"select * from {page.quarantine}\nwhere run_id = {sql.literal(report.run_id)} "
                f"and dataset = {sql.literal(str(report.dataset))} and rule = {sql.literal(rule.name)}"
            ),
        }
        for rule in report.rules
    ]
    return sorted(rules, key=lambda rule: list(STATES).index(str(rule["state"])))


def _tally(rule: RuleResult) -> str:
    failures, examined, measured = rule.failures, rule.rows_examined, rule.measurements
    if examined is None:
        return ""
    if rule.is_measured and len(measured) == 1 and measured[0].measured is not None:
        return f"measured {measured[0].measured:,.6g}"
    if rule.is_measured:
        total = rule.measured_count
        return f"{failures:,} of {counted(total, 'measurement')}" + f" ({percent(failures, total or 1)})" * bool(
            failures
        )
    if rule.returns in ("files", "columns"):
        return counted(failures, "finding")
    return f"{failures:,} of {counted(examined, 'row')}" + f" ({percent(failures, examined or 1)})" * bool(failures)


def _sample(entries: Sequence[FailingRow], budget: int) -> dict[str, Any]:
    """Failing rows as a table. Where it is too wide, the bad columns are the last to go."""
    rows = [json.loads(entry.row_json, parse_float=str) for entry in entries]
    marks = [{*re.split(", ", (entry.column_name or "").lower()), "measured", "_raw_text"} for entry in entries]
    names = list(dict.fromkeys(name for row in rows for name in row))
    bad = {name for name in names if any(name.lower() in marked for marked in marks)}
    kept = set(sorted(names, key=lambda name: name not in bad)[:MOST_CELLS])
    columns = [name for name in names if name in kept]
    shown = [
        {
            "place": f"{entry.file} line {entry.line}" if entry.file and entry.line else entry.batch or "",
            "reason": _cut(entry.reason, 3 * LONGEST_CELL),
            "cells": [(_cell(row.get(name)), name.lower() in marked) for name in columns],
        }
        for entry, row, marked in zip(entries, rows, marks, strict=True)
    ]
    return {
        "columns": columns,
        "rows": shown[: max(1, budget // (len(columns) + 2))],
        "hidden": len(names) - len(columns),
    }


def _cell(value: Any) -> str | None:
    return None if value is None else _cut(value if isinstance(value, str) else json.dumps(value), LONGEST_CELL)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "… (cut)"

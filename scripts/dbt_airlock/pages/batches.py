"""The batches of a run: a calendar if they are days, else a timeline."""

import calendar
import contextlib
import datetime
import itertools
from typing import Any

from dbt_airlock.pages.data import PageData

STATE_OF_ACTION = {"stop": "fail", "hold_batch": "held", "dismissed": "held", "set_aside": "aside"}
STATE_OF_ACTION |= {"waived": "warn", "warn": "warn", "superseded": "warn"}
MOST_MONTHS = 60
MOST_LISTED = 100


def batch_view(page: PageData) -> dict[str, Any]:
    report = page.report
    holding = {rule.table for rule in report.rules if rule.action == "hold_batch"}
    sizes = {batch: rows for table, batch, rows in page.batches if table in holding or not holding}
    sizes |= {name: 0 for name in report.held_batches if name not in sizes}
    failures: dict[str, list[tuple[str, str]]] = {}
    for batch, action, rule in page.batch_failures:
        failures.setdefault(batch, []).append((action, rule))
    batches: list[dict[str, Any]] = [
        {
            "name": name,
            "rows": rows,
            "state": next(
                (state for action, state in STATE_OF_ACTION.items() if action in dict(failures.get(name, []))), "pass"
            ),
            "rules": list(dict.fromkeys(rule for _, rule in failures.get(name, []))),
        }
        for name, rows in sorted(sizes.items())
    ]
    days = {day: batch for batch in batches if (day := _day(batch["name"]))}
    listed = [batch for batch in batches if not days or batch["state"] != "pass" or not _day(batch["name"])]
    months = [
        {
            "name": f"{year}-{month:02}",
            "days": [days.get(datetime.date(year, month, day)) for day in _days_of(year, month)],
        }
        for (year, month), _ in itertools.groupby(sorted(days), key=lambda day: (day.year, day.month))
    ]
    return {
        "count": len(batches),
        "months": months[-MOST_MONTHS:],
        "earlier_months": max(len(months) - MOST_MONTHS, 0),
        "listed": listed[-MOST_LISTED:],
        "unlisted": max(len(listed) - MOST_LISTED, 0),
    }


def _day(name: str) -> datetime.date | None:
    with contextlib.suppress(ValueError):
        day = datetime.date.fromisoformat(name)
        return day if str(day) == name else None
    return None


def _days_of(year: int, month: int) -> range:
    return range(1, calendar.monthrange(year, month)[1] + 1)

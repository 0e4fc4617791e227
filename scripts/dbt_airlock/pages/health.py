"""Putting the page and the note together, from the audit tables and the latest evidence."""

import datetime
import json
from collections.abc import Mapping
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.lab import results_path
from dbt_airlock.pages.batches import batch_view
from dbt_airlock.pages.rules import STATES, listed_rules
from dbt_airlock.project.runner import Dbt
from dbt_airlock.writing import counted, render

SAMPLE_ROWS = 25
RUNS_SHOWN = 20


def gather(dbt: Dbt, dataset: str | None) -> list[dict[str, Any]]:
    """What is known of this dataset, or of each that has been built."""
    names = [dataset] if dataset else dbt.ask("_dataset_names")
    pages = dbt.ask_all([("_page_data", [name, SAMPLE_ROWS, RUNS_SHOWN]) for name in names])
    if not any(pages):
        raise AirlockError(f"no run of {dataset or 'any dataset'} is recorded. Run `dbt build` first.")
    return [{**page, **_evidence(dbt, page["report"]["dataset"])} for page in pages if page]


def as_html(pages: list[dict[str, Any]], now: datetime.datetime) -> str:
    # matplotlib is slow to import, and the note does without it.
    from dbt_airlock.pages import charts
    from dbt_airlock.pages.columns import column_cards

    for page in pages:
        backtest = page["backtest"] or {}
        page["columns"] = list(column_cards(page))
        page["sweeps"] = {
            fault: charts.sweep(
                [step["size"] for step in steps], [step["fired"]["gate"] / backtest["batches"] for step in steps]
            )
            for fault, steps in backtest.get("sweep", {}).items()
        }
    return render("health.html", pages=[_view(page, now) for page in pages], states=STATES, now=now)


def as_note(pages: list[dict[str, Any]], now: datetime.datetime) -> str:
    return "\n".join(render("note.md", **_view(page, now)) for page in pages)


def figures(page: Mapping[str, Any]) -> dict[str, int]:
    """Rows read from all inputs; kept, in the largest published table; set aside and held, at any step."""
    report = page["report"]
    steps = report["steps"]
    kept = [step["rows"] for step in steps if step["name"] in page["published"] and report["status"] != "stopped"]
    return {
        "read": sum(step["rows"] for step in steps if step["name"] in page["roots"]),
        "kept": max(kept, default=0),
        "set aside": sum(step["set_aside"] for step in steps),
        "held": sum(step["held"] for step in steps),
    }


def _view(page: dict[str, Any], now: datetime.datetime) -> dict[str, Any]:
    (published_at,) = page["published_at"][0]
    history = {(run, rule): (status, failures) for run, rule, status, failures in page["history"]}
    return {
        **page,
        "figures": figures(page),
        "rules": listed_rules(page),
        "timeline": batch_view(page),
        "history": history,
        "eventful": {rule for (_, rule), (status, _) in history.items() if status in ("warn", "fail", "error")},
        "published_at": published_at and published_at[:16],
        "age": published_at and _age(now - datetime.datetime.fromisoformat(published_at).replace(tzinfo=datetime.UTC)),
    }


def _age(span: datetime.timedelta) -> str:
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if span.total_seconds() >= seconds:
            return counted(int(span.total_seconds() // seconds), unit)
    return "less than a minute"


def _evidence(dbt: Dbt, dataset: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for command in ("prove", "backtest"):
        path = results_path(dbt, command, dataset)
        found[command] = json.loads(path.read_bytes()) if path.is_file() else None
        if found[command]:
            found[command]["at"] = datetime.datetime.fromtimestamp(path.stat().st_mtime, datetime.UTC)
    return found

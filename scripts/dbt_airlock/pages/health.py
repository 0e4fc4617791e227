"""Putting the page and the note together, from the audit tables and the latest evidence."""

import datetime
import json
from dataclasses import dataclass
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.lab import results_path
from dbt_airlock.pages.bands import band_plots
from dbt_airlock.pages.batches import batch_view
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.rules import STATES, listed_rules
from dbt_airlock.project.runner import Dbt
from dbt_airlock.templating import render
from dbt_airlock.words import counted

SAMPLE_ROWS = 25
RUNS_SHOWN = 20


@dataclass(frozen=True)
class Page:
    data: PageData
    evidence: dict[str, Any]
    """The kept results of `prove` and `backtest`, as those commands print them."""


def gather(dbt: Dbt, dataset: str | None) -> list[Page]:
    """What is known of this dataset, or of each that has been built."""
    names = [dataset] if dataset else dbt.ask("_dataset_names", answer=list[str])
    found = dbt.ask_all([("_page_data", [name, SAMPLE_ROWS, RUNS_SHOWN]) for name in names], list[PageData])
    pages = [Page(data, _evidence(dbt, name)) for name, some in zip(names, found, strict=True) for data in some]
    if not pages:
        raise AirlockError(f"no run of {dataset or 'any dataset'} is recorded. Run `dbt build` first.")
    return pages


def as_html(pages: list[Page], now: datetime.datetime) -> str:
    # matplotlib is slow to import, and the note does without it.
    from dbt_airlock.pages.columns import column_cards
    from dbt_airlock.pages.evidence import evidence_view

    views = [
        {
            **_view(page, now),
            "columns": list(column_cards(page.data)),
            "evidence": evidence_view(page.data, page.evidence["prove"], page.evidence["backtest"]),
            "plots": band_plots(page.data.charts.bands),
        }
        for page in pages
    ]
    return render("health.html", pages=views, states=STATES, now=now)


def as_note(pages: list[Page], now: datetime.datetime) -> str:
    return "\n".join(render("note.md", **_view(page, now)) for page in pages)


def figures(data: PageData) -> dict[str, int]:
    """Rows read from all inputs; kept, in the largest published table; set aside and held, at any step."""
    steps = data.report.steps
    kept = [step.rows for step in steps if step.name in data.published and data.report.status != "stopped"]
    return {
        "read": sum(step.rows for step in steps if step.name in data.roots),
        "kept": max(kept, default=0),
        "set aside": sum(step.set_aside for step in steps),
        "held": sum(step.held for step in steps),
        **({"superseded": sum(step.superseded for step in steps)} if any(step.superseded for step in steps) else {}),
    }


def _view(page: Page, now: datetime.datetime) -> dict[str, Any]:
    data = page.data
    (published_at,) = data.published_at[0]
    history = {(run, rule): (status, failures) for run, rule, status, failures in data.history}
    return {
        **dict(data),
        **page.evidence,
        "figures": figures(data),
        "rules": listed_rules(data),
        "timeline": batch_view(data),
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

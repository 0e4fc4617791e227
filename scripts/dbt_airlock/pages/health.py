"""Putting the pages and the note together, from the ledger and the latest evidence."""

import datetime
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.results import results_path
from dbt_airlock.operate.status import Status, status_of
from dbt_airlock.pages.bands import band_plots
from dbt_airlock.pages.banner import banner_of, is_trial
from dbt_airlock.pages.batches import batches_of
from dbt_airlock.pages.changes import changes_of
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.note import requests_of
from dbt_airlock.pages.problems import problems_of
from dbt_airlock.pages.rules import listed_rules
from dbt_airlock.pages.states import STATE_OF_ACTION, STATES, gravity
from dbt_airlock.pages.sums import sums_of
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import target_of
from dbt_airlock.templating import render

SAMPLE_ROWS = 25
RUNS_SHOWN = 20
# Users' text cannot match, since its angle brackets are escaped.
ANCHOR = re.compile(r'(<(?:a|h\d|section|details|li)\b[^<>]*? (?:id="|href="#))')


@dataclass(frozen=True)
class Page:
    data: PageData
    evidence: dict[str, Any]
    """The kept results of `prove` and `backtest`, as those commands print them."""
    status: Status | None

    @property
    def dataset(self) -> str:
        return str(self.data.report.dataset)


def gather(dbt: Dbt, dataset: str | None, with_trials: bool = False) -> list[Page]:
    """What is known of this dataset, or of each that has been built."""
    names = [dataset] if dataset else dbt.ask("_dataset_names", answer=list[str])
    found = dbt.ask_all(
        [("_page_data", [name, with_trials, SAMPLE_ROWS, RUNS_SHOWN]) for name in names], list[PageData]
    )
    pages = [
        Page(data, _evidence(dbt, name), _status(dbt, data))
        for name, some in zip(names, found, strict=True)
        for data in some
    ]
    if not pages:
        raise AirlockError(f"no run of {dataset or 'any dataset'} is recorded. Run `dbt build` first.")
    return pages


def as_html(pages: list[Page], now: datetime.datetime) -> str:
    """One file. With several datasets, it starts with their index."""
    if len(pages) == 1:
        return as_page(pages[0], now)
    parts = [_index(pages, [f"#d{number}-top" for number in range(len(pages))], now)]
    parts += [ANCHOR.sub(rf"\1d{number}-", _article(page, now, None)) for number, page in enumerate(pages)]
    return _framed("all datasets", "\n".join(parts))


def as_page(page: Page, now: datetime.datetime, index_link: str | None = None) -> str:
    return _framed(page.dataset, _article(page, now, index_link))


def as_index(pages: list[Page], links: list[str], now: datetime.datetime) -> str:
    return _framed("all datasets", _index(pages, links, now))


def as_note(pages: list[Page], now: datetime.datetime) -> str:
    views = [_view(page, now) for page in pages]
    return "\n".join(render("note.md", **view, requests=requests_of(view["changes"])) for view in views)


def figures(data: PageData) -> dict[str, int]:
    """For `--json`: rows read from all inputs; kept, in the largest published table; kept out, at any step."""
    steps, roots = data.report.steps, {node.id for node in data.nodes if not node.parents}
    kept = [step.rows for step in steps if step.name in data.published and data.report.status != "stopped"]
    return {
        "read": sum(step.rows for step in steps if step.id in roots),
        "kept": max(kept, default=0),
        "set aside": sum(step.set_aside for step in steps),
        "held": sum(step.held for step in steps),
        **({"superseded": sum(step.superseded for step in steps)} if any(step.superseded for step in steps) else {}),
    }


def _framed(title: str, body: str) -> str:
    return render("health_frame.html", title=title, body=Markup(body))


def _index(pages: list[Page], links: list[str], now: datetime.datetime) -> str:
    entries = [
        (page.dataset, link, banner_of(page.data, problems_of(page.data), page.status, now))
        for page, link in zip(pages, links, strict=True)
    ]
    entries.sort(key=lambda entry: (not entry[2].must_act, gravity(entry[2].tone)))
    return render("health_index.html", entries=entries, now=now)


def _article(page: Page, now: datetime.datetime, index_link: str | None) -> str:
    # matplotlib is slow to import, and the note does without it.
    from dbt_airlock.pages.columns import column_cards
    from dbt_airlock.pages.evidence import evidence_view

    data, view = page.data, _view(page, now)
    view |= {
        "sums": sums_of(data, view["problems"]),
        "timeline": batches_of(data, view["problems"]),
        "columns": list(column_cards(data)),
        "evidence": evidence_view(data, page.evidence["prove"], page.evidence["backtest"]),
        "plots": band_plots(data.charts.bands),
    }
    return render("health.html", page=view, states=STATES, state_of_action=STATE_OF_ACTION, index=index_link, now=now)


def _view(page: Page, now: datetime.datetime) -> dict[str, Any]:
    """What the page and the note share."""
    data = page.data
    problems = problems_of(data)
    return {
        **dict(data),
        **page.evidence,
        "banner": banner_of(data, problems, page.status, now),
        "problems": problems,
        "rules": listed_rules(data, problems),
        "changes": changes_of(data.report),
        "is_trial": is_trial(data.report),
    }


def _status(dbt: Dbt, data: PageData) -> Status | None:
    """A folder that cannot be read has stopped the run too, and the page says why."""
    with suppress(AirlockError):
        return None if data.report.status == "checked" else status_of(target_of(dbt), str(data.report.dataset))
    return None


def _evidence(dbt: Dbt, dataset: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for command in ("prove", "backtest"):
        path = results_path(dbt, command, dataset)
        found[command] = json.loads(path.read_bytes()) if path.is_file() else None
        if found[command]:
            found[command]["at"] = datetime.datetime.fromtimestamp(path.stat().st_mtime, datetime.UTC)
    return found

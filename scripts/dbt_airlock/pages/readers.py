"""What readers have: which version, with how many rows and up to which batch."""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection

from dbt_airlock.explain.report import PublishedTable
from dbt_airlock.messages import Message
from dbt_airlock.operate.status import Status
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.wording import cut, listed
from dbt_airlock.words import counted


class Published(Message):
    """What is needed of a report, whatever its format."""

    tables: tuple[PublishedTable, ...] = ()


def readers_of(page: PageData, status: Status | None, now: datetime.datetime) -> str:
    report = page.report
    if status and report.version and any(need.key == "gone" for need in status.mishaps):
        return status.readers
    if rollback := page.rollback:
        return f"Readers were put back to version {rollback[0]}{_contents(page)} The reason given: {rollback[1]}"
    if not (report.version and page.publication):
        return f"{report.readers}."
    published_at = datetime.datetime.fromisoformat(page.publication[0][0]).replace(tzinfo=datetime.UTC)
    return f"{report.readers}{_contents(page)} It was published {_age(now - published_at)} before this page was made."


def _contents(page: PageData) -> str:
    """The end of a sentence on a version."""
    if not page.publication:
        return "."
    tables = sorted(Published.model_validate_json(page.publication[0][1]).tables, key=lambda table: -table.rows)
    sizes = listed([f"{table.name} ({counted(table.rows, 'row')})" for table in tables])
    latest = _latest_batch(page)
    return (f": {sizes}." if sizes else ".") + (f" Its latest batch is {cut(latest)}." if latest else "")


def _latest_batch(page: PageData) -> str | None:
    """Of the table with the fewest, since a model may have left some out."""
    by_table: dict[str, dict[str, str]] = defaultdict(dict)
    for table, batch, period in page.published_batches:
        by_table[table][batch] = period or ""
    periods = min((each for each in by_table.values() if len(each) > 1), key=len, default={})
    if not all(periods.values()) and not _are_in_order_of_numbers(periods):
        return None
    return max(periods, key=lambda batch: (periods[batch], [*map(int, re.findall(r"\d+", batch))]), default=None)


def _are_in_order_of_numbers(names: Collection[str]) -> bool:
    """They must be alike, and have one number or else start with the year. A date may have its day first."""
    numbers = [re.findall(r"\d+", name) for name in names]
    are_alike = len({re.sub(r"\d+", "0", name) for name in names}) == 1
    return are_alike and all(len(own) == 1 or (own and len(own[0]) == 4) for own in numbers)


def _age(span: datetime.timedelta) -> str:
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if span.total_seconds() >= seconds:
            return counted(int(span.total_seconds() // seconds), unit)
    return "less than a minute"

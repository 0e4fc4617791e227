"""Telling each address what has changed since it was last told."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_airlock.delivery.standing import FOLDER
from dbt_airlock.disk import as_json, digest_of, replace_text
from dbt_airlock.engines.locks import lock_file
from dbt_airlock.errors import AirlockError
from dbt_airlock.operate.needs import Need
from dbt_airlock.operate.status import Status, too_old_key
from dbt_airlock.report import Report

VARIABLE = "AIRLOCK_NOTIFY"
TOLD = FOLDER / "notify" / "told.json"
MOST_LINES = 10
# Chat services take these for mentions and links, even in plain text.
INERT = {"<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", "](": "] ("}


@dataclass(frozen=True)
class Sent:
    dataset: str
    service: str
    title: str
    is_delivered: bool


def notify(addresses: str, statuses: Sequence[Status], output: Path, with_values: bool) -> list[Sent]:
    """What each address knows is kept apart, so that one which is down is tried again and the others are not."""
    services = _services(addresses)
    path = output / TOLD
    path.parent.mkdir(parents=True, exist_ok=True)
    release = lock_file(path.with_suffix(".lock"))
    if release is None:
        raise AirlockError("another `airlock notify` is running.")
    try:
        told: dict[str, list[str]] = json.loads(path.read_bytes()) if path.is_file() else {}
        sent = []
        for status in statuses:
            for address, service in services.items():
                entry, keys = f"{status.dataset} {address}", [need.key for need in status.needs]
                # Only a build ends that need. A call without --max-hours does not see it.
                keys += {too_old_key(status.last_build_at)} & {*told.get(entry, [])} - {*keys}
                if message := _message(status, told.get(entry, []), keys, output if with_values else None):
                    title, body = map(_inert, message)
                    is_delivered = bool(service.notify(body, title, "failure" if keys else "success", "text"))
                    sent.append(Sent(status.dataset, str(service[0].service_name), title, is_delivered))
                    if not is_delivered:
                        continue
                told[entry] = keys
                replace_text(path, as_json(told))
        return sent
    finally:
        release()


def _inert(text: str) -> str:
    for active, harmless in INERT.items():
        text = text.replace(active, harmless)
    return text


def _services(addresses: str) -> dict[str, Any]:
    """By a hash of the address, which holds a secret."""
    import apprise
    from apprise.utils.parse import parse_urls

    logging.getLogger("apprise").disabled = True
    services = {}
    for number, address in enumerate(parse_urls(addresses), start=1):
        service = services[digest_of(address)[:16]] = apprise.Apprise()
        if not service.add(address):
            raise AirlockError(f"address {number} in {VARIABLE} is not one that Apprise knows.")
    if not services:
        raise AirlockError(f"set {VARIABLE} to one or more Apprise addresses, such as slack://... or mailto://...")
    return services


def _message(
    status: Status, told: Sequence[str], keys: Sequence[str], values_from: Path | None
) -> tuple[str, str] | None:
    new = [need for need in status.needs if need.key not in told]
    if told and not keys:
        return f"{status.dataset} has recovered", f"Nothing needs a person any more. {status.readers}"
    if not new:
        return None
    lines = list(_lines(new))
    if still := len(status.needs) - len(new):
        lines.append(f"Still open from before: {still}. `airlock status` lists all.")
    if values_from:
        lines += _findings(values_from / "reports" / f"{status.dataset}.json")
    return f"{status.dataset} needs a person", "\n".join([*lines, status.readers])


def _lines(needs: Sequence[Need]) -> Iterator[str]:
    for need in needs[:MOST_LINES]:
        yield f"- {' '.join(need.message.split())} {need.remedy}".rstrip()
    if len(needs) > MOST_LINES:
        yield f"- And {len(needs) - MOST_LINES} more."


def _findings(path: Path) -> list[str]:
    """The verdict's own words, which quote values."""
    report = Report.model_validate_json(path.read_bytes()) if path.is_file() else None
    if report is None or report.not_published_because:
        return []
    grave = [found for rule in report.rules for found in rule.findings if found.action in ("stop", "hold_batch")]
    return [*(f"{found.message} {found.remedy or ''}" for found in grave), *report.problems][:MOST_LINES]

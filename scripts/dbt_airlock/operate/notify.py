"""Telling each address what has changed since it was last told."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dbt_airlock.delivery.standing import read_status, standing_of, write_status
from dbt_airlock.engines.locks import alone_with
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.state import Need
from dbt_airlock.operate.addresses import Address
from dbt_airlock.operate.status import Status, too_old_key
from dbt_airlock.store.base import Store, StoreError

TOLD = "notify/told.json"
MOST_LINES = 10
# Chat services take these for mentions and links, even in plain text.
INERT = {"<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", "@": "\N{FULLWIDTH COMMERCIAL AT}", "](": "] ("}
JSON_TEXTS = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"(?:, )?)+\]')
ESCAPED_IN_JSON = re.compile(r"[<@`*&]|(?<=\])\(|(?<= ) ")


@dataclass(frozen=True)
class Sent:
    dataset: str
    service: str
    address: int
    title: str
    is_delivered: bool
    cause: str | None


def notify(addresses: Sequence[Address], statuses: Sequence[Status], store: Store, with_values: bool) -> list[Sent]:
    """What each address knows is kept apart, so that one which is down is tried again and the others are not."""
    with alone_with(store.lock_path(TOLD), AirlockError("another `airlock notify` is running.")):
        told: dict[str, list[str]] = json.loads(read_status(store, TOLD) or "{}")
        sent = []
        for status in statuses:
            for address in addresses:
                entry, keys = f"{status.dataset} {address.key}", [need.key for need in status.state.needs]
                # Only a build ends that need. A call without --max-hours does not see it.
                keys += {too_old_key(status.last_build_at)} & {*told.get(entry, [])} - {*keys}
                if message := _message(status, told.get(entry, []), keys, store if with_values else None):
                    title, body = map(_inert, message)
                    cause = address.send(title, body, is_failure=bool(keys))
                    sent.append(Sent(status.dataset, address.service, address.number, title, not cause, cause))
                    if cause:
                        continue
                told[entry] = keys
                # A full disk is what the other addresses must hear of, so it is raised only when all have been tried.
                with suppress(OSError, StoreError):
                    write_status(store, TOLD, told)
        if sent:
            write_status(store, TOLD, told)
        return sent


def tell_of_no_store(addresses: Sequence[Address], project: str, error: StoreError) -> None:
    """Each time, since what was told is in the store too."""
    for address in addresses:
        address.send(_inert(f"{project} needs a person"), _inert(f"No build can run: {error}"), is_failure=True)


def _inert(text: str) -> str:
    """A JSON list is there to be pasted into a command or a setting, so it gets escapes that keep its meaning."""
    text = JSON_TEXTS.sub(lambda texts: ESCAPED_IN_JSON.sub(_json_escape, texts[0]), text)
    for active, harmless in INERT.items():
        text = text.replace(active, harmless)
    return text


def _json_escape(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def _message(
    status: Status, told: Sequence[str], keys: Sequence[str], values_from: Store | None
) -> tuple[str, str] | None:
    new = [need for need in status.state.needs if need.key not in told]
    if told and not keys:
        return f"{status.dataset} has recovered", f"Nothing needs a person any more. {status.readers}"
    if not new:
        return None
    lines = list(_lines(new))
    if still := len(status.state.needs) - len(new):
        lines.append(f"Still open from before: {still}. `airlock status` lists all.")
    if values_from and (standing := standing_of(values_from, status.dataset)):
        lines += standing.findings
    return f"{status.dataset} needs a person", "\n".join([*lines, status.readers])


def _lines(needs: Sequence[Need]) -> Iterator[str]:
    for need in needs[:MOST_LINES]:
        yield f"- {' '.join(need.finding.message.splitlines())} {need.finding.remedy or ''}".rstrip()
    if len(needs) > MOST_LINES:
        yield f"- And {len(needs) - MOST_LINES} more."

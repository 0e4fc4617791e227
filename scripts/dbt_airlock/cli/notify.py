"""Tell the addresses in AIRLOCK_NOTIFY what has broken or recovered. Exit 1 if a message could not be sent."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from dbt_airlock.cli import status
from dbt_airlock.cli.output import say, show
from dbt_airlock.cli.project_options import dbt_of
from dbt_airlock.delivery.target import store_of
from dbt_airlock.operate.addresses import VARIABLE, read_addresses
from dbt_airlock.operate.notify import Sent, notify, tell_of_no_store
from dbt_airlock.operate.status import statuses
from dbt_airlock.project.place import target_of
from dbt_airlock.store.base import StoreError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--values", action="store_true", help="add the verdict's own words, which quote values")
    status.add_arguments(parser)


def run(given: Namespace) -> int:
    addresses, refusals = read_addresses(os.environ.get(VARIABLE, ""))
    for refusal in refusals:
        say(f"airlock: {refusal}", is_error=True)
    if not addresses:
        return 2
    target = target_of(dbt_of(given))
    try:
        found = statuses(target, given.dataset, given.max_hours)
    except StoreError as error:
        tell_of_no_store(addresses, given.dataset or target.project.resolve().name, error)
        raise
    sent = notify(addresses, found, store_of(target), given.values)
    show(given, {"messages": list(map(asdict, sent))}, "\n".join(map(_line, sent)) or "Nothing has changed.")
    return 2 if refusals else int(not all(each.is_delivered for each in sent))


def _line(sent: Sent) -> str:
    if sent.is_delivered:
        return f"Told {sent.service}: {sent.title}."
    return (
        f"Could not tell {sent.service} (address {sent.address}) that {sent.title}: {sent.cause}. "
        "The next `airlock notify` tries again."
    )

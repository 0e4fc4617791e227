"""Tell the addresses in AIRLOCK_NOTIFY what has broken or recovered. Exit 1 if a message could not be sent."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from dbt_airlock.commands import status
from dbt_airlock.commands.output import show
from dbt_airlock.commands.project_options import dbt_of
from dbt_airlock.delivery.target import output_of
from dbt_airlock.operate.notify import VARIABLE, notify
from dbt_airlock.operate.status import statuses
from dbt_airlock.project.place import target_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--values", action="store_true", help="add the verdict's own words, which quote values")
    status.add_arguments(parser)


def run(given: Namespace) -> int:
    target = target_of(dbt_of(given))
    found = statuses(target, given.dataset, given.max_hours)
    sent = notify(os.environ.get(VARIABLE, ""), found, target.project / output_of(target), given.values)
    lines = [
        f"Told {each.service}: {each.title}."
        if each.is_delivered
        else f"Could not tell {each.service}: {each.title}. The next `airlock notify` tries again."
        for each in sent
    ]
    show(given, {"messages": list(map(asdict, sent))}, "\n".join(lines) or "Nothing has changed.")
    return int(not all(each.is_delivered for each in sent))

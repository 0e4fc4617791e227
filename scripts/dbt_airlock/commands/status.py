"""Say what readers have and what needs a person. Exit 1 if anything does."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict

from dbt_airlock.commands.output import add_json_option, show
from dbt_airlock.commands.project_options import add_project_options, dbt_of
from dbt_airlock.operate.status import Status, in_words, statuses
from dbt_airlock.project.place import target_of

MOST_LINES = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every one")
    parser.add_argument("--max-hours", type=float, metavar="N", help="a person is needed if the last build is older")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    found = statuses(target_of(dbt_of(given)), given.dataset, given.max_hours)
    plain = {each.dataset: asdict(each) | {"rollback": each.rollback and dict(each.rollback)} for each in found}
    show(given, plain, "\n".join(line for status in found for line in _lines(status)))
    return int(any(status.needs for status in found))


def _lines(status: Status) -> Iterator[str]:
    yield f"{status.dataset}: {'NEEDS A PERSON' if status.needs else 'ROLLED BACK' if status.rollback else 'OK'}."
    yield f"  {status.readers}"
    if status.rollback:
        yield f"  It was rolled back at {in_words(status.rollback.at)}: {status.rollback.reason}"
    if status.last_build_at:
        outcome = "published" if status.last_build == "published" else "published nothing"
        yield f"  The last build that finished began at {in_words(status.last_build_at)}, and {outcome}."
    if status.last_attempt == "running":
        yield "  A build is running."
    for need in status.needs[:MOST_LINES]:
        yield f"  {'HELD' if need.is_held else 'FAIL'}  {need.message}"
        if need.remedy:
            yield f"        {need.remedy}"
    if len(status.needs) > MOST_LINES:
        yield f"        ... and {len(status.needs) - MOST_LINES} more: see --json."

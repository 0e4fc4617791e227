"""Say what readers have and what needs a person. Exit 1 if anything does."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.explain.state import Need
from dbt_airlock.explain.verdict import lines_of
from dbt_airlock.operate.status import Status, in_words, statuses
from dbt_airlock.project.place import target_of

MOST_LINES = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every dataset")
    parser.add_argument(
        "--max-hours", type=float, metavar="N", help="a person is needed if the last build is older than this"
    )
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    found = statuses(target_of(dbt_of(given)), given.dataset, given.max_hours)
    plain = {status.dataset: _plain(status) for status in found}
    show(given, plain, "\n".join(line for status in found for line in _lines(status)))
    return int(any(status.state.needs for status in found))


def _plain(status: Status) -> dict[str, Any]:
    facts = {name: value for name, value in vars(status).items() if name not in ("state", "mishaps")}
    needs = list(map(_plain_need, status.state.needs))
    return facts | {"rollback": status.state.rollback and dict(status.state.rollback), "needs": needs}


def _plain_need(need: Need) -> dict[str, Any]:
    words = {"message": need.finding.message, "remedy": need.finding.remedy or ""}
    return {"key": need.key, **words, "since": need.since, "is_held": need.finding.action == "hold_batch"}


def _lines(status: Status) -> Iterator[str]:
    needs, rollback = status.state.needs, status.state.rollback
    yield f"{status.dataset}: {status.state.name.upper()}."
    yield f"  {status.readers}"
    if rollback:
        yield f"  It was rolled back at {in_words(rollback.at)}: {rollback.reason}"
    if status.last_build_at:
        outcome = "published" if status.last_build == "published" else "published nothing"
        yield f"  The last build that finished began at {in_words(status.last_build_at)}, and {outcome}."
    if status.last_attempt == "running":
        yield "  A build is running."
    for lines in lines_of(need.finding for need in needs[:MOST_LINES]):
        yield from lines
    if len(needs) > MOST_LINES:
        yield f"        ... and {len(needs) - MOST_LINES} more: see --json."

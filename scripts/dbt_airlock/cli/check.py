"""Judge files against their feed's contract and rules, and change nothing. Exit 1 if they fail."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from dbt_airlock.checking.check import run_check
from dbt_airlock.checking.findings import verdict_of
from dbt_airlock.checking.rows import failures_of
from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of

MOST_FAILURES = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--feed", help="the feed's seed or dataset; default: the only one, or the one with this header")
    parser.add_argument("--alone", action="store_true", help="do not compare with the files that readers have")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    check = run_check(dbt_of(given), given.files, given.feed, given.alone)
    with check.connection:
        found = verdict_of(check)
        failures = [asdict(failure) for failure in failures_of(check, MOST_FAILURES)] if given.json else []
    plain = {"verdict": found.verdict, "ok": found.ok, **asdict(found), "failures": failures}
    show(given, plain, "\n".join(found.lines()))
    return int(not found.ok)

"""Let a held batch through as it is now, by writing a waiver for the rules that hold it."""

from argparse import ArgumentParser, Namespace

from dbt_airlock.commands.output import add_json_option, show
from dbt_airlock.commands.project_options import add_project_options, dbt_of
from dbt_airlock.operate.decisions import release


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("batch", metavar="BATCH")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why the batch can be trusted")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    path, rules = release(dbt_of(given), given.dataset, given.batch, given.reason)
    text = f"Waived {', '.join(rules)} for {given.batch} in {path}. Commit it; the next build publishes the batch."
    show(given, {"path": path, "batch": given.batch, "rules": rules}, text)
    return 0

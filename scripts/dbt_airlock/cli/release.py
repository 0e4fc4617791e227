"""Let a held batch through as it is now, by writing a waiver for the rules that hold it."""

from argparse import ArgumentParser, Namespace
from urllib.parse import unquote

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.explain.report import LIMITS_ON_LOSS
from dbt_airlock.operate.decisions import release


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("batch", metavar="BATCH", help="the batch, file or table that the verdict names")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why the batch can be trusted")
    parser.add_argument("--encoded", action="store_true", help="BATCH is percent-encoded, as an alert may give it")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    batch = unquote(given.batch) if given.encoded else given.batch
    path, rules = release(dbt_of(given), given.dataset, batch, given.reason)
    caution = "The rows that were lost stay out." if LIMITS_ON_LOSS & set(rules) else "The other rules still judge it."
    text = f"Waived {', '.join(rules)} for {batch} in {path}. {caution} Commit the file, and build again."
    show(given, {"path": path, "batch": batch, "rules": rules}, text)
    return 0

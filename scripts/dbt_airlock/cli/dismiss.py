"""Accept that held batches, or files that were passed over, stay out."""

from argparse import ArgumentParser, Namespace
from urllib.parse import unquote

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.operate.decisions import dismiss
from dbt_airlock.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument(
        "batches",
        nargs="+",
        metavar="BATCH",
        help="a name, or a glob in quotes such as '2025-*', for batches that are held now",
    )
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why they can stay out")
    parser.add_argument("--encoded", action="store_true", help="BATCH is percent-encoded, as an alert may give it")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    patterns = list(map(unquote, given.batches)) if given.encoded else given.batches
    path, batches = dismiss(dbt_of(given), given.dataset, patterns, given.reason)
    named = batches[0] if len(batches) == 1 else counted(len(batches), "batch")
    show(given, {"path": path, "batches": batches}, f"Dismissed {named} in {path}. Commit it, and build again.")
    return 0

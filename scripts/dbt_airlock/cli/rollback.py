"""Give readers an earlier version, in the tables and the files, until the rollback is ended."""

from argparse import ArgumentParser, Namespace

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.delivery.attempts import alone_with_the_store
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.place import target_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("version", nargs="?", metavar="VERSION", help="the name of a folder in deliveries/DATASET/")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why readers should not have the newest")
    parser.add_argument("--end", action="store_true", help="let the next build publish again")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt, dataset, reason = dbt_of(given), given.dataset, " ".join(given.reason.split())
    if given.end == bool(given.version):
        raise AirlockError("give either a VERSION or --end")
    if given.end:
        with alone_with_the_store(target_of(dbt)):
            version = dbt.ask("_end_rollback", dataset, answer=str)
        text = f"The rollback is ended. Readers have version {version} until the next build publishes."
    elif not reason:
        raise AirlockError("--reason must say why readers are put back")
    else:
        with alone_with_the_store(target_of(dbt)):
            version = dbt.ask("_roll_back", dataset, given.version, reason, answer=str)
        text = (
            f"Readers of {dataset} have version {version}. No build publishes until: airlock rollback {dataset} --end"
        )
    show(given, {"dataset": dataset, "version": version, "is_rolled_back": not given.end}, text)
    return 0

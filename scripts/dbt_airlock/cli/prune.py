"""Remove old versions of a delivery. The one that readers have always stays."""

from argparse import ArgumentParser, Namespace

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.delivery.attempts import alone_with_the_store
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.place import target_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every dataset")
    parser.add_argument("--keep", required=True, type=int, metavar="N", help="how many of the newest to keep")
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    if given.keep < 1:
        raise AirlockError("--keep is at least 1, for the version that readers have")
    dbt = dbt_of(given)
    names = [given.dataset] if given.dataset else dbt.ask("_dataset_names", answer=list[str])
    questions = [("_prune", (name, given.keep, given.dry_run)) for name in names]
    with alone_with_the_store(target_of(dbt)):
        pruned = dict(zip(names, dbt.ask_all(questions, dict[str, list[str]]), strict=True))
    verb = "would remove" if given.dry_run else "removed"
    lines = [
        f"{name}: {verb} {', '.join(found['removed']) or 'nothing'}, and keeps {', '.join(found['kept']) or 'nothing'}."
        for name, found in pruned.items()
    ]
    show(given, pruned, "\n".join(lines))
    return 0

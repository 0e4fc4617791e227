"""Remove someone's rows from all that Airlock keeps. Without --yes, only list what would go."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.delivery.attempts import alone_with_the_store
from dbt_airlock.erasure.run import Erasure, Request, erase
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.place import target_of
from dbt_airlock.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument(
        "--where",
        required=True,
        metavar="SQL",
        help="the condition that the rows meet, such as email = 'name@example.com'",
    )
    parser.add_argument("--seed", metavar="NAME", help="the seed whose columns --where means; default: all that fit")
    parser.add_argument(
        "--even-if-none", action="store_true", help="go on though no row meets the condition, as after a killed erasure"
    )
    parser.add_argument("--reason", default="", metavar="TEXT", help="why, for the receipt; it may not quote the rows")
    parser.add_argument("--yes", action="store_true", help="erase, which cannot be undone")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    if given.yes and not given.reason.strip():
        raise AirlockError("--reason must say why the rows are erased")
    request = Request(given.dataset, given.where, given.seed, given.reason, given.yes, given.even_if_none)
    dbt = dbt_of(given)
    with alone_with_the_store(target_of(dbt)):
        erasure = erase(dbt, request)
    show(given, asdict(erasure), "\n".join(_lines(erasure)))
    return int(bool(erasure.still_in))


def _lines(erasure: Erasure) -> Iterator[str]:
    yield "Erased:" if erasure.receipt else "With --yes, this would erase:"
    yield from (f"  {counted(rows, 'row')} of {table}" for table, rows in erasure.rows.items())
    for dataset, versions in erasure.versions.items():
        for name, rows in versions.items():
            has = f"has {counted(rows, 'row')}" if rows else "may be made from the rows"
            yield f"  version {name} of {dataset}, which {has}"
    yield from (f"  all of {table}, until the next build" for table in erasure.emptied)
    yield "  all cached rows and stored failures, the reports' quotations, and the database file's free space"
    yield from (f"  {path}" for path in erasure.files)
    if erasure.rebuilt:
        yield f"The condition cannot tell the rows in {', '.join(erasure.rebuilt)}, so a build comes first."
    yield "It cannot reach:"
    yield from (f"  {place}" for place in erasure.out_of_reach)
    yield from (f"FAIL  A value that was erased is still in {place}. Remove it there." for place in erasure.still_in)
    if erasure.still_in:
        yield "      If a row of theirs spells it otherwise, erase again by a wider condition, as with lower()."
    if erasure.receipt:
        yield f"The receipt is {erasure.receipt}. Run `dbt build` next."

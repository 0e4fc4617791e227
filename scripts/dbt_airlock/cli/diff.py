"""Compare the columns of two files, and exit 1 if one is lost or changed. With --rows, compare their rows."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.reading import add_reading_options, reading_of
from dbt_airlock.delivery.versions import on_this_machine
from dbt_airlock.drift.diff import describe, diff_files, is_breaking
from dbt_airlock.drift.rows import describe_rows, diff_rows
from dbt_airlock.errors import AirlockError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a file or, with --rows, a delivered version")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--rows", action="store_true", help="list the rows that were added, removed and changed")
    parser.add_argument(
        "--key",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="what identifies a row; default for versions: their order_by",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write every change there with its whole row, as CSV")
    add_json_option(parser)
    add_reading_options(parser)


def run(given: Namespace) -> int:
    if given.rows:
        tables = diff_rows(
            on_this_machine(given.old), on_this_machine(given.new), reading_of(given), given.key, given.out
        )
        show(given, tables, describe_rows(tables))
        return int(any(found["first"] or found["not_compared"] for found in tables.values()))
    if given.key or given.out:
        raise AirlockError("--key and --out go with --rows")
    changes = diff_files(Path(given.old), Path(given.new), reading_of(given))
    show(given, changes, describe(changes))
    return int(is_breaking(changes))
